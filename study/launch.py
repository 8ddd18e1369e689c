"""python -m study.launch: run the trials of a space that have no result yet."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import Field, fields
from inspect import Parameter, signature
from typing import Annotated, Any, get_origin

import typer

from study.cli.command import run_command
from study.planning.request import DEFAULTS, Request
from study.spec.errors import Mistake

OPTIONS = {option.name: option for option in fields(Request) if option.metadata}


def main(
    spaces: Annotated[
        list[str],
        typer.Argument(metavar="SPACE...", help="A space file, or a bundled space's name."),
    ],
    **flags: Any,
) -> None:
    """Run the trials of each space that have no result yet. The same command resumes."""
    given = {name: value for name, value in flags.items() if value is not None}
    only: dict[str, list[str]] = {}
    for factor, levels in _assignments(given, "only"):
        only.setdefault(factor, []).append(levels)
    given |= {"only": only, "set": dict(_assignments(given, "set"))}
    request = Request(**given)
    # Imported here, so that --help and a wrong flag answer at once.
    from study.cli.launching import carry_out
    from study.running.surroundings import NO_CARDS

    if request.inline and request.gpus_per_trial == 0:
        os.environ.update(NO_CARDS)  # Not in `study.run`, whose caller would lose them for good.
    raise typer.Exit(0 if carry_out(spaces, request, sys.argv[1:])[1] else 1)


def _assignments(given: Mapping[str, Any], flag: str) -> Iterator[tuple[str, str]]:
    for text in given.get(flag, ()):
        name, equals, value = text.partition("=")
        if not equals:
            raise Mistake(f"--{flag} takes {OPTIONS[flag].metadata['metavar']}, not {text!r}.")
        yield name.strip(), value


def _flag(option: Field[Any]) -> Parameter:
    repeats = get_origin(option.type) in (Mapping, Sequence)
    flag = typer.Option("--" + option.name.replace("_", "-"), **option.metadata)
    return Parameter(
        option.name,
        Parameter.KEYWORD_ONLY,
        default=None if repeats else DEFAULTS[option.name],
        annotation=Annotated[list[str] | None if repeats else option.type, flag],
    )


main.__signature__ = signature(main).replace(  # type: ignore[attr-defined]
    parameters=[signature(main).parameters["spaces"], *map(_flag, OPTIONS.values())]
)

if __name__ == "__main__":
    run_command(
        main, "study.launch", "Stopped. Finished trials are kept; the same command resumes."
    )
