"""A frozen copy of a space file and the code around it, which any process can import from.

The launcher and its workers both import from the copy, so an edit during a run changes nothing,
and a node needs no access to the files. Modules keep their real paths, for tracebacks and for
files that they find through `__file__`.
"""

import ast
import linecache
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, find_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

INSTALLED_AT = Path(__file__).parents[2]
BUNDLED_TRAINABLES = "trainables"
# Keeps a space called random.py or torch.py from hiding the library of that name.
SPACE_PREFIX = "_space_"


class Snapshot(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    def __init__(self, space_file: Path) -> None:
        self.space_module = SPACE_PREFIX + space_file.stem.replace(".", "_")
        self.paths: dict[str, str] = {}
        self.sources: dict[str, bytes] = {}
        self._set_aside: dict[str, ModuleType] = {}
        self._add(self.space_module, space_file)
        self._add_package(INSTALLED_AT / BUNDLED_TRAINABLES)
        for path in space_file.parent.glob("*.py"):
            if path != space_file and _may_lie_beside(path.stem):
                with suppress(OSError):
                    self._add(path.stem, path)
        self._add_imported_packages(space_file.parent)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_set_aside": {}}

    def install(self) -> None:
        """Serve this snapshot's modules from now on, in place of any other snapshot's."""
        if self in sys.meta_path:
            return
        earlier = [finder for finder in sys.meta_path if isinstance(finder, Snapshot)]
        for snapshot in earlier:
            sys.meta_path.remove(snapshot)
            for name in snapshot.paths:
                loaded_from_it = getattr(sys.modules.get(name), "__loader__", None) is snapshot
                if loaded_from_it and name.partition(".")[0] != BUNDLED_TRAINABLES:
                    snapshot._set_aside[name] = sys.modules.pop(name)
        # The very modules that it served before, or their objects could no longer be pickled.
        sys.modules.update(self._set_aside)
        sys.meta_path.insert(0, self)

    def source_of(self, module: str) -> bytes:
        return self.sources[self.paths[module]]

    def imports_in(self, module: str, tree: ast.AST) -> Iterator[str]:
        """Every name that the code could import as a module, inside functions too."""
        package = module.split(".") if self.is_package(module) else module.split(".")[:-1]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) - node.level + 1] if node.level else []
                origin = ".".join(filter(None, [*base, node.module]))
                yield origin
                yield from (f"{origin}.{alias.name}" for alias in node.names)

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
            linecache.cache[path] = (
                len(source),
                None,
                decode_source(source).splitlines(True),
                path,
            )
        return source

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

    def _add_imported_packages(self, folder: Path) -> None:
        """Folders beside a space can be huge, so only those that it imports are copied."""
        pending, seen = [self.space_module], {self.space_module}
        while pending:
            module = pending.pop()
            try:
                tree = ast.parse(self.source_of(module))
            except (SyntaxError, ValueError):
                continue  # Importing the module reports this, with its line.
            for name in set(self.imports_in(module, tree)) - seen:
                seen.add(name)
                top = name.partition(".")[0]
                if not _may_lie_beside(top):
                    continue
                if top not in self.paths and _is_local_package(folder / top):
                    self._add_package(folder / top)
                for imported in {top, name} & self.paths.keys():
                    pending.append(imported)


def _may_lie_beside(name: str) -> bool:
    taken = name in sys.stdlib_module_names or name in ("study", "__init__", BUNDLED_TRAINABLES)
    return name.isidentifier() and not taken


def _is_local_package(folder: Path) -> bool:
    """As in Python itself, a folder with no __init__.py yields to an installed package."""
    if (folder / "__init__.py").is_file():
        return True
    if not folder.is_dir():
        return False
    installed = find_spec(folder.name)
    return installed is None or installed.origin is None or isinstance(installed.loader, Snapshot)
