"""Runs a program to which some paths are read-only, by what Linux lets any user do to a child.

This file is run by its path, and imports nothing of ours, so that it starts quickly.
"""

import ctypes
import functools
import os
import signal
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

WAYS = ("mount", "landlock")
"""Containers and Ubuntu 24.04 forbid the first. The second needs Linux 6.2, and forbids more."""
MOST_PATHS = 10_000
NEW_MOUNTS, NEW_USERS = 0x20000, 0x10000000
READ_ONLY, REMOUNT, BIND, RECURSIVE, FOLLOWER = 0x1, 0x20, 0x1000, 0x4000, 0x80000
LOCKED_FLAGS = 0xE  # nosuid, nodev and noexec, which a remount must repeat.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF, NO_NEW_PRIVILEGES = 444, 445, 446, 38
CHANGE_FILE, CHANGE_FOLDER = 0x4002, 0x7FF2


@functools.cache
def way_here() -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        for way in WAYS if sys.platform == "linux" else ():
            words = read_only(way, [Path(__file__)], Path(scratch))
            if not subprocess.run([*words, "true"], capture_output=True, check=False).returncode:
                return way
    return None


def read_only(
    way: str, paths: list[Path], scratch: Path, writable: Path | None = None
) -> list[str]:
    """The words to put before a program's."""
    real = _with_what_links_lead_to(paths)
    while len(real) > MOST_PATHS:
        real = {path.parent for path in real}
    (scratch / "read-only").write_bytes(b"\0".join(map(bytes, sorted(real))))
    return [sys.executable, "-IS", __file__, way, str(scratch), str(writable or scratch)]


def _with_what_links_lead_to(paths: list[Path]) -> set[Path]:
    found = {path.resolve() for path in paths}
    pending, seen = list(found), set()
    for folder in pending:
        if folder not in seen:
            seen.add(folder)
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in (e for e in entries if e.is_symlink() or e.is_dir()):
                    pending.append(path := Path(os.path.realpath(entry)))
                    if entry.is_symlink() or os.path.ismount(path):
                        found.add(path)
    return {path for path in found if os.path.isfile(path) or os.path.isdir(path)}  # noqa: PTH112, PTH113


def _call(function: str, *arguments: int | bytes | None) -> int:
    wide = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    if (result := getattr(ctypes.CDLL(None, use_errno=True), function)(*wide)) < 0:
        raise OSError(f"{function}: {os.strerror(ctypes.get_errno())}")
    return int(result)


def _mount(paths: list[Path], writable: Path) -> None:
    """In a namespace that no other process sees, and that ends with the program."""
    user, group = os.geteuid(), os.getegid()
    _call("unshare", NEW_MOUNTS | (NEW_USERS if user else 0))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _call("mount", None, b"/", None, RECURSIVE | FOLLOWER, None)
    if any(map(writable.is_relative_to, paths)):
        _call("mount", bytes(writable), bytes(writable), None, BIND, None)
    for path in paths:
        locked = os.statvfs(path).f_flag & LOCKED_FLAGS
        _call("mount", bytes(path), bytes(path), None, BIND | RECURSIVE, None)
        _call("mount", None, bytes(path), None, REMOUNT | BIND | READ_ONLY | locked, None)


def _landlock(paths: list[Path], writable: Path) -> None:
    """It can only allow, and a folder's rule covers all below. So each neighbour gets a rule."""
    rules = _call("syscall", CREATE_RULESET, struct.pack("Q", CHANGE_FOLDER), 8, 0)
    closed, allowed = set(paths), {writable}
    above = {folder for path in paths for folder in path.parents}
    for folder in (folder for folder in above if closed.isdisjoint([folder, *folder.parents])):
        with suppress(OSError):
            allowed |= set(folder.iterdir()) - above - closed
    for path in allowed:
        with suppress(OSError):  # It has gone meanwhile.
            opened = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            changes = CHANGE_FOLDER if path.is_dir() and not path.is_symlink() else CHANGE_FILE
            _call("syscall", ADD_RULE, rules, 1, struct.pack("=Qi", changes, opened), 0)
            os.close(opened)
    _call("prctl", NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call("syscall", RESTRICT_SELF, rules, 0)


def _run(way: str, scratch: str, writable: str, *words: str) -> None:
    paths = list(map(Path, os.fsdecode(Path(scratch, "read-only").read_bytes()).split("\0")))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python's own setting would be inherited.
    if way == "landlock" and any(path.is_relative_to(tempfile.gettempdir()) for path in paths):
        os.environ["TMPDIR"] = scratch
    try:
        (_mount if way == "mount" else _landlock)(paths, Path(writable))
        os.execvp(words[0], words)
    except OSError as error:
        sys.exit(f"Cannot run {words[0]}: {error.strerror or error}")


if __name__ == "__main__":
    _run(*sys.argv[1:])
