"""The inputs of code that the plan does not import: a script, or a file loaded by its path."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from study.planning.code.bundled import is_bundled
from study.planning.code.reach import Name, Reach
from study.planning.code.statements import AS_MODULE, AS_SCRIPT
from study.planning.versions.digests import ABSENT, files_in
from study.planning.versions.observer.sitecustomize import ENVIRON, SET_ANEW, Read
from study.planning.versions.project import Project, code_digest
from study.store.records import BUNDLED, Inputs

SHELL_SCRIPTS = (".sh", ".bash")
# A wrapper's other words may be its outputs.
CALLED_BY_A_WRAPPER = re.compile(r"[\w./-]+\.(?:sh|bash|py|r|jl|m|js|lua|ya?ml|toml|env)\b", re.I)


def run_inputs(
    project: Project, run: Mapping[str, bytes], mains: Collection[str], words: Iterable[str]
) -> Inputs:
    """`run` has each file's code as it was run. `words` might name a definition in them."""
    sources = {**project.sources, **run}
    reach = _reach(project, sources, run)
    for path in mains:
        reach.want(path, (AS_SCRIPT,))
    reach.settle(lookups=True)
    for path in run.keys() - reach.loaded:
        reach.want_everything(path)  # No import leads here, so any part may have been used.
    for path in run:
        reach.want(path, (AS_MODULE,))
    reach.want_mentioned(words)
    return _inputs(project, reach.settle(lookups=True), sources)


def unobserved_inputs(
    project: Project,
    names: Collection[Name],
    imported: Collection[str],
    sources: Mapping[str, bytes],
) -> Inputs:
    """Of these, and of all that they could import from any folder of the project."""
    files = [path for path in files_in(project.home, project.left_out) if path.endswith(".py")]
    reach = _reach(project, sources, {*files, *(path for path, _ in names)})
    for path, name in names:
        reach.want(path, (name,))
    while scripts := {(p, AS_MODULE) for p in reach.loaded if p not in imported} - reach.names:
        for path, name in scripts:
            reach.want(path, (name,))
        reach.settle(lookups=True)
    return _inputs(project, reach.settle(lookups=True), sources)


def with_what_they_call(paths: Iterable[str], home: str) -> Iterator[str]:
    """A shell tells of nothing that it reads, so the files that its scripts name count."""
    pending = list(dict.fromkeys(paths))
    for path in pending:
        yield path
        if path.endswith(SHELL_SCRIPTS) and Path(path).is_file():
            for word in CALLED_BY_A_WRAPPER.findall(Path(path).read_text(errors="replace")):
                starts = (home, Path(path).parent)
                named = {os.path.normpath(f"{start}/{word}") for start in starts} | {word}
                found = (p for p in named if Path(p).is_absolute() and Path(p).is_file())
                pending += sorted(set(found) - set(pending))


def shell_variables(project: Project, line: str, paths: Iterable[str]) -> Inputs:
    """Nor does it tell of variables, so those that the line and its scripts name count."""
    scripts = (project.source(p).decode("latin-1") for p in paths if p.endswith(SHELL_SCRIPTS))
    names = re.findall(r"\$\{*([A-Za-z_]\w*)", " ".join([line, *scripts]))
    keys = (project.key_of(Read(ENVIRON, name)) for name in names if not SET_ANEW.fullmatch(name))
    return {key: project.digest(key) for key in keys}


def _reach(project: Project, sources: Mapping[str, bytes], files: Iterable[str]) -> Reach:
    """Any of a file's folders may have been on `sys.path`."""
    paths: dict[str, list[str]] = defaultdict(list)
    for path in files:
        parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
        for start in range(1, len(parts)):
            paths[".".join(parts[start:])].append(path)
    for key, path in project.modules.items():
        paths.setdefault(
            key.removesuffix(".py").removesuffix("/__init__").replace("/", "."), [path]
        )
    return Reach(dict(paths), lambda path: sources.get(path) or project.source(path))


def _inputs(project: Project, reach: Reach, sources: Mapping[str, bytes]) -> Inputs:
    inputs = {BUNDLED: project.digest(BUNDLED)} if any(map(is_bundled, reach.loaded)) else {}
    for path, name in reach.names:
        digest = code_digest(path, name, sources.get(path) or project.source(path))
        if digest or (name in (AS_MODULE, AS_SCRIPT) and not is_bundled(path)):
            inputs[f"{project.key(path)}::{name}"] = digest
    # A new definition would hide a name that has come through `import *`.
    for path in (p for p in reach.loaded if "*" in reach.module(p).by_name and not is_bundled(p)):
        used = {chain[0] for statement in reach.statements[path] for chain in statement.chains}
        for name in used - reach.module(path).by_name.keys():
            inputs[f"{project.key(path)}::{name}"] = ABSENT
    return inputs
