"""What a record says of the software that made it."""

import functools
import platform
import subprocess
from contextlib import suppress
from importlib import metadata

from study.planning.plan import Plan

LIBRARIES = ("shapestudy", "torch", "torchvision", "numpy", "pillow", "pyarrow", "ray")


@functools.cache
def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions


def git_commit(plan: Plan) -> str | None:
    """Of the space's folder, with `-dirty` if tracked files differ from it. None outside git."""
    folder = plan.loaded.path.parent if plan.loaded.path else None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        described = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return described.stdout.strip()
