"""python -m study.free: delete a study's kept weights. Its numbers stay."""

from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, Results, Scale, run_command


def main(
    studies: Annotated[list[str], typer.Argument(metavar="STUDY...")],
    results: Results = DEFAULT_RESULTS,
    scale: Scale = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how much.")] = False,
) -> None:
    """Delete the kept weights of the studies' trials, except those that other studies share.

    A later stage or evaluation that needs them trains the trial again.
    """
    from study.cli import output
    from study.spec.wording import count
    from study.store.layout import open_results
    from study.store.weights import free_weights

    freed, shared = free_weights(open_results(results), studies, scale, dry_run=dry_run)
    verb = "Would free" if dry_run else "Freed"
    output.say(f"{verb} {output.size(sum(freed))} in {count(len(freed), 'weights file')}.")
    if shared:
        output.say(
            f"Kept the weights that {', '.join(shared)} also uses. Name it too to free them."
        )


if __name__ == "__main__":
    run_command(main, "study.free")
