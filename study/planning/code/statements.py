"""Which top-level statements of a space file some of its definitions depend on."""

import ast
import re
import sys
from collections.abc import Collection, Iterator

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
LOOKS_UP_ANY_NAME = re.compile(r"(?<![.\w])(globals\(|eval\(|exec\(|sys\.modules)|__subclasses__")


def is_space(tree: ast.Module) -> bool:
    return any("space" in names_bound(statement) for statement in tree.body)


def needed_for(wanted: Collection[str | int], tree: ast.Module) -> list[ast.stmt]:
    """For these names and lines. With neither, only what changes the modules that it imports."""
    statements = [own for own in tree.body if not _runs_as_script_only(own)]
    foreign = {name for own in statements if _imports_others(own) for name in names_bound(own)}
    bound = [names_bound(statement) for statement in statements]
    names = {name for name in wanted if isinstance(name, str)}
    lines = [line for line in wanted if isinstance(line, int)]
    always = [
        (bool(wanted) and not own) or _changes(foreign, statement) or _holds(lines, statement)
        for statement, own in zip(statements, bound, strict=True)
    ]
    while True:
        rows = zip(statements, bound, always, strict=True)
        kept = [statement for statement, own, anyway in rows if anyway or own & names]
        used = {node.id for own in kept for node in ast.walk(own) if isinstance(node, ast.Name)}
        if any(LOOKS_UP_ANY_NAME.search(ast.unparse(own)) for own in kept):
            used |= set().union(*bound) - {"space"}
        if used <= names:
            return kept
        names |= used


def names_bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names} - {"*"}
    nodes = (node for target in _targets(statement) for node in ast.walk(target))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def normal_text(statements: list[ast.stmt]) -> str:
    """Without comments, docstrings and layout."""
    tree = ast.Module(statements, [])
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return ast.unparse(tree)


def _targets(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.AnnAssign | ast.AugAssign):
        return [node.target]
    return node.targets if isinstance(node, ast.Assign) else []


def _runs_as_script_only(statement: ast.stmt) -> bool:
    guard = isinstance(statement, ast.If) and not statement.orelse and ast.unparse(statement.test)
    return guard == "__name__ == '__main__'"


def _imports_others(statement: ast.stmt) -> bool:
    """Modules whose state a trial could see."""
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    module = statement.module if isinstance(statement, ast.ImportFrom) else statement.names[0].name
    return (module or "").partition(".")[0] not in {*sys.stdlib_module_names, "study"}


def _changes(foreign: set[str], statement: ast.stmt) -> bool:
    """As `helper.RATE = 1`, `helper.configure()` and `@timm.models.register_model` do."""
    for node in _run_at_import(statement):
        acts = [target for target in _targets(node) if not isinstance(target, ast.Name | ast.Tuple)]
        if isinstance(node, ast.Expr):
            acts.append(node.value)
        elif isinstance(node, DEFINITIONS):
            acts += [own for own in node.decorator_list if "regist" in ast.unparse(own).lower()]
        if any(_root(act) in foreign for act in acts):
            return True
    return False


def _run_at_import(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in () if isinstance(node, DEFINITIONS) else ast.iter_child_nodes(node):
        yield from _run_at_import(child)


def _root(node: ast.AST) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", None)


def _holds(lines: list[int], statement: ast.stmt) -> bool:
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
    return any(first <= line <= (statement.end_lineno or first) for line in lines)
