"""vl-convert, in processes of its own. Several draw at once, and one that aborts costs no page.

This file is also their program. Each ends with its pipe, and so with its parent.
"""

import atexit
import os
import pickle
import resource
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

import vl_convert

from study.spec.errors import Mistake

PNG_SCALE = 2
VERSION = vl_convert.__version__  # type: ignore[attr-defined]
ROOT = Path(__file__).parents[2]
"""From there an engine imports these packages, and no file of the user's."""
_idle: list[Any] = []


def draw(spec: str, formats: tuple[str, ...]) -> list[bytes]:
    """A chart in each of `svg`, `png` and `pdf`. The format `js` is Vega itself, for a page."""
    try:
        engine = _idle.pop()
    except IndexError:
        command = [sys.executable, "-m", __name__]
        engine = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=ROOT)
    try:
        pickle.dump((spec, formats), engine.stdin)
        engine.stdin.flush()
        answer = pickle.load(engine.stdout)
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        engine.communicate()
        raise Mistake(_why(engine.returncode)) from None
    _idle.append(engine)
    if isinstance(answer, str):
        raise Mistake(answer)
    return answer


@atexit.register
def _end() -> None:
    for engine in _idle:
        engine.kill()
        engine.communicate()


def _why(status: int) -> str:
    ended = f"The figure engine ended with status {status}."
    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) == resource.RLIM_INFINITY:
        return ended
    return f"{ended} It reserves much virtual memory, and ulimit -v allows {limit / 2**30:.0f} GB."


def _drawn(spec: str, formats: tuple[str, ...]) -> list[bytes]:
    svg = spec and vl_convert.vegalite_to_svg(spec)
    makers = {
        "svg": svg.encode,
        "png": lambda: vl_convert.svg_to_png(svg, PNG_SCALE),
        "pdf": lambda: vl_convert.svg_to_pdf(svg),
        "js": lambda: vl_convert.javascript_bundle(None).encode(),  # type: ignore[arg-type]
    }
    return [makers[suffix]() for suffix in formats]


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Vega may print.
    with suppress(EOFError):
        while asked := pickle.load(sys.stdin.buffer):
            try:
                pickle.dump(_drawn(*asked), answers)
            except ValueError as error:
                pickle.dump(str(error), answers)
            answers.flush()
