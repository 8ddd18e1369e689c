"""Which of a file's variables a top-level statement may change in place."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from study.planning.code.syntax import Import, is_text, locals_of, root_of, run_at_once

ON_IMPORT = "<on import>"
"""Stands for anything beyond the file's own variables."""
ARGUMENTS = "<arguments>"
DECLARATIONS = {"Space", "grid", "Claim", "Figure", "Score", "Stage"}
ONLY_READ = {"print", "get", "keys", "values", "items", "debug", "info", "warning", "error"}
KEEP_THEIR_ARGUMENTS = {"append", "extend", "insert", "add", "update", "setdefault"}
# Their decorators wrap a definition, where another package's may put it in a registry.
WRAPPERS = {*sys.stdlib_module_names, "torch", "numba", "hydra", "click", "pydantic", "attrs"}

Scope = Mapping[str, list[ast.expr] | None]
"""What each variable is bound to. None for a function's argument."""


class Changes:
    def __init__(self, statements: list[ast.stmt], imports: list[Import]) -> None:
        self._packages = {found.name: found.loads[0] for found in imports}
        nodes = [node for statement in statements for node in run_at_once(statement)]
        self.values = _values(nodes)
        self._functions: dict[str, list[ast.FunctionDef]] = defaultdict(list)
        for node in (node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)):
            self.values.setdefault(node.name, [])
            for function in node.body if isinstance(node, ast.ClassDef) else [node]:
                if isinstance(function, ast.FunctionDef):
                    makes_one = function.name in ("__init__", "__post_init__")
                    self._functions[node.name if makes_one else function.name].append(function)

    def of(self, statement: ast.stmt) -> set[str]:
        return self._of(list(run_at_once(statement)), {}, ())

    def of_calling(self, name: str, callers: tuple[str, ...] = ()) -> set[str]:
        """A function, a class, or any method of that name."""
        changed: set[str] = set()
        for function in () if name in callers else self._functions.get(name, ()):
            nodes = [node for statement in function.body for node in ast.walk(statement)]
            changed.update(*(node.names for node in nodes if isinstance(node, ast.Global)))
            values = _values(nodes)
            scope: dict[str, list[ast.expr] | None] = {n: values[n] for n in locals_of(function)}
            scope |= {arg.arg: None for arg in function.args.args if arg.arg != "self"}
            changed |= self._of(nodes, scope, (*callers, name))
        return changed

    def _of(self, nodes: list[ast.AST], scope: Scope, callers: tuple[str, ...]) -> set[str]:
        bare = [node.value for node in nodes if isinstance(node, ast.Expr) and not is_text(node)]
        # What a grid or a claim is made of is taken to be only read.
        declares = any(getattr(node, "id", "") in DECLARATIONS for node in nodes)
        changed: set[str] = set()
        for node in nodes:
            is_stored = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
            if is_stored and isinstance(node, ast.Attribute | ast.Subscript):
                changed |= self._behind(node, scope, is_sure=True)
            elif isinstance(node, ast.AugAssign):
                changed |= self._behind(node.target, scope)
            elif isinstance(node, ast.Call):
                changed |= self._of_call(node, node in bare, declares, scope, callers)
            for decorator in getattr(node, "decorator_list", ()):
                if self._may_register(decorator):
                    changed |= self._behind(decorator, scope, is_sure=True)
                changed |= self.of_calling(root_of(decorator), callers) - {ARGUMENTS}
        return changed

    def _of_call(
        self, call: ast.Call, is_bare: bool, declares: bool, scope: Scope, callers: tuple[str, ...]
    ) -> set[str]:
        name, root = getattr(call.func, "attr", root_of(call)), root_of(call)
        changed = self.of_calling(name, callers)
        if name in ONLY_READ or (declares and not is_bare):
            return changed - {ARGUMENTS}
        if root in self._packages and "rand" in ast.unparse(call.func).lower():
            changed.add(ON_IMPORT)  # It moves a global generator on.
        is_defined_here = isinstance(call.func, ast.Name) and self.values.get(root) == []
        if not is_defined_here:
            changed |= self._behind(call.func, scope, is_sure=is_bare)
        if ARGUMENTS in changed or (is_bare and name not in KEEP_THEIR_ARGUMENTS):
            changed -= {ARGUMENTS} - self._behind(call.func, scope)
            for given in [*call.args, *(keyword.value for keyword in call.keywords)]:
                changed |= set() if isinstance(given, ast.Call) else self._behind(given, scope)
        return changed

    def _behind(
        self, node: ast.AST, scope: Scope, *, is_sure: bool = False, seen: tuple[str, ...] = ()
    ) -> set[str]:
        """The variables that a change to this may reach, through their aliases too."""
        name = root_of(node)
        if not name or name in seen:
            return set()
        if name in scope and scope[name] is None:
            return {ARGUMENTS}
        if name not in scope and name not in self.values:
            package = self._packages.get(name, "builtins")
            is_new = (
                bool(seen) and isinstance(node, ast.Call) and package in sys.stdlib_module_names
            )
            return {ON_IMPORT} if is_sure and package != "study" and not is_new else set()
        values = scope[name] or [] if name in scope else self.values[name]
        if values and all(isinstance(value, ast.Constant) for value in values):
            return set()
        # What a function of this file returns is taken to be new.
        aliases = (v for v in values if root_of(v) not in self._functions)
        found = (self._behind(v, scope, is_sure=is_sure, seen=(*seen, name)) for v in aliases)
        return set[str]().union([] if name in scope else [name], *found)

    def _may_register(self, decorator: ast.expr) -> bool:
        if package := self._packages.get(root := root_of(decorator)):
            return package not in WRAPPERS or "regist" in ast.unparse(decorator).lower()
        return root in self.values and root not in self._functions


def _values(nodes: Iterable[ast.AST]) -> dict[str, list[ast.expr]]:
    values = defaultdict(list)
    for target, value in (pair for node in nodes for pair in _bindings(node)):
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                values[node.id].append(value)
    return values


def _bindings(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    if isinstance(node, ast.Assign):
        is_unpacked = isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple)
        values = getattr(node.value, "elts", ()) if is_unpacked else [node.value]
        yield from ((target, value) for target in node.targets for value in values)
    elif isinstance(node, ast.AnnAssign | ast.NamedExpr) and node.value:
        yield node.target, node.value
    elif isinstance(node, ast.For):
        yield from ((node.target, item) for item in getattr(node.iter, "elts", [node.iter]))
    elif isinstance(node, ast.withitem) and node.optional_vars:
        yield node.optional_vars, node.context_expr
