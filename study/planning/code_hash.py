"""A hash of the code behind a trial, blind to comments, layout and the space's own grid."""

import ast
import hashlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from study.planning.snapshot import Snapshot

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class CodeHasher:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._hashes: dict[frozenset[tuple[str, str]], str] = {}
        self._modules: dict[str, tuple[str, set[str]]] = {}

    def hash(self, definitions: Iterable[Any]) -> str:
        """Hash the modules that define these functions and classes, and all that they import.

        Imports are followed within the snapshot. Libraries are recorded by version instead.
        """
        roots = frozenset((item.__module__, item.__qualname__) for item in definitions)
        if roots not in self._hashes:
            self._hashes[roots] = short_hash("\0".join(sorted(self._texts(roots))))
        return self._hashes[roots]

    def _texts(self, roots: frozenset[tuple[str, str]]) -> Iterable[str]:
        space = self._snapshot.space_module
        pending = {module for module, _ in roots}
        seen = set(pending)
        while pending:
            module = pending.pop()
            if module == space:
                names = {name.partition(".")[0] for origin, name in roots if origin == space}
                text, imports = self._read(module, names)
            elif module in self._modules:
                text, imports = self._modules[module]
            else:
                text, imports = self._modules[module] = self._read(module, None)
            yield text
            pending |= imports - seen
            seen |= imports

    def _read(self, module: str, only: set[str] | None) -> tuple[str, set[str]]:
        if module not in self._snapshot.paths:
            path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
            return (
                _normal_text(ast.parse(path.read_bytes())) if path.suffix == ".py" else ""
            ), set()
        try:
            tree = ast.parse(self._snapshot.source_of(module))
        except (SyntaxError, ValueError):
            return "", set()  # Only a trial imports it, and that trial will fail with the line.
        if only is not None:
            tree.body = _needed_for(only, tree.body)
        imports = set(self._snapshot.imports_in(module, tree)) & self._snapshot.paths.keys()
        return _normal_text(tree), imports


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def _normal_text(tree: ast.Module) -> str:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return ast.unparse(tree)


def _needed_for(names: set[str], statements: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that these names depend on, and those that exist for their side effects."""
    bound = [_names_bound(statement) for statement in statements]
    while True:
        kept = [line for line, own in zip(statements, bound, strict=True) if not own or own & names]
        used = {node.id for line in kept for node in ast.walk(line) if isinstance(node, ast.Name)}
        if used <= names:
            return kept
        names = names | used


def _names_bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names} - {"*"}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        nodes = (node for target in targets for node in ast.walk(target))
        return {node.id for node in nodes if isinstance(node, ast.Name)}
    return set()
