"""The statements of some Python files that a trial could reach, found by following names.

Where code looks names up as it runs, all that it could find counts.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from study.planning.code.bundled import is_bundled
from study.planning.code.changes import DECLARATIONS, ON_IMPORT
from study.planning.code.statements import (
    AS_MODULE,
    AS_SCRIPT,
    BUT_FIELDS,
    EVERY_ENTRY,
    Statement,
    parsed,
)
from study.planning.code.syntax import AS_A_TYPE, INDEXED, Chain, Import

LOOKS_IN_ITS_FILE = {"globals", "eval", "exec"}
LOOKS_IN_ANY_FILE = {"import_module", "__import__"}
LISTS_CLASSES = {"__subclasses__", "__init_subclass__"}

Name = tuple[str, str]
"""A file's path, and a name at its top level."""


class Reach:
    def __init__(self, paths: Mapping[str, Sequence[str]], read: Callable[[str], bytes]) -> None:
        """`paths` has the files that each module's name may mean."""
        self.names: set[Name] = set()
        self.statements: dict[str, set[Statement]] = defaultdict(set)
        self.configs: set[Name] = set()
        """Classes whose instances the trial is given, so that their defaults have no bearing."""
        self.loaded: set[str] = set()
        self.libraries: set[str] = set()
        self._paths, self.module = paths, cache(lambda path: parsed(read(path)))
        self._known = {path for found in paths.values() for path in found}
        self._pending: list[tuple[str, Statement]] = []
        self._looked_up: set[str] = set()
        self._indexed: set[Name] = set()
        self._followed: set[tuple[str, Chain]] = set()
        self._looks_anywhere = self._lists_classes = False

    def load(self, path: str) -> None:
        """As importing it does."""
        if path in self.loaded:
            return
        self.loaded.add(path)
        self.want(path, (ON_IMPORT,))
        for found in self.module(path).imports:
            self._load_imported(path, found)
        package = Path(path).parents[Path(path).stem == "__init__"] / "__init__.py"
        if str(package) in self._known:
            self.load(str(package))

    def want(self, path: str, chain: Chain) -> None:
        if chain[1:] == (AS_A_TYPE,) and (path, chain[0]) in self.configs:
            chain = (chain[0] + BUT_FIELDS,)
        if (path, chain) in self._followed:
            return
        self._followed.add((path, chain))
        self.load(path)
        module, name = self.module(path), chain[0]
        if (named := module.named(name)) or name in (ON_IMPORT, AS_MODULE, AS_SCRIPT):
            self.names.add((path, name))
        for statement in named:
            if statement not in self.statements[path]:
                self.statements[path].add(statement)
                self._pending.append((path, statement))
        if chain[1:] == (INDEXED,):
            self._indexed.update((path, entry) for entry in module.entries.get(name, ()))
        elif name in module.entries:
            self.want(path, (name + EVERY_ENTRY,))
        if name in module.import_names or "*" in module.import_names:
            self._follow_imports(path, module.imports, chain)

    def want_line(self, path: str, line: int) -> None:
        for name, statements in self.module(path).by_name.items():
            if EVERY_ENTRY not in name and any(line in s.lines for s in statements):
                self.want(path, (name, INDEXED))

    def want_everything(self, path: str) -> None:
        module = self.module(path)
        declares = any(found.loads[0] == "study" for found in module.imports)
        if not declares:
            self.want(path, (AS_SCRIPT,))  # As to `vars(settings)`, a new variable is a change.
        for name, statements in module.by_name.items():
            mentioned = {part for s in statements for chain in s.chains for part in chain[:2]}
            if not (declares and (name == "space" or mentioned & DECLARATIONS)):
                self.want(path, (name,))

    def want_mentioned(self, words: Iterable[str]) -> None:
        """As a config's `_target_: nets.Small` does, of the files that are loaded."""
        scripts = [path for path, name in self.names if name in (AS_SCRIPT, AS_MODULE)]
        for word in words:
            module, _, name = word.replace(":", ".").rpartition(".")
            for path in self.loaded.intersection(
                self._paths.get(module, ()) if module else scripts
            ):
                if name in self.module(path).by_name:
                    self.want(path, (name,))

    def settle(self, *, lookups: bool) -> "Reach":
        """Follow all that has been wanted. With `lookups`, also what could be found by name."""
        size = None
        while size != (size := len(self._followed)) or self._pending:
            while self._pending:
                self._follow(*self._pending.pop())
            users = [path for path in self.loaded if not is_bundled(path)]
            everywhere = self._lists_classes or (lookups and self._looks_anywhere)
            for path in users if everywhere else ():
                self.want_everything(path)
            for path in list(self._looked_up) if lookups else ():
                self.want_everything(path)
            for path, entry in list(self._indexed) if lookups else ():
                self.want(path, (entry,))
            for path in users:
                self._want_what_changes_other_files(path)
        return self

    def _follow(self, path: str, statement: Statement) -> None:
        for found in statement.imports:
            self._load_imported(path, found)
        for chain in statement.chains:
            self.want(path, chain)
            self._follow_imports(path, statement.imports, chain)
            if chain[0] in LOOKS_IN_ITS_FILE:
                self._looked_up.add(path)
            by_name = LOOKS_IN_ANY_FILE.intersection(chain) or chain[:2] == ("sys", "modules")
            self._looks_anywhere |= bool(by_name) and not is_bundled(path)
        if not is_bundled(path):
            self._lists_classes |= any(word in statement.form for word in LISTS_CLASSES)

    def _follow_imports(self, path: str, imports: list[Import], chain: Chain) -> None:
        for found in imports:
            if found.name == chain[0]:
                self.libraries.add(found.loads[0])
                self._enter(path, found.level, (*found.chain, *chain[1:]))
            elif found.name == "*" and chain[0].isidentifier():
                for other in self._files(path, found.level, found.chain[:-1]):
                    if {chain[0], "*"} & self.module(other).by_name.keys():
                        self.want(other, chain)

    def _enter(self, path: str, level: int, chain: Chain) -> None:
        """The chain starts with a module's name, and may go on to a name in it."""
        for length in range(not level, len(chain) + 1):
            for other in self._files(path, level, chain[:length]):
                if length < len(chain) and not chain[length].startswith(("__", INDEXED)):
                    self.want(other, chain[length:])
                    continue
                self._looked_up.add(other)
                if Path(other).stem == "__init__":
                    folder = Path(other).parent
                    self._looked_up.update(p for p in self.loaded if folder in Path(p).parents)

    def _load_imported(self, path: str, found: Import) -> None:
        for length in range(1, len(found.loads) + 1):
            for other in self._files(path, found.level, found.loads[:length]):
                if not is_bundled(other):
                    self.load(other)

    def _want_what_changes_other_files(self, path: str) -> None:
        """As `unused = helper.configure(0.5)` does."""
        module = self.module(path)
        for statement in module.imported:
            for call in statement.calls:
                for found in (found for found in module.imports if found.name == call[0]):
                    *origin, function = (*found.chain, *call[1:])
                    for other in self._files(path, found.level, tuple(origin)):
                        changed = self.module(other).changes.of_calling(function) - {ON_IMPORT}
                        if not is_bundled(other) and any((other, n) in self.names for n in changed):
                            self.want_line(path, statement.node.lineno)

    def _files(self, importer: str, level: int, module: Chain) -> Sequence[str]:
        if not level:
            return self._paths.get(".".join(module), ())
        stem = Path(importer).parents[level - 1].joinpath(*module)
        return [path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in self._known]
