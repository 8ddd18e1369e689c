"""One Python file as its top-level statements, under the names that they define or change."""

import ast
import builtins
import copy
import functools
import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from study.planning.code.changes import ON_IMPORT, Changes
from study.planning.code.syntax import (
    DEFINITIONS,
    IMPORTS,
    INDEXED,
    Chain,
    Import,
    chain_of,
    form_of,
    free_chains,
    imports_in,
    is_main_guard,
    is_text,
    names_bound,
    run_at_once,
)

AS_MODULE = "<as a module>"
"""Names what a file does when a program imports it."""
AS_SCRIPT = "<as a script>"
"""Names all that a file does, apart from defining and importing."""
EVERY_ENTRY = "[*]"
BUT_FIELDS = " but its fields"
"""After a config's class. The values of those are in a trial's id."""


@dataclass(eq=False)
class Statement:
    node: ast.stmt

    @cached_property
    def imports(self) -> list[Import]:
        """Within its functions too."""
        return [found for node in ast.walk(self.node) for found in imports_in(node)]

    @cached_property
    def chains(self) -> set[Chain]:
        """What it reads of the file's variables, and of what it imports."""
        if isinstance(node := self.node, ast.Assign) and (entry := _entry_name(node)):
            return {(entry.partition("[")[0], INDEXED), *free_chains(node.value, set())}
        return set(free_chains(node, set()))

    @cached_property
    def calls(self) -> set[Chain]:
        """What it calls when its file is imported."""
        called = (node.func for node in run_at_once(self.node) if isinstance(node, ast.Call))
        return {chain_of(function) or ("",) for function in called}

    @cached_property
    def texts(self) -> set[str]:
        constants = (node.value for node in ast.walk(self.node) if isinstance(node, ast.Constant))
        return {text for text in constants if isinstance(text, str)}

    @cached_property
    def form(self) -> str:
        return str(form_of(self.node))

    @cached_property
    def but_fields(self) -> "Statement":
        if not isinstance(self.node, ast.ClassDef):
            return self
        (node := copy.copy(self.node)).body = [
            part for part in self.node.body if not _is_field(part)
        ]
        return Statement(node)

    @cached_property
    def lines(self) -> range:
        first = min(node.lineno for node in [self.node, *getattr(self.node, "decorator_list", ())])
        return range(first, (self.node.end_lineno or first) + 1)


class Module:
    def __init__(self, tree: ast.Module) -> None:
        self.statements = [Statement(part) for node in tree.body for part in _parts(node)]
        self.imported = [s for s in self.statements if not is_main_guard(s.node)]
        self.imports = [
            i for s in self.imported for n in run_at_once(s.node) for i in imports_in(n)
        ]
        self.import_names = {found.name for found in self.imports}
        self.changes = Changes([statement.node for statement in self.imported], self.imports)
        self.by_name: dict[str, list[Statement]] = defaultdict(list)
        self.entries: dict[str, list[str]] = defaultdict(list)
        """The names of each dict's entries. To code that only indexes it, a new one is nothing."""
        for statement in self.imported:
            self._add(statement)

    def named(self, name: str) -> list[Statement]:
        if name in (AS_SCRIPT, AS_MODULE):
            acting = [*self.named(ON_IMPORT), *self._imported_for_effect]
            is_run = self._is_run if name == AS_SCRIPT else lambda statement: False
            return [s for s in self.statements if s in acting or is_run(s)]
        if name.endswith(BUT_FIELDS):
            return [statement.but_fields for statement in self.named(name.removesuffix(BUT_FIELDS))]
        return self.by_name.get(name, [])

    def digest(self, name: str) -> str:
        """Blind to comments, docstrings and layout. Empty if nothing has that name."""
        forms = "\n".join(statement.form for statement in self.named(name))
        return forms and short_hash(forms)

    def _add(self, statement: Statement) -> None:
        node = statement.node
        names = names_bound(node) | self.changes.of(node)
        entry = getattr(node, "name", "") or _entry_name(node)
        if entry == "__getattr__":
            names.add(ON_IMPORT)
        for table in [name for name in names if entry and self._is_a_dict(name)]:
            if isinstance(node, DEFINITIONS) or entry.startswith(f"{table}["):
                self.entries[table].append(entry)
                names = names - {table} | {entry, table + EVERY_ENTRY}
        for name in names:
            self.by_name[name].append(statement)

    def _is_a_dict(self, name: str) -> bool:
        return {type(value) for value in self.changes.values.get(name, ())} == {ast.Dict}

    def _is_run(self, statement: Statement) -> bool:
        if isinstance(node := statement.node, DEFINITIONS):
            return hasattr(builtins, node.name)
        is_entry = _entry_name(node) in self.by_name and not statement.calls
        return not (is_entry or isinstance(node, IMPORTS))

    @cached_property
    def _imported_for_effect(self) -> list[Statement]:
        used = {chain[0] for statement in self.statements for chain in statement.chains}
        imports = ((s, s.imports[0]) for s in self.statements if isinstance(s.node, IMPORTS))
        unused = ((s, found) for s, found in imports if found.name not in used)
        return [s for s, found in unused if found.loads[0] not in sys.stdlib_module_names]


@functools.lru_cache(maxsize=4096)
def parsed(source: bytes) -> Module:
    """Faulty code defines nothing. Running it reports the fault's line."""
    try:
        return Module(ast.parse(source))
    except (SyntaxError, ValueError):
        return Module(ast.Module([], []))


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def _parts(node: ast.stmt) -> Iterator[ast.stmt]:
    """So that one more imported name, or one more entry of a dict, changes none of the others."""
    match node:
        case ast.Import() | ast.ImportFrom():
            for alias in node.names:
                (single := copy.copy(node)).names = [alias]
                yield single
        case (
            ast.Assign(targets=[ast.Name() as name], value=ast.Dict(keys, values))
            | ast.AnnAssign(target=ast.Name() as name, value=ast.Dict(keys, values))
        ) if all(isinstance(key, ast.Constant) for key in keys):
            yield ast.copy_location(ast.Assign([name], ast.Dict([], [])), node)
            for key, value in zip(filter(None, keys), values, strict=True):
                target = ast.Subscript(ast.Name(name.id, ast.Load()), key, ast.Store())
                yield ast.copy_location(ast.Assign([target], value), node)
        case _ if not is_text(node):
            yield node


def _is_field(node: ast.stmt) -> bool:
    return isinstance(node, ast.AnnAssign) and "Var" not in ast.unparse(node.annotation)


def _entry_name(node: ast.stmt) -> str:
    match node:
        case ast.Assign(targets=[ast.Subscript(ast.Name(name), ast.Constant(key))]):
            return f"{name}[{key!a}]"
    return ""
