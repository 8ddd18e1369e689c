"""The local code that a trial could reach, hashed blind to comments, layout and a space's grid."""

import ast
import dis
import hashlib
import pickle
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from study.planning.code.objects import MAIN, module_of, reached_from, text_of
from study.planning.code.snapshot import BUNDLED_TRAINABLES, Snapshot, is_local
from study.planning.code.statements import is_space, names_bound, needed_for, normal_text
from study.spec.errors import Mistake

EVERYTHING = "*"


@dataclass(frozen=True)
class Reach:
    hash: str
    own_text: str
    """The user's part of the text."""
    text: str
    modules: tuple[str, ...]
    """The user's, which a worker imports first, so that they have registered what they do."""
    main: bytes
    """What a script or a notebook defines, pickled by value."""


class Reaches:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._found: dict[frozenset[Any], Reach] = {}
        self._whole: dict[str, tuple[str, list[tuple[str, str]]]] = {}

    def of(self, definitions: Iterable[Any]) -> Reach:
        """Imports are followed within the snapshot. Libraries are recorded by version instead."""
        if (roots := frozenset(definitions)) not in self._found:
            self._found[roots] = self._reach(roots)
        return self._found[roots]

    def _reach(self, roots: frozenset[Any]) -> Reach:
        snapshot = self._snapshot
        reached = reached_from(roots, self._is_own)
        modules = [own.__name__ for own in reached if isinstance(own, ModuleType)]
        defined = [own for own in reached if not isinstance(own, ModuleType)]
        in_main = [own for own in defined if module_of(own) == MAIN]
        modules += [name for own in in_main for name in _imported_in(own)]
        snapshot.follow([*modules, *map(module_of, defined)])

        wanted: dict[str, set[str | int]] = defaultdict(set)
        for own in roots:
            wanted[own.__module__].add(own.__qualname__.partition(".")[0])
        for own in defined:
            wanted[module_of(own)].add(self._place_of(own))
        for module in (name for name in modules if in_main and name in snapshot.paths):
            wanted[module].add(EVERYTHING)
        wanted.pop(MAIN, None)
        texts = self.texts(wanted)
        mine = {name: text for name, text in texts.items() if self._is_own(name)}
        live = [text_of(own) for own in in_main]
        return Reach(
            short_hash("\0".join(sorted([*texts.values(), *live]))),
            "\n".join([*mine.values(), *live]),
            "\n".join([*texts.values(), *live]),
            tuple(name for name in sys.modules if name in mine),
            _by_value(in_main),
        )

    def _is_own(self, module: str) -> bool:
        top = module.partition(".")[0]
        listed = top in self._snapshot.paths and top != BUNDLED_TRAINABLES
        return listed or top == MAIN or is_local(top)

    def _place_of(self, definition: Any) -> str | int:
        code = definition.__code__ if isinstance(definition, FunctionType) else None
        written = code and code.co_filename == self._snapshot.paths.get(module_of(definition))
        return (
            code.co_firstlineno if code and written else definition.__qualname__.partition(".")[0]
        )

    def texts(self, asked: Mapping[str, set[str | int]]) -> dict[str, str]:
        """By module. One of which nothing is wanted counts only for what importing it changes."""
        texts: dict[str, str] = {}
        wanted = defaultdict(set, asked)
        pending = {*wanted, *filter(None, [self._snapshot.space_module])}
        while pending:
            module = pending.pop()
            text, imports = self._read(module, wanted[module])
            if text or wanted[module]:
                texts[module] = text
            for other, name in imports:
                if other not in wanted or (name and name not in wanted[other]):
                    pending.add(other)
                    wanted[other].update(filter(None, [name]))
        return texts

    def _read(self, module: str, wanted: set[str | int]) -> tuple[str, list[tuple[str, str]]]:
        """Its text, and the modules that it imports, each with a name that it takes or with ""."""
        if wanted and module in self._whole:
            return self._whole[module]
        if module not in self._snapshot.paths:
            path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
            source = path.read_bytes() if path.suffix == ".py" else b""
            return normal_text(ast.parse(source).body), []
        if (tree := self._snapshot.tree(module)) is None:
            return "", []
        if wanted and not is_space(tree):
            self._whole[module] = normal_text(tree.body), self._imports(module, tree.body)
            return self._whole[module]
        if EVERYTHING in wanted:
            wanted = wanted | {n for own in tree.body for n in names_bound(own) if n != "space"}
        kept = needed_for(wanted, tree)
        passing = (own for own in tree.body if isinstance(own, ast.Import | ast.ImportFrom))
        imported = [
            (name, "") for name, _ in self._imports(module, [*passing]) if self._is_own(name)
        ]
        return normal_text(kept), [*imported, *self._imports(module, kept)]

    def _imports(self, module: str, statements: list[ast.stmt]) -> list[tuple[str, str]]:
        snapshot, tree = self._snapshot, ast.Module(statements, [])
        taken: dict[str, list[str]] = defaultdict(list)
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                taken[snapshot.origin(module, node)] += [alias.name for alias in node.names]
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    taken[alias.name].append(EVERYTHING)
        names = {name for name in snapshot.imports_in(module, tree) if name in snapshot.paths}
        # Importing a.b runs a's __init__.py too.
        packages = {name.rpartition(".")[0] for name in {module, *names} if self._is_own(name)}
        names |= {own for own in packages if own and snapshot.sources[snapshot.paths[own]].strip()}
        return [(name, own) for name in names for own in taken.get(name, [EVERYTHING])]


def texts_of_script(script: Path, home: Path) -> dict[Path, str]:
    """Of a program and the local modules that it imports, from beside it or from `home`."""
    snapshot = Snapshot(script, also=home)
    texts = Reaches(snapshot).texts({snapshot.space_module: {EVERYTHING}})
    return {Path(snapshot.paths[name]): own for name, own in texts.items() if own}


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def _imported_in(definition: Any) -> list[str]:
    steps = dis.get_instructions(definition) if isinstance(definition, FunctionType) else ()
    return [step.argval for step in steps if step.opname == "IMPORT_NAME"]


def _by_value(definitions: list[Any]) -> bytes:
    scope = vars(sys.modules[MAIN])
    names = {own.__qualname__.partition(".")[0] for own in definitions} & scope.keys()
    try:
        return cloudpickle.dumps({name: scope[name] for name in names}) if names else b""
    except (pickle.PicklingError, TypeError) as error:
        raise Mistake(f"The trainable uses a global that no worker can be sent: {error}") from None
