"""One Python file as its top-level statements: what each defines, changes and refers to."""

import ast
import builtins
import copy
import functools
import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

ON_IMPORT = "<on import>"
"""Names the statements that act on anything beyond their file's own variables."""
AS_SCRIPT = "<as a script>"
"""Names all that a program's file does, apart from defining and importing."""
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
IMPORTS = (ast.Import, ast.ImportFrom)
# Their decorators wrap a definition, where another package's may put it in a registry.
WRAPPERS = {*sys.stdlib_module_names, "torch", "numba", "hydra", "click", "pydantic", "attrs"}

Chain = tuple[str, ...]
"""`nets.small.Net` as its parts."""


@dataclass(frozen=True)
class Import:
    name: str
    """What it binds, or `*`."""
    chain: Chain
    """What that name stands for."""
    loads: Chain
    level: int


@dataclass(eq=False)
class Statement:
    node: ast.stmt

    @cached_property
    def imports(self) -> list[Import]:
        """Within its functions too."""
        return [found for node in ast.walk(self.node) for found in _imports(node)]

    @cached_property
    def chains(self) -> set[Chain]:
        """What it reads of the file's variables, and of what it imports."""
        return set(_free_chains(self.node, set()))

    @cached_property
    def calls(self) -> set[Chain]:
        """What it calls when its file is imported."""
        return set(_calls(_run_at_once(self.node)))

    @cached_property
    def texts(self) -> set[str]:
        constants = (node.value for node in ast.walk(self.node) if isinstance(node, ast.Constant))
        return {text for text in constants if isinstance(text, str)}

    @cached_property
    def form(self) -> str:
        return str(_form(self.node))

    @property
    def lines(self) -> range:
        first = min(node.lineno for node in [self.node, *getattr(self.node, "decorator_list", ())])
        return range(first, (self.node.end_lineno or first) + 1)


class Module:
    def __init__(self, tree: ast.Module) -> None:
        self.statements = [Statement(part) for node in tree.body for part in _one_name_each(node)]
        self.imported = [s for s in self.statements if not _is_main_guard(s.node)]
        self.imports = [i for s in self.imported for n in _run_at_once(s.node) for i in _imports(n)]
        self._binders: dict[str, list[ast.stmt]] = defaultdict(list)
        for statement in self.imported:
            for name in _bound(statement.node):
                self._binders[name].append(statement.node)
        self.by_name: dict[str, list[Statement]] = defaultdict(list)
        """The statements that bind or change each variable."""
        for statement in self.imported:
            for name in _bound(statement.node) | self._changed(statement.node):
                self.by_name[name].append(statement)

    def named(self, name: str) -> list[Statement]:
        return self._as_script if name == AS_SCRIPT else self.by_name.get(name, [])

    def digest(self, name: str) -> str:
        """Blind to comments, docstrings and layout. Empty if nothing has that name."""
        forms = "\n".join(statement.form for statement in self.named(name))
        return forms and short_hash(forms)

    def changed_by_calling(self, function: str, callers: tuple[str, ...] = ()) -> set[str]:
        changed: set[str] = set()
        for node in self._binders.get(function, ()):
            if isinstance(node, ast.FunctionDef) and function not in callers:
                inner = list(ast.walk(node))
                changed.update(*(n.names for n in inner if isinstance(n, ast.Global)))
                local = _locals(node) - {arg.arg for arg in node.args.args}
                changed |= self._changes(inner, local, (*callers, function))
        return changed

    @cached_property
    def _as_script(self) -> list[Statement]:
        used = {chain[0] for statement in self.statements for chain in statement.chains}

        def is_inert(statement: Statement) -> bool:
            if isinstance(statement.node, IMPORTS):
                (found,) = statement.imports  # One that nothing uses is there for its effect.
                return found.name in used or found.loads[0] in sys.stdlib_module_names
            node = statement.node
            return isinstance(node, DEFINITIONS) and not hasattr(builtins, node.name)

        acting = self.named(ON_IMPORT)
        return [s for s in self.statements if s in acting or not is_inert(s)]

    def _changed(self, node: ast.stmt) -> set[str]:
        is_hook = isinstance(node, ast.FunctionDef) and node.name == "__getattr__"
        return {ON_IMPORT} if is_hook else self._changes(list(_run_at_once(node)), set(), ())

    def _changes(self, nodes: list[ast.AST], local: set[str], callers: Chain) -> set[str]:
        """The variables that these change in place, and `ON_IMPORT` if that may not be all."""
        roots = [_root(node) for node in nodes if _stores_inside(node)]
        roots += [_root(n.value) for n in nodes if isinstance(n, ast.Expr) and not _is_text(n)]
        for node in nodes:
            wrappers = getattr(node, "decorator_list", ())
            roots += [_root(wrapper) for wrapper in wrappers if self._may_register(wrapper)]
        harmless = {"print", *local, *(i.name for i in self.imports if i.loads[0] == "study")}
        changed = {r if self._holds_its_value(r) else ON_IMPORT for r in roots if r not in harmless}
        called = (self.changed_by_calling(chain[0], callers) for chain in _calls(nodes))
        return changed.union(*called)

    def _holds_its_value(self, name: str) -> bool:
        """As `claims = []` does. A change to an alias, or to what is imported, goes further."""
        aliases = (ast.Name, ast.Attribute, ast.Subscript)
        return name in self._binders and all(
            isinstance(node, ast.FunctionDef)
            or (isinstance(node, ast.Assign | ast.AnnAssign) and type(node.value) not in aliases)
            for node in self._binders[name]
        )

    def _may_register(self, decorator: ast.expr) -> bool:
        root = _root(decorator)
        if origins := {found.loads[0] for found in self.imports if found.name == root}:
            return not origins <= WRAPPERS or "regist" in ast.unparse(decorator).lower()
        return root in self._binders


@functools.lru_cache(maxsize=4096)
def parsed(source: bytes) -> Module:
    """Faulty code defines nothing. Running it reports the fault's line."""
    try:
        return Module(ast.parse(source))
    except (SyntaxError, ValueError):
        return Module(ast.Module([], []))


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def _form(node: Any) -> Any:
    """The same under every Python, which `ast.dump` and `ast.unparse` are not."""
    if isinstance(node, list):
        return [_form(item) for item in node if not _is_text(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return ["f", *(form for form in map(_form, node.values) if form != "''")]
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, _form(value)) for name, value in ast.iter_fields(node) if name != "ctx")
    return [type(node).__name__, *((name, form) for name, form in fields if form)]


def _is_text(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_main_guard(node: ast.stmt) -> bool:
    test = isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test)
    return test == "__name__ == '__main__'"


def _one_name_each(node: ast.stmt) -> Iterator[ast.stmt]:
    """So that importing one more name changes none of the others."""
    if isinstance(node, IMPORTS):
        for alias in node.names:
            (single := copy.copy(node)).names = [alias]
            yield single
    elif not _is_text(node):
        yield node


def _imports(node: ast.AST) -> Iterator[Import]:
    for alias in node.names if isinstance(node, IMPORTS) else ():
        parts = tuple(alias.name.split("."))
        if isinstance(node, ast.ImportFrom):
            chain = (*(node.module.split(".") if node.module else ()), *parts)
            yield Import(alias.asname or alias.name, chain, chain, node.level)
        else:
            yield Import(alias.asname or parts[0], parts if alias.asname else parts[:1], parts, 0)


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """It and its parts, but for the bodies of functions and classes."""
    yield node
    if not isinstance(node, (*DEFINITIONS, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            if not isinstance(node, ast.comprehension) or child is not node.target:
                yield from _run_at_once(child)


def _bound(statement: ast.AST) -> set[str]:
    nodes = list(_run_at_once(statement))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    names.update(node.name for node in nodes if isinstance(node, DEFINITIONS))
    return names | {found.name for node in nodes for found in _imports(node)}


def _locals(function: Any) -> set[str]:
    body = function.body if isinstance(function.body, list) else []
    nodes = [node for statement in body for node in _run_at_once(statement)]
    names = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    names.update(*map(_bound, body))
    names.difference_update(*(node.names for node in nodes if isinstance(node, ast.Global)))
    return names - {found.name for node in nodes for found in _imports(node)}


def _free_chains(node: ast.AST, hidden: set[str]) -> Iterator[Chain]:
    if chain := _chain(node):
        is_read = len(chain) > 1 or isinstance(getattr(node, "ctx", None), ast.Load)
        if is_read and chain[0] not in hidden:
            yield chain
        return
    inner, body = hidden, list[Any]()
    if isinstance(node, FUNCTIONS):
        inner = hidden | _locals(node)
        body = node.body if isinstance(node.body, list) else [node.body]
    elif isinstance(node, COMPREHENSIONS):
        yield from _free_chains(node.generators[0].iter, hidden)
        hidden = hidden.union(*(_bound(loop.target) for loop in node.generators))
    elif isinstance(node, ast.Global):
        yield from ((name,) for name in node.names)
    for child in ast.iter_child_nodes(node):
        yield from _free_chains(child, inner if child in body else hidden)


def _chain(node: ast.AST) -> Chain:
    if isinstance(node, ast.Attribute):
        return (start := _chain(node.value)) and (*start, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()


def _calls(nodes: Iterable[ast.AST]) -> Iterator[Chain]:
    for node in nodes:
        called = [node] if isinstance(node, ast.Call) else getattr(node, "decorator_list", ())
        yield from filter(None, (_chain(getattr(call, "func", call)) for call in called))


def _stores_inside(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)


def _root(node: Any) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")
