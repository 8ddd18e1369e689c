"""As much of a call's version as the plan can tell: its code, and the files that it names."""

import dis
import os
import pickle
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, is_dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from study.planning.code.bundled import is_bundled
from study.planning.code.objects import MAIN, module_of, reached_from, text_of
from study.planning.code.reach import Reach
from study.planning.code.snapshot import BUNDLED_TRAINABLES, Snapshot, is_local
from study.planning.code.syntax import AS_A_TYPE
from study.planning.programs import Program
from study.planning.versions.digests import files_in
from study.planning.versions.observer.sitecustomize import Read
from study.planning.versions.project import Project, keyed, memory_key, top_name
from study.planning.versions.scripts import with_what_they_call
from study.spec.contents import definitions_in, instances_in, values_in
from study.spec.errors import Mistake
from study.spec.plannable import Data
from study.spec.space import Stage
from study.store.records import BUNDLED, Inputs, version_of

# They open files in compiled code, which no hook sees.
UNSEEN_READERS = {"polars", "pyarrow", "duckdb", "cv2", "h5py", "safetensors"}


@dataclass(frozen=True, eq=False)
class Code:
    inputs: Inputs
    required: frozenset[str]
    """A stored result must have these. The rest could only be looked up, so more may be added."""
    lines: dict[str, list[range]]
    """Those that it could run, by the path of each file that it imports."""
    named: tuple[str, ...]
    """The files and folders that count even if no read of them is seen."""
    spelled: tuple[str, ...]
    """The files whose names are in the code."""
    modules: tuple[str, ...]
    """The user's, which a worker imports first, so that they have registered what they do."""
    main: bytes
    """What a script or a notebook defines, pickled by value."""
    words: frozenset[str]
    """Its variables, texts and libraries."""
    is_program: bool = False
    on_import: tuple[str, ...] = ()
    """Digests of the files that it read as it was imported."""

    @cached_property
    def version(self) -> str:
        """Of a call that reads nothing."""
        return version_of(self.inputs)

    @cached_property
    def hash(self) -> str:
        return version_of([self.inputs, self.on_import])

    def kept_reads(self, snapshot: Snapshot) -> list[Read]:
        """Those made earlier in this process by a line that this code could run."""

        def is_reached(path: str, line: int) -> bool:
            if path in self.lines:
                return any(line in lines for lines in self.lines[path])
            return path not in snapshot.sources  # As in a notebook, where there is no telling.

        reads = () if self.is_program else snapshot.reads.values()
        return [read for read in reads if any(is_reached(*site) for site in read.sites)]

    def scripts(self, project: Project) -> Iterator[str]:
        """The Python files that a program is given."""
        for path in self.named if self.is_program else ():
            inside = files_in(path, project.left_out) if Path(path).is_dir() else [path]
            yield from (file for file in inside if file.endswith(".py"))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "words": frozenset()}


class Codes:
    def __init__(
        self, snapshot: Snapshot, project: Project, set_by_space: Mapping[str, str]
    ) -> None:
        self._set_by_space = set_by_space
        self.watched: set[str] = set()
        """Keys whose change would redo something, those that are absent now included."""
        self._snapshot, self._project = snapshot, project
        self._found: dict[object, Code] = {}
        self._of_programs: dict[object, Code] = {}

    def of(self, called: Any, named: Iterable[str] = ()) -> Code:
        """Imports are followed within the snapshot. Libraries are recorded by version instead."""
        classes = frozenset(instances_in(called, type))
        if (roots := (frozenset(definitions_in(called)), classes)) not in self._found:
            code = self._code(*roots)
            keys = (self._project.key_of(r) for r in code.kept_reads(self._snapshot) if r.on_import)
            self._found[roots] = replace(code, on_import=tuple(map(self._project.digest, keys)))
        code = self._found[roots]
        # The project's own folder changes with every note. What a trial reads there is observed.
        home, absolute = self._project.home, self._project.absolute
        paths = [path for path in named if not Path(home).is_relative_to(absolute(path))]
        return replace(code, named=(*code.named, *paths)) if paths else code

    def of_program(self, program: Program, config: Any) -> Code:
        code, command = self.of(config), program.command
        if (asked := (program.inputs, code)) in self._of_programs:
            return self._of_programs[asked]
        named = tuple(with_what_they_call(map(str, program.inputs), str(program.home)))
        scripts = (self._project.source(path) for path in named if path.endswith(".py"))
        # They decide which files the program finds, and are no part of a trial's id.
        key = self._project.given("uses and writes", [sorted(command.uses), sorted(command.writes)])
        inputs = code.inputs | {key: self._project.digest(key)}
        self._of_programs[asked] = replace(
            code,
            inputs=inputs,
            required=code.required | {key},
            named=named,
            words=code.words | {"torch" for script in scripts if b"torch" in script},
            is_program=True,
        )
        return self._of_programs[asked]

    def _code(self, roots: frozenset[Any], classes: frozenset[type]) -> Code:
        """`classes` are the roots that the config holds as such, and not by an instance."""
        snapshot, project = self._snapshot, self._project
        reached = reached_from(roots, self._is_users)
        defined = [found for found in reached if not isinstance(found, ModuleType)]
        in_main = [definition for definition in defined if module_of(definition) == MAIN]
        modules = [found.__name__ for found in reached if isinstance(found, ModuleType)]
        modules += [name for definition in in_main for name in _imported_in(definition)]
        snapshot.follow([*modules, *map(module_of, defined)])
        project.follow(snapshot)

        reach = Reach({name: [path] for name, path in snapshot.paths.items()}, project.source)
        configs = (
            (snapshot.paths.get(d.__module__), top_name(d))
            for d in roots - classes
            if is_dataclass(d)
        )
        reach.configs = {(path, name) for path, name in configs if path and not is_bundled(path)}
        if snapshot.space_module:
            reach.load(snapshot.paths[snapshot.space_module])
        for definition in [*roots, *defined] if in_main else roots:
            self._want(reach, definition)
        live = " ".join(map(text_of, in_main))
        for path in filter(None, map(snapshot.paths.get, modules if in_main else ())):
            for name in reach.module(path).by_name.keys() & _words(live):
                reach.want(path, (name,))
        required = self._keys(reach.settle(lookups=False), in_main)
        for definition in defined:
            self._want(reach, definition)
        # Without a space file, the process's modules may be older than their files.
        keys = self._keys(reach.settle(lookups=True), in_main if snapshot.space_module else defined)
        self.watched |= keys

        users = {path: found for path, found in reach.statements.items() if not is_bundled(path)}
        statements = [statement for found in reach.statements.values() for statement in found]
        words = {part for s in statements for chain in s.chains for part in chain} | _words(live)
        words = words.union(reach.libraries, *(statement.texts for statement in statements))
        for name in sorted(words & self._set_by_space.keys()):
            value = self._set_by_space[name].replace(project.home, "")
            if not re.fullmatch(r"[-+.e\d]+|True|False|None", value):
                value = keyed(value, project.secret())
            keys.add(key := project.given(f"{name}, as space() sets it", value))
            required.add(key)
        inputs = {key: digest for key in sorted(keys) if (digest := project.digest(key))}
        imported = {path for path in reach.loaded if reach.statements.get(path)}
        spelled = tuple(self._spelled_out(users, in_main))
        return Code(
            inputs,
            frozenset(required & inputs.keys()),
            {path: [s.lines for s in reach.statements.get(path, ())] for path in reach.loaded},
            spelled if words & UNSEEN_READERS else (),
            spelled,
            tuple(
                m for m in sys.modules if snapshot.paths.get(m) in imported and self._is_users(m)
            ),
            _by_value(in_main),
            frozenset(words),
        )

    def _want(self, reach: Reach, definition: Any) -> None:
        code = definition.__code__ if isinstance(definition, FunctionType) else None
        for module in {module_of(definition), definition.__module__} & self._snapshot.paths.keys():
            reach.want(path := self._snapshot.paths[module], (top_name(definition), AS_A_TYPE))
            if (
                code
                and code.co_filename == path
                and (path, top_name(definition)) not in reach.configs
            ):
                reach.want_line(path, code.co_firstlineno)

    def _keys(self, reach: Reach, in_memory: list[Any]) -> set[str]:
        keys = {f"{self._project.key(path)}::{name}" for path, name in reach.names}
        keys.update(memory_key(found) for found in in_memory if top_name(found).isidentifier())
        keys.add(self._project.given("torch's settings", sorted(self._snapshot.settings.items())))
        return keys | {BUNDLED} if any(map(is_bundled, reach.loaded)) else keys

    def _spelled_out(self, statements: dict[str, Any], in_main: list[Any]) -> Iterator[str]:
        """The files that texts in the code name, from its own folder or from the current one."""
        texts = [
            (path, text) for path, found in statements.items() for s in found for text in s.texts
        ]
        for function in (found for found in in_main if isinstance(found, FunctionType)):
            values = [*function.__code__.co_consts]
            values += map(function.__globals__.get, function.__code__.co_names)
            texts += [("", str(value)) for value in values if isinstance(value, str | PurePath)]
        for path, text in sorted(set(texts)):
            names = [str(Path(path).parent / text), text]
            yield from filter(os.path.isfile, names if not text.endswith(".py") else ())

    def _is_users(self, module: str) -> bool:
        top = module.partition(".")[0]
        listed = top in self._snapshot.paths and top != BUNDLED_TRAINABLES
        return listed or top == MAIN or is_local(top)


def paths_in(config: Any) -> list[str]:
    """Those of a `Data` are left out, since its fingerprint is in the trial's id."""
    values = list(values_in(config, closed=(Data, Stage)))
    texts = (value for value in values if isinstance(value, str) and {*value} & {".", "/"})
    paths = (str(value) for value in values if isinstance(value, PurePath))
    return [*paths, *filter(os.path.exists, texts)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w/]+", text))


def _imported_in(definition: Any) -> list[str]:
    steps = dis.get_instructions(definition) if isinstance(definition, FunctionType) else ()
    return [step.argval for step in steps if step.opname == "IMPORT_NAME"]


def _by_value(definitions: list[Any]) -> bytes:
    scope = vars(sys.modules[MAIN])
    names = set(map(top_name, definitions)) & scope.keys()
    try:
        return cloudpickle.dumps({name: scope[name] for name in names}) if names else b""
    except (pickle.PicklingError, TypeError) as error:
        raise Mistake(f"The trainable uses a global that no worker can be sent: {error}") from None
