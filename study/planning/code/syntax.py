"""What a piece of Python binds, imports and reads."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
IMPORTS = (ast.Import, ast.ImportFrom)
INDEXED = "[]"
"""Ends a chain that is only indexed, as in `MODELS[name]`."""
AS_A_TYPE = ":"
"""Ends a chain that is an argument's annotation."""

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


def form_of(node: Any) -> Any:
    """The same under every Python, which `ast.dump` and `ast.unparse` are not."""
    if isinstance(node, list):
        return [form_of(item) for item in node if not is_text(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return ["f", *(form for form in map(form_of, node.values) if form != "''")]
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, form_of(value)) for name, value in ast.iter_fields(node) if name != "ctx")
    return [type(node).__name__, *((name, form) for name, form in fields if form)]


def is_text(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def is_main_guard(node: ast.stmt) -> bool:
    test = isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test)
    return test == "__name__ == '__main__'"


def imports_in(node: ast.AST) -> Iterator[Import]:
    for alias in node.names if isinstance(node, IMPORTS) else ():
        parts = tuple(alias.name.split("."))
        if isinstance(node, ast.ImportFrom):
            chain = (*(node.module.split(".") if node.module else ()), *parts)
            yield Import(alias.asname or alias.name, chain, chain, node.level)
        else:
            yield Import(alias.asname or parts[0], parts if alias.asname else parts[:1], parts, 0)


def run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """It and its parts, but for the bodies of functions and classes."""
    yield node
    if not isinstance(node, (*DEFINITIONS, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            if not isinstance(node, ast.comprehension) or child is not node.target:
                yield from run_at_once(child)


def names_bound(statement: ast.AST) -> set[str]:
    nodes = list(run_at_once(statement))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    names.update(node.name for node in nodes if isinstance(node, DEFINITIONS))
    return names | {found.name for node in nodes for found in imports_in(node)}


def locals_of(function: Any) -> set[str]:
    body = function.body if isinstance(function.body, list) else []
    nodes = [node for statement in body for node in run_at_once(statement)]
    names = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    names.update(*map(names_bound, body))
    names.difference_update(*(node.names for node in nodes if isinstance(node, ast.Global)))
    return names - {found.name for node in nodes for found in imports_in(node)}


def free_chains(node: ast.AST, hidden: set[str]) -> Iterator[Chain]:
    if isinstance(node, ast.arg) and node.annotation and (chain := chain_of(node.annotation)):
        yield (*chain, AS_A_TYPE)
        return
    if isinstance(node, ast.Subscript) and (chain := chain_of(node.value)):
        if chain[0] not in hidden:
            yield (*chain, INDEXED)
        yield from free_chains(node.slice, hidden)
        return
    if chain := chain_of(node):
        is_read = len(chain) > 1 or isinstance(getattr(node, "ctx", None), ast.Load)
        if is_read and chain[0] not in hidden:
            yield chain
        return
    inner, body = hidden, list[Any]()
    if isinstance(node, FUNCTIONS):
        inner = hidden | locals_of(node)
        body = node.body if isinstance(node.body, list) else [node.body]
    elif isinstance(node, COMPREHENSIONS):
        yield from free_chains(node.generators[0].iter, hidden)
        hidden = hidden.union(*(names_bound(loop.target) for loop in node.generators))
    elif isinstance(node, ast.Global):
        yield from ((name,) for name in node.names)
    for child in ast.iter_child_nodes(node):
        yield from free_chains(child, inner if child in body else hidden)


def chain_of(node: ast.AST) -> Chain:
    if isinstance(node, ast.Attribute):
        return (start := chain_of(node.value)) and (*start, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()


def root_of(node: Any) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")
