"""What all commands share: their options, and how a mistake or a signal ends them."""

import gc
import shlex
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from study.planning.request import DEFAULT_RESULTS as DEFAULT_RESULTS
from study.planning.request import RESULTS_HELP
from study.running.signals import Interrupted, signals_raised
from study.spec.errors import Mistake

GOES_ON = "Stopped. The same command goes on."
Results = Annotated[str, typer.Option(metavar="DIR", help=RESULTS_HELP)]
Scale = Annotated[str | None, typer.Option(metavar="S", help="Default: every scale.")]


def run_command(function: Callable[..., None], name: str, when_stopped: str = "Stopped.") -> None:
    # A name that the terminal cannot encode is no reason to end a launch.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    # A large study's records are long-lived, and looking for cycles among them takes a second.
    gc.set_threshold(20_000)
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(function)
    try:
        with signals_raised():
            app(prog_name=f"python -m {name}")
    except Mistake as mistake:
        print(f"Error: {mistake}", file=sys.stderr)
        sys.exit(2)
    except Interrupted as interrupted:
        print(when_stopped, file=sys.stderr)
        sys.exit(interrupted.exit_status)


def tell(sentences: list[str]) -> None:
    print(*sentences, sep="\n")


def command_line(module: str, *arguments: str, results: str = DEFAULT_RESULTS) -> str:
    """A command for the user to type next."""
    location = [] if results == DEFAULT_RESULTS else ["--results", results]
    return shlex.join(["python", "-m", module, *arguments, *location])
