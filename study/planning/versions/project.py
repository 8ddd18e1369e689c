"""The user's files under the names that versions give them, and each one's digest today."""

import functools
import hmac
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from study.planning.code.bundled import REVISION, is_shipped
from study.planning.code.objects import (
    MAIN,
    may_be_secret,
    module_of,
    reached_from,
    text_of,
    values_of,
)
from study.planning.code.snapshot import Snapshot
from study.planning.code.statements import parsed, short_hash
from study.planning.versions.digests import ABSENT, cache_folder, digest_of
from study.planning.versions.observer.sitecustomize import ENVIRON, LISTING, Read, listing
from study.spec.paths import expanded
from study.spec.wording import printable, some
from study.store.files import Files
from study.store.layout import FOLDERS, LIVE, OWNERS, STUDIES, TRIALS, secret_of
from study.store.records import BUNDLED, Inputs

LISTED = "<names>"
"""A listing's name. After it come the suffixes of what trials write there."""
CHANGED = "changed while in use"
IN_MEMORY = " in memory"
NAMES_SHOWN = 4


@dataclass
class Project:
    """An input's key is a path from `home`, or with `./` from `cwd`. `::` adds a name in it."""

    home: str
    cwd: str
    left_out: tuple[str, ...]
    modules: dict[str, str]
    """The path of each file that is found by importing it."""
    sources: Mapping[str, bytes] = field(default_factory=dict)
    """Frozen code, which stands in for the files."""
    variables: Inputs = field(default_factory=dict)
    secret: Callable[[], bytes] = bytes
    digests: Inputs = field(default_factory=dict)
    """An input keeps the digest that it was first seen with."""
    _keys: dict[str, str] = field(default_factory=dict)

    def absolute(self, path: str) -> str:
        return os.path.normpath(Path(self.cwd, expanded(path)))

    def key_of(self, read: Read) -> str:
        if read.kind == ENVIRON:
            return printable(f"${read.path.partition('=')[0]}{IN_MEMORY}::")
        path = os.path.relpath(read.path, self.cwd) if read.is_relative else read.path
        return f"{self.key(path)}::{LISTED}" if read.kind == LISTING else self.key(path)

    def key(self, path: str) -> str:
        """Files that lie together may move together. Any other keeps its whole path."""
        if path in self._keys:
            return self._keys[path]
        if not Path(path := os.path.normpath(expanded(path))).is_absolute():
            return printable(f"./{path}")
        shared = Path(os.path.commonpath([path, self.home]))
        apart = str(shared) != self.home and Path.home().is_relative_to(shared)
        return printable(path if apart else os.path.relpath(path, self.home))

    def path(self, file: str) -> str:
        start = self.cwd if file.startswith("./") else self.home
        return self.modules.get(file) or os.path.normpath(Path(start, file))

    def source(self, path: str) -> bytes:
        with suppress(OSError):
            return self.sources[path] if path in self.sources else Path(path).read_bytes()
        return b""

    def digest(self, key: str) -> str:
        if key not in self.digests:
            file, _, name = key.partition("::")
            self.digests[key] = self._digest(file, self.path(file), name)
        return self.digests[key]

    def changed(self, inputs: Inputs, home: str = "") -> list[str]:
        """`home` is where the project lay then. What lay beside it may have stayed behind."""
        for key in (key for key in inputs if home and key.startswith("../")):
            file = key.partition("::")[0]
            if key not in self.digests and not Path(self.path(file).partition("*")[0]).exists():
                self.modules[file] = os.path.normpath(Path(home, file))
        return [key for key, digest in inputs.items() if self.digest(key) != digest]

    def given(self, what: str, value: object) -> str:
        """The key of an input that the plan holds, and no file does."""
        self.digests[key := f"{what}{IN_MEMORY}::"] = short_hash(repr(value)) if value else ABSENT
        return key

    def follow(self, snapshot: Snapshot) -> None:
        """A snapshot grows as the plan finds more of the user's code."""
        for module, path in snapshot.paths.items():
            stem = module.replace(".", "/") + "/__init__" * path.endswith("/__init__.py")
            key = path.rpartition("/")[2] if module == snapshot.space_module else f"{stem}.py"
            self.modules[key], self._keys[path] = path, key

    def _digest(self, file: str, path: str, name: str) -> str:
        if file == BUNDLED:
            return REVISION
        if file.startswith("$") and file.endswith(IN_MEMORY):
            return self.variables.get(file[1:].removesuffix(IN_MEMORY), ABSENT)
        if file.endswith(IN_MEMORY):
            return self._in_memory(file.removesuffix(IN_MEMORY), name)
        if name.startswith(LISTED):
            return listing(path, self.left_out, name.split(" ")[1:])
        return (
            code_digest(path, name, self.source(path)) if name else digest_of(path, self.left_out)
        )

    def _in_memory(self, module: str, name: str) -> str:
        """Its code and its variables' values as they are now, with all that has no name itself."""
        scope = vars(sys.modules[module]) if module in sys.modules else {}
        reached = reached_from([scope.get(name)], module.__eq__)
        defined = [found for found in reached if hasattr(found, "__qualname__")]
        parts = [d for d in defined if top_name(d) == name or top_name(d) not in scope]
        texts = sorted(text_of(part).replace(self.home, "") for part in parts)
        if any(may_be_secret(values_of(part)) for part in parts):
            return keyed("\n".join(texts), self.secret())
        return short_hash("\n".join(texts)) if texts else ABSENT


def project_of(snapshot: Snapshot, files: Files) -> Project:
    left_out, cwd = left_out_by(files, snapshot.home), str(Path.cwd())
    secret = functools.cache(lambda: secret_of(files))
    project = Project(
        snapshot.home, cwd, left_out, {}, snapshot.sources, snapshot.variables, secret
    )
    project.follow(snapshot)
    return project


def variables_now(files: Files) -> Inputs:
    secret = secret_of(files)
    return {printable(name): keyed(f"{name}={text}", secret) for name, text in os.environ.items()}


def keyed(text: str, secret: bytes) -> str:
    """A digest under a key that no export holds, so that no guess can be tested against it."""
    return hmac.new(secret, os.fsencode(text), "sha256").hexdigest()[:16]


@functools.lru_cache(maxsize=8)
def left_out_by(files: Files, home: str) -> tuple[str, ...]:
    """The cache and the results, which may share the project's own folder."""
    folders = [cache_folder(), *filter(None, [files.folder])]
    if files.folder and Path(home).is_relative_to(files.folder):
        folders[1:] = [files.folder / part for part in (TRIALS, LIVE, STUDIES, FOLDERS, OWNERS)]
    return tuple({f"{form(folder)}/" for folder in folders for form in (str, os.path.realpath)})


def code_digest(path: str, name: str, source: bytes) -> str:
    """Bundled code that nobody has edited counts by its revision alone."""
    digest = parsed(source).digest(name)
    return ABSENT if is_shipped(path, name, digest) else digest


def top_name(definition: object) -> str:
    return str(getattr(definition, "__qualname__", "")).partition(".")[0]


def memory_key(definition: object) -> str:
    return f"{module_of(definition)}{IN_MEMORY}::{top_name(definition)}"


def in_words(keys: Iterable[str]) -> list[str]:
    """Each file, with the names in it."""
    by_file: dict[str, set[str]] = {}
    for file, _, name in sorted(key.partition("::") for key in keys):
        shown = file.removeprefix("./").removesuffix(IN_MEMORY).replace(MAIN, "the calling code")
        names = by_file.setdefault(shown, set())
        names.update(re.findall(r"^\w+", name))
    return [
        f"{file} ({some(sorted(names), NAMES_SHOWN)})" if names else file
        for file, names in by_file.items()
    ]
