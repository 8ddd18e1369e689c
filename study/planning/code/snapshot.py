"""A frozen copy of a space file and the code around it, which any process can import from.

The launcher and its workers both import from the copy, so an edit during a run changes nothing,
and a node needs no access to the files. Modules keep their real paths, for tracebacks and for
files that they find through `__file__`.
"""

import functools
import linecache
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, find_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from study.planning.code.statements import parsed
from study.spec import torch_settings

INSTALLED_AT = Path(__file__).parents[3]
BUNDLED_TRAINABLES = "trainables"
NOT_THE_USERS = ("study", "analysis", BUNDLED_TRAINABLES, "__init__", "__main__")
# Keeps a space called random.py or torch.py from hiding the library of that name.
SPACE_PREFIX = "_space_"
IMPORTS_BY_NAME = (b"import_module", b"__import__")


class Snapshot(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """The frozen code. With no space file, only workers import from it, and not the caller."""

    def __init__(self, space_file: Path | None) -> None:
        self.space_module = ""
        self.paths: dict[str, str] = {}
        self.sources: dict[str, bytes] = {}
        self.settings: torch_settings.TorchSettings = {}
        """The torch settings that its modules make as they are imported."""
        self.serving: Snapshot | None = None
        """The copy whose modules this process's trials run on, if they do not run on these."""
        self.changed: set[str] = set()
        """The variables that trials have changed in modules which cannot be imported anew."""
        self.reads: dict[object, Any] = {}
        """The reads of files whose content its modules may still hold, in this process."""
        self.written: set[str] = set()
        """By its modules, outside any trial."""
        self.variables: dict[str, str] = {}
        """Digests of the launch's environment, before any of the user's code could add to it."""
        self.taken = time.time_ns()
        self._folder = space_file and space_file.parent
        self.home = str(self._folder or Path.cwd())
        self._set_aside: dict[str, ModuleType] = {}
        self._hidden: dict[str, ModuleType] = {}
        self._add_package(INSTALLED_AT / BUNDLED_TRAINABLES)
        if space_file:
            self.space_module = SPACE_PREFIX + space_file.stem.replace(".", "_")
            self._add(self.space_module, space_file)
            for path in space_file.parent.glob("*.py"):
                if path != space_file and _may_be_local(path.stem):
                    with suppress(OSError):
                        self._add(path.stem, path)
            self.follow([self.space_module])

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_set_aside": {}, "_hidden": {}, "reads": {}, "serving": None}

    @property
    def user_modules(self) -> list[str]:
        return [name for name in self.paths if name.partition(".")[0] != BUNDLED_TRAINABLES]

    def install(self) -> None:
        """Serve this snapshot's modules from now on, in place of any other copy of them."""
        if self in sys.meta_path:
            return
        uninstall_snapshots()
        self._hidden = self._imported()
        for name in self._hidden:
            del sys.modules[name]
        # The very modules that it served before, or their objects could no longer be pickled.
        sys.modules.update(self._set_aside)
        sys.meta_path.insert(0, self)

    def exec_module(self, module: ModuleType) -> None:
        sys.audit("study.snapshot.import", module.__file__)
        super().exec_module(module)

    def forget(self, modules: Iterable[str]) -> None:
        """Those that are the user's, so that the next import runs them again."""
        files = {name: str(getattr(sys.modules[name], "__file__", "")) for name in modules}
        near = [n for n, file in files.items() if n in self.paths or file.startswith(self.home)]
        for name in [n for n in near if files[n].endswith(".py") and is_local(n.partition(".")[0])]:
            package, _, child = name.rpartition(".")
            del sys.modules[name]
            getattr(sys.modules.get(package), "__dict__", {}).pop(child, None)

    def follow(self, modules: Iterable[str]) -> None:
        """Copy these, if they are the user's, and all of the user's that they import."""
        pending, seen = list(modules), set()
        while pending:
            if (module := pending.pop()) in seen:
                continue
            seen.add(module)
            top = module.partition(".")[0]
            if not _may_be_local(top):
                continue
            if top not in self.paths:
                with suppress(OSError):
                    self._add_local(top)
            if module in self.paths:
                pending += [top, *self._imported_by(module)]

    def is_package(self, fullname: str) -> bool:
        return Path(self.paths[fullname]).stem == "__init__"

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.paths:
            return None
        return spec_from_file_location(name, self.paths[name], loader=self)

    def get_filename(self, fullname: str) -> str:
        return self.paths[fullname]

    def get_data(self, path: str) -> bytes:
        if path not in self.sources:
            return Path(path).read_bytes()
        source = self.sources[path]
        with suppress(SyntaxError, UnicodeDecodeError):
            # With no modification time, tracebacks never swap these lines for the file's.
            lines = decode_source(source).splitlines(True)
            linecache.cache[path] = (len(source), None, lines, path)
        return source

    def _imported(self) -> dict[str, ModuleType]:
        """The modules that the process has under the user's names, whoever served them."""
        present = (name for name in self.user_modules if name in sys.modules)
        return {name: sys.modules[name] for name in present if is_local(name.partition(".")[0])}

    def _imported_by(self, module: str) -> Iterator[str]:
        """Every name that the code could import as a module, inside functions too."""
        statements = parsed(source := self.sources[self.paths[module]]).statements
        package = module.split(".") if self.is_package(module) else module.split(".")[:-1]
        for found in (found for statement in statements for found in statement.imports):
            base = package[: len(package) - found.level + 1] if found.level else []
            yield from (".".join([*base, *loads]) for loads in (found.loads, found.loads[:-1]))
        if any(word in source for word in IMPORTS_BY_NAME):
            yield from self._importable_by_name(text for s in statements for text in s.texts)

    def _importable_by_name(self, texts: Iterable[str]) -> list[str]:
        """The name is only known at run time, so it may be any module, or any folder it spells."""
        tops = {text.partition(".")[0] for text in texts}
        if self._folder:
            tops |= {marker.parent.name for marker in self._folder.glob("*/__init__.py")}
        for top in filter(_may_be_local, tops - self.paths.keys()):
            with suppress(OSError):
                self._add_local(top)
        return [name for name in self.user_modules if name != self.space_module]

    def _add_local(self, top: str) -> None:
        """Folders beside a space can be huge, so only those that it imports are copied."""
        found, beside = _location(top), self._folder and self._folder / top
        # As in Python itself, a folder with no __init__.py yields to an installed package.
        yields = found is not None and (found.is_file() or (found / "__init__.py").is_file())
        if beside and ((beside / "__init__.py").is_file() or (beside.is_dir() and not yields)):
            self._add_package(beside)
        elif found and is_local(top):
            if found.is_dir():
                self._add_package(found)
            else:
                self._add(top, found)

    def _add(self, module: str, path: Path) -> None:
        self.sources[str(path)] = path.read_bytes()
        self.paths[module] = str(path)

    def _add_package(self, folder: Path) -> None:
        for path in folder.rglob("*.py"):
            parts = path.relative_to(folder.parent).with_suffix("").parts
            if not all(part.isidentifier() for part in parts):
                continue
            self._add(".".join(parts).removesuffix(".__init__"), path)
            for depth in range(1, len(parts)):
                marker = str(folder.parent.joinpath(*parts[:depth], "__init__.py"))
                self.paths.setdefault(".".join(parts[:depth]), marker)
                self.sources.setdefault(marker, b"")


def uninstall_snapshots() -> None:
    """Give the process its own modules back. `trainables` stays: callers hold its classes."""
    for snapshot in [finder for finder in sys.meta_path if isinstance(finder, Snapshot)]:
        sys.meta_path.remove(snapshot)
        snapshot._set_aside |= snapshot._imported()
        for name in snapshot._set_aside:
            sys.modules.pop(name, None)
        sys.modules.update(snapshot._hidden)
        snapshot._hidden = {}


def is_local(top: str) -> bool:
    """The user's own code, as opposed to a library, which records know by its version."""
    found = _location(top) if _may_be_local(top) else None
    return found is not None and not _holds_libraries(found.parent)


def _may_be_local(name: str) -> bool:
    return name.isidentifier() and name not in sys.stdlib_module_names and name not in NOT_THE_USERS


def _location(top: str) -> Path | None:
    """A package's folder, or a module's source file."""
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return None
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    origin = spec and spec.origin
    return Path(origin) if origin and origin.lower().endswith(".py") else None


@functools.cache
def _holds_libraries(folder: Path) -> bool:
    usual = {"site-packages", "dist-packages"} & set(folder.parts)
    return bool(usual) or any(folder.glob("*.dist-info"))
