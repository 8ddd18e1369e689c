"""Notes the user's files and environment variables that a process reads, by Python's audit hook.

A trial's own process imports this. Each Python that the trial starts finds it on PYTHONPATH, and
runs it at start-up. That may be an older Python, with none of our packages.
"""

from __future__ import annotations

import functools
import glob
import hashlib
import json
import os
import re
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, NamedTuple, cast

VARIABLE = "STUDY_READS"
FROZEN = "study.snapshot.import"
"""The event of a module that is imported from the launch's copy, and not from its file."""
ASKED = "study.asked"
"""The event that `Telling` adds."""
HERE = Path(__file__).parent
FRAMEWORK = (f"{HERE.parents[2]}/", f"{HERE.parents[3]}/analysis/")
OURS = (*FRAMEWORK, f"{HERE.parents[3]}/trainables/")
"""What these read is in a trial's id already, or has no bearing on its result."""
SYSTEM = (
    *("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib", "/usr/share/", "/usr/bin/"),
    *("/usr/local/lib", "/usr/local/cuda"),
    *(f"{prefix}/{part}/" for prefix in {sys.prefix, sys.base_prefix} for part in ("lib", "share")),
    *(f"{prefix}/bin/" for prefix in {sys.prefix, sys.base_prefix}),
)
LIBRARIES = ("/site-packages/", "/dist-packages/", "/__pycache__/", "/torchinductor_", "/.git/")
# They read code in order to run or to quote it. What is run has an event of its own.
MACHINERY = ("<frozen importlib", "<frozen zipimport", "<frozen runpy", "/importlib/metadata/")
QUOTING = ("/linecache.py", "/tokenize.py")
PATH_MODULES = re.compile(r"[ /](genericpath|posixpath|pathlib)[>./]")
ENVIRON_MODULES = re.compile(r"[ /](os|_collections_abc)(>|\.py)$")
SET_ANEW = re.compile(
    r"(SLURM|PBS|LSB|LSF|SGE|OMPI|PMIX?|RAY|TUNE|STUDY|SSH|TORCHELASTIC|PET|MASTER|JOB)_.*"
    r"|.*_(VISIBLE_DEVICES|NUM_THREADS)|(LOCAL_)?(RANK|WORLD_SIZE)|(PYTHON|LD_LIBRARY_)?PATH"
    r"|TMPDIR|HOSTNAME|(OLD)?PWD|SHLVL|_|DISPLAY|TERM|COLUMNS|LINES"
)
"""Variables that a launch, Ray, a batch system or a shell sets for each run or worker."""
# They open files in compiled code, to read or to write, but first look for a `~` in Python.
EXPANDING = re.compile(r"-packages/(polars|pyarrow)/")
COMPILED_READERS = {
    "cv2": "imread",
    "h5py._hl.files": "make_fid",
    "safetensors.torch": "safe_open",
    "safetensors.numpy": "safe_open",
}
WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
REPLACING = ("os.rename", "os.remove", "shutil.rmtree")
SCRATCH = "study-command-"
"""It starts the name of a program's temporary folder."""
SMALL_BYTES, READ_AT_ONCE = 2**20, 200

CODE, FILE, LISTING, WRITTEN, REMOVED = "code", "file", "listing", "written", "removed"
WRITABLE, PRESENCE, HANDED_ON = "writable", "presence", "handed to compiled code"
ENVIRON = "environment variable"
ASKING = {
    **dict.fromkeys(("exists", "lexists", "isfile", "isdir", "is_file", "is_dir"), PRESENCE),
    **dict.fromkeys(("stat", "lstat", "getsize", "getmtime", "getctime"), FILE),
    "access": PRESENCE,
}
"""What each function of os, os.path and pathlib finds out. A size follows from the content."""


class Read(NamedTuple):
    kind: str
    path: str
    """Absolute. A listing's is a pattern, or the one path whose presence was asked.

    A variable has its name here, and after a `=` what tells one reader from another.
    """
    is_relative: bool = False
    stamp: Any = None
    content: str | None = None
    """Taken at once, as an edit may follow: code itself, or a small file's or listing's digest."""
    sites: Any = ()
    """The files and lines of the user's that led to it."""
    on_import: bool = False
    is_main: bool = False
    is_writable: bool = False


class Writes(NamedTuple):
    """How a trial is kept from the files of the user and of other trials."""

    task: str
    ledger: str
    """A folder that says which task was the last to write each file."""
    used: list[str] | None
    """A program's inputs. None for a function, whose folder is the user's own."""

    def entry(self, path: str) -> tuple[Path, str]:
        """Paths share a few thousand entries, so that the ledger never grows."""
        digest = hashlib.sha256(os.fsencode(path)).hexdigest()
        return Path(self.ledger, digest[:3]), digest

    def last_writer(self, path: str) -> str:
        entry, digest = self.entry(path)
        found, _, task = entry.read_text().partition(" ") if entry.exists() else ("", "", "")
        return task if found == digest else ""

    def enter(self, path: str) -> None:
        entry, digest = self.entry(path)
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(f"{digest} {self.task}")


class Observer:
    def __init__(self, log: str, left_out: list[str], home: str, writes: Any = None) -> None:
        """Other processes append to `log`. Only a trial has `writes`."""
        self.reads: dict[tuple[str, str], Read] = {}
        self.settings, self._log = [log, left_out, home, writes], Path(log)
        self._writes, self._rewritten = writes and Writes(*writes), cast(Any, set())
        self.owner: int | None = os.getpid()
        self._left_out, self._offset = tuple(left_out), 0
        self._system = _system_folders(home, os.environ.get("HOME"))
        self._seen: set[tuple[str, str]] = set()
        self._earlier = {thread.ident for thread in threading.enumerate()} - {threading.get_ident()}
        self._opened: set[object] = set()
        self._busy = threading.local()
        self._libraries: dict[str, bool] = {}

    def __enter__(self) -> Observer:
        hear_compiled_code()
        active.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        active.remove(self)
        self.catch_up()

    def is_as_read(self, read: Read) -> bool:
        if read.kind == LISTING:
            return listing(read.path, self._left_out) == read.content
        return stamp_of(read.path) == read.stamp

    def lasting(self) -> list[Read]:
        """Code that finds a path missing often goes on to have it made, or to wait for it."""
        reads = list(self.reads.values())
        return [r for r in reads if r.kind != LISTING or "*" in r.path or self.is_as_read(r)]

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        # A training opens the same files in every epoch.
        opening = str(arguments) if event == "open" else None
        if event == "os.chdir":
            self._opened.clear()
        is_known = opening in self._opened and str(arguments[0]) not in self._rewritten
        if is_known or getattr(self._busy, "now", False):
            return
        self._busy.now, refusal = True, None
        try:
            with suppress(OSError, TypeError, ValueError):  # As for a descriptor, which is no path.
                if heard := EVENTS.get(event, self._asked)(*arguments):
                    kind, path, noted = heard[0], os.fsdecode(heard[1]), len(self.reads)
                    replaces = bool(arguments[2] & os.O_TRUNC) if opening else event in REPLACING
                    if kind == ENVIRON:
                        self._note_variable(path)
                        return
                    refusal = self._writes and self._refusal(kind, path, event, replaces)
                    if not refusal and kind != REMOVED:
                        self._note(kind, path, event)
                        if opening and self._writes and len(self.reads) > noted:
                            self._opened.add(opening)
        finally:
            self._busy.now = False
        if refusal:
            raise PermissionError(refusal)

    def _asked(self, function: str, path: Any) -> tuple[str, Any] | None:
        """Libraries look into many places that change no number, so the user's line must ask."""
        frame: Any = sys._getframe(3).f_back
        if function == ENVIRON:
            while frame and (
                ENVIRON_MODULES.search(frame.f_code.co_filename)
                or frame.f_code.co_name == "expandvars"
            ):
                frame = frame.f_back
            return (
                None if not frame or self.is_library(frame.f_code.co_filename) else (ENVIRON, path)
            )
        while frame and PATH_MODULES.search(frame.f_code.co_filename):
            function, frame = frame.f_code.co_name, frame.f_back
        asker = frame.f_code.co_filename if frame else "<frozen>"
        expands = function == "expanduser" and EXPANDING.search(asker) and "://" not in str(path)
        if expands or function in COMPILED_READERS.values():
            return HANDED_ON, os.path.expanduser(path)  # noqa: PTH111
        is_users = function in ASKING and not self.is_library(asker)
        return (ASKING[function], path) if is_users else None

    def _refusal(self, kind: str, given: str, event: str, replaces: bool) -> str | None:
        writes, path = self._writes, os.path.abspath(given)  # noqa: PTH100
        is_read_back = kind in (FILE, HANDED_ON) and path in self._rewritten
        if is_read_back and writes.last_writer(path) not in ("", writes.task):
            return f"Another trial has overwritten {given}. Give each its own, as tempfile does"
        if kind not in (WRITTEN, WRITABLE, REMOVED):
            return None
        # Only opening follows a link at the path's end.
        place = Path(path)
        real = str(place.resolve() if event == "open" else place.parent.resolve() / place.name)
        if real.startswith(self._left_out) or SCRATCH in real:
            return None
        if any(f"{real}/".startswith(f"{used}/") for used in writes.used or ()):
            return f"{given} is your own, and in uses=. Only read it, or list it in writes= too"
        if not replaces or not self.is_users(real) or real.endswith(".lock"):
            return None
        if writes.used is not None and (stamp_of(path) or [0])[0]:
            self.catch_up()
            made = [path, *map(str, place.parents if kind == REMOVED else ())]
            is_new = any((WRITTEN, name) in self.reads for name in made)
            if not (is_new or writes.last_writer(path) == writes.task):
                return (
                    f"This trial did not make {given}, and may not replace it. List it in the "
                    "Command's writes=, by a relative path, and each trial gets its own"
                )
        if event == "open":
            self._rewritten.update((given, path))
        with suppress(OSError):
            writes.enter(path)
        return None

    def add(self, read: Read) -> None:
        self.reads.setdefault(read[:2], read)
        if self.owner != os.getpid():
            with self._log.open("ab", buffering=0) as log:
                log.write(f"{json.dumps(read)}\n".encode())

    def catch_up(self) -> None:
        with suppress(OSError), self._log.open("rb") as log:
            log.seek(self._offset)
            for line in (line for line in log if line.endswith(b"\n")):
                self._offset += len(line)
                read = Read(*json.loads(line))
                self.reads.setdefault(read[:2], read)

    def is_users(self, path: str) -> bool:
        if path.startswith(FRAMEWORK) or any(part in path for part in LIBRARIES):
            return False
        return not path.startswith(self._system)

    def is_library(self, file: str) -> bool:
        if file not in self._libraries:
            is_ours = file.startswith(("<frozen", "<string", *OURS))
            self._libraries[file] = is_ours or not self.is_users(file)
        return self._libraries[file]

    def _note_variable(self, name: str) -> None:
        if not SET_ANEW.fullmatch(name) and (caller := self._caller(ENVIRON, False)):
            read = Read(ENVIRON, f"{name}={hash(str(caller))}", False, None, None, *caller)
            if read[:2] not in self.reads:
                self.add(read)

    def _note(self, kind: str, given: str, event: str) -> None:
        path = os.path.abspath(given)  # noqa: PTH100
        first = None if self._writes else self.reads.get((kind, path))
        if first and first.sites and (again := self._caller(kind, event.startswith("os."))):
            # A trial may reach this line, and not the one that read the file first.
            self.reads[kind, path] = first._replace(sites=sorted({*first.sites, *again[0]}))
        if (kind, path) in self.reads or (kind, path) in self._seen or not self.is_users(path):
            return None
        if kind == WRITTEN:
            return None if path.startswith(self._left_out) else self.add(Read(kind, path))
        if (caller := self._caller(kind, event.startswith("os."))) is None:
            return None
        self._seen.add((kind, path))
        is_relative = not given.startswith("/")
        if path.startswith(self._left_out):
            # A link in a script's folder leads to the user's file. Copied code is told by its text.
            path, is_relative = os.path.realpath(path), False
            if path.startswith(self._left_out) and not path.endswith(".py"):
                return None
        if kind in (LISTING, PRESENCE):
            names = listing(path, self._left_out)
            return self.add(Read(LISTING, path, is_relative, None, names, *caller))
        stamp, content = stamp_of(path), None
        if stamp and not os.path.isfile(path):  # noqa: PTH113
            return None
        is_main = path == os.path.abspath(sys.argv[0])  # noqa: PTH100
        is_writable = kind in (WRITABLE, HANDED_ON)
        if (kind := CODE if path.endswith(".py") else FILE) == CODE and stamp:
            content = None if event == FROZEN else Path(path).read_bytes().decode("latin-1")
        elif stamp and stamp[0] <= SMALL_BYTES and len(self.reads) < READ_AT_ONCE:
            content = hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]
        return self.add(
            Read(kind, path, is_relative, stamp, content, *caller, is_main, is_writable)
        )

    def _caller(self, kind: str, by_os: bool) -> tuple[list[tuple[str, int]], bool] | None:
        """The user's lines that asked, and whether an import runs them. None if not the user's."""
        frame, sites = sys._getframe(3).f_back, cast(Any, [])
        while frame:
            file, function = frame.f_code.co_filename, frame.f_code.co_name
            if by_os and not sites and (function == "_select_from" or file.endswith("/glob.py")):
                return None  # The pattern had an event of its own.
            if not self.is_library(file):
                sites.append((file, frame.f_lineno))
                if function == "<module>":
                    return sites, True
            elif file.startswith(OURS) and not file.endswith(("snapshot.py", __file__)):
                return (sites, False) if sites else None
            elif kind != CODE and not sites and any(p in file for p in (*MACHINERY, *QUOTING)):
                return None
            frame = frame.f_back
        return None if not sites and threading.get_ident() in self._earlier else (sites, False)


@functools.lru_cache(None)
def _system_folders(project: str, home: str | None) -> tuple[str, ...]:
    """Tools keep their caches and keys in the hidden part of the user's home folder."""
    return tuple(start for start in (*SYSTEM, f"{home}/.") if not project.startswith(start))


def stamp_of(path: str) -> list[int] | None:
    """Nobody can set the last of these back, so an equal stamp means the same content."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def matches(pattern: str, left_out: tuple[str, ...]) -> list[str]:
    found = glob.glob(pattern.replace("[", "[[]"), recursive=True)  # noqa: PTH207
    kept = (path for path in found if not f"{path}/".startswith(left_out))
    return [path for path in kept if "/__pycache__" not in path]


def listing(pattern: str, left_out: tuple[str, ...], but: Sequence[str] = ()) -> str:
    """A digest of the names that match, wherever their folder lies, `but` for some suffixes."""
    depth = next((n for n, part in enumerate(pattern.split("/")) if "*" in part), -1)
    found = (path for path in matches(pattern, left_out) if Path(path).suffix not in but)
    names = sorted("/".join(path.split("/")[depth:]) for path in found)
    return hashlib.sha256(os.fsencode("\0".join(names))).hexdigest()[:16] if names else ""


def _kind_of_opening(flags: int) -> str:
    if flags & WRITING:
        return WRITTEN
    return WRITABLE if flags & os.O_RDWR else FILE


def _within(folder: Any, pattern: Any) -> tuple[str, str]:
    """Brackets are then free to be part of a folder's name."""
    return LISTING, str(Path(os.fsdecode(folder or ""), re.sub(r"\[.+?\]", "?", str(pattern))))


EVENTS: dict[str, Any] = {
    "open": lambda path, _, flags: (_kind_of_opening(flags), path),
    "exec": lambda code: getattr(code, "co_filename", "<")[:1] != "<" and (CODE, code.co_filename),
    FROZEN: lambda path: (CODE, path),
    "import": lambda _, file, *__: file and (CODE, file),  # Only a compiled module has one.
    "os.rename": lambda _, target, *__: (WRITTEN, target),
    "os.chdir": lambda _: None,
    "os.remove": lambda path, _: (REMOVED, path),
    "shutil.rmtree": lambda path, *_: (REMOVED, path),
    "os.mkdir": lambda path, *_: not Path(path).exists() and (WRITTEN, path),
    "os.listdir": lambda path: _within(path, "*"),
    "os.scandir": lambda path: _within(path, "*"),
    "glob.glob/2": lambda pattern, _, folder, __: _within(folder, pattern),
    "pathlib.Path.glob": _within,
    "pathlib.Path.rglob": lambda folder, pattern: _within(folder, f"**/{pattern}"),
}
active: list[Observer] = []


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    # A slice, since another thread may end the observation at any moment.
    if (event in EVENTS or event == ASKED) and (newest := active[-1:]):
        newest[0].hear(event, arguments)
        hear_compiled_code()


class Telling:
    """A function of a path, with the event that it lacks. Like a builtin, it binds to nothing."""

    def __init__(self, function: Any, module: str = "os") -> None:
        functools.update_wrapper(self, function, ("__name__", "__doc__"), ())
        self._function, self.__module__ = function, module
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            able.update([self] if function in able else [])

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        sys.audit(ASKED, self._function.__name__, next(iter(arguments or options.values()), None))
        return self._function(*arguments, **options)

    def __reduce__(self) -> str:
        return str(self._function.__name__)


def hear_compiled_code() -> None:
    """Gives it events, in the libraries that have been imported so far."""
    for module, name in COMPILED_READERS.items():
        function = getattr(sys.modules.get(module), "__dict__", {}).get(name)
        if function and not hasattr(function, "__wrapped__"):
            setattr(sys.modules[module], name, Telling(function, module))
    # torch.save makes this check before it opens its file.
    saving: Any = sys.modules.get("torch.serialization")
    check: Any = getattr(saving, "_check_save_filelike", None)
    if check and check.__module__ == saving.__name__:

        def check_and_tell(file: Any) -> None:
            sys.audit("open", file, "wb", WRITING)
            check(file)

        saving._check_save_filelike = check_and_tell


def hear_variables(environ: Any) -> None:
    """A copy of the whole environment looks up the very names that it was just given."""
    look_up, names, listed = environ.__getitem__, environ.__iter__, cast(Any, {})

    def telling(self: Any, name: Any) -> Any:
        # An event would break torch.compile's graph. Equal texts of one letter are one object.
        is_traced = getattr(sys.modules.get("torch.compiler"), "is_dynamo_compiling", bool)()
        if not is_traced and (listed.pop(name, None) is not name or len(name) == 1):
            sys.audit(ASKED, ENVIRON, name)
        return look_up(self, name)

    environ.__getitem__ = telling
    environ.__iter__ = lambda self: (listed.update({name: name}) or name for name in names(self))


def _start_up() -> None:
    if settings := os.environ.get(VARIABLE):
        observer = Observer(*json.loads(settings))
        observer.owner = None
        observer.catch_up()
        active.append(observer)
    # The environment may have a file of this name too, which ours hides.
    others = [folder for folder in sys.path if folder != str(HERE)]
    if (spec := PathFinder.find_spec(__name__, others)) and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    _start_up()
sys.addaudithook(_hook)
os.stat, os.lstat, os.access = map(Telling, (os.stat, os.lstat, os.access))
hear_variables(type(os.environ))
os.path.expanduser = Telling(os.path.expanduser, "os.path")
# A DataLoader's workers then need not note again, each epoch, what the last ones did.
os.register_at_fork(before=lambda: active[-1].catch_up() if active else None)
