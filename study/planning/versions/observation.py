"""What one call has read, as the inputs of its version."""

import json
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from itertools import islice
from pathlib import Path

from study.planning.code.snapshot import Snapshot
from study.planning.code.statements import AS_SCRIPT
from study.planning.versions.digests import ABSENT, cache_folder, digest_of, files_in
from study.planning.versions.noting import hand_on, of_imports
from study.planning.versions.observer import sitecustomize as hook
from study.planning.versions.observer.sitecustomize import CODE, LISTING, WRITTEN, Read, stamp_of
from study.planning.versions.planned import Code
from study.planning.versions.project import CHANGED, Project
from study.planning.versions.scripts import run_inputs, shell_variables, unobserved_inputs
from study.store.records import Inputs

MOST_SINGLE_FILES = 100
"""If more are read in a folder, and they are a fair share of it, the folder counts as a whole."""
MOST_FILES_PER_READ = 20
SETTINGS = (".yaml", ".yml", ".json", ".toml", ".ini", ".cfg", ".gin", ".sh")


class Observation:
    def __init__(self, snapshot: Snapshot, project: Project, code: Code, settings: str) -> None:
        """`settings` is any text that might name a definition in a script."""
        self.keeps = False
        """By --keep-results, so that a checkpoint resumes whatever has changed."""
        self._resumed: Inputs = {}
        self._snapshot, self._project, self._code = snapshot, project, code
        self._observer, self._began = hook.Observer(os.devnull, [], snapshot.home), 2**63
        self._known: tuple[int, Inputs] = (-1, {})
        self._settings, self._folders = settings, dict[str, str]()
        self._unseen: dict[frozenset[str], Inputs] = {}
        # Taken before the call, since an edit may come during it.
        self._named = {path: self._digest(path) for path in code.named if not path.endswith(".py")}
        self._scripts = {path: project.source(path) for path in code.scripts(project)}

    @contextmanager
    def watching(self, task: str) -> Iterator[None]:
        """The environment and the current folder come back after."""
        environment, project = dict(os.environ), self._project
        with tempfile.NamedTemporaryFile(prefix="study-reads-") as log, chdir("."):
            # By the clock that stamps files, which is coarser than Python's.
            self._began = os.fstat(log.fileno()).st_ctime_ns
            used = [*map(os.path.realpath, self._code.named)] if self._code.is_program else None
            writes = hook.Writes(task, str(cache_folder() / "writers"), used)
            self._observer = hook.Observer(log.name, [*project.left_out], project.home, writes)
            modules = filter(None, [str(hook.HERE), os.environ.get("PYTHONPATH")])
            os.environ["PYTHONPATH"] = os.pathsep.join(modules)
            os.environ[hook.VARIABLE] = json.dumps(self._observer.settings)
            try:
                with self._observer:
                    yield
            finally:
                for name in os.environ.keys() - environment.keys():
                    del os.environ[name]
                os.environ.update(environment)

    def so_far(self) -> Inputs:
        self._observer.catch_up()
        if self._known[0] != (size := len(self._observer.reads)):
            self._known = size, self._inputs(self._reads(), is_over=False)
        return self._known[1] | self._resumed

    def resumes(self, inputs: Inputs) -> bool:
        planned = self._code.inputs
        read = {key: digest for key, digest in inputs.items() if key not in planned}
        if self._project.changed(read) and not self.keeps:
            return False
        self._resumed = {key: self._project.digest(key) for key in read}
        return True

    def finish(self) -> Inputs:
        reads = self._reads()
        # A module that is loaded by its path may stay loaded.
        hand_on(of_imports(r for r in reads if r[:2] in self._observer.reads), self._snapshot)
        return dict(sorted((self._inputs(reads, is_over=True) | self._resumed).items()))

    def _reads(self) -> list[Read]:
        """Those handed on to it, then its own, without what it has written."""
        every = [*self._code.kept_reads(self._snapshot), *self._observer.lasting()]
        self._written = self._snapshot.written | {
            read.path
            for read in every
            if read.kind == WRITTEN or (read.is_writable and not self._observer.is_as_read(read))
        }
        self._written_in = {folder for path in self._written for folder in _folders_of(path)}
        reads = []
        for read in (read for read in every if read.kind != WRITTEN):
            if self._code.is_program and read.is_relative:
                read = read._replace(is_relative=False)  # The launch's folder is nothing to it.
            if read.kind != CODE and self._was_written(read.path):
                # A temporary folder may hold links to the user's files.
                read = read._replace(path=os.path.realpath(read.path), is_relative=False)
            if not self._is_output(read):
                reads.append(read)
        return reads

    def _is_output(self, read: Read) -> bool:
        if self._was_written(read.path) or read.path.startswith(self._project.left_out):
            return read.content is None or read.content.encode("latin-1") not in self._copies
        return read.path in self._written_in or self._is_new_and_binary(read.path, read.stamp)

    def _was_written(self, path: str) -> bool:
        return bool(self._written) and not self._written.isdisjoint([path, *_folders_of(path)])

    def _is_new_and_binary(self, path: str, stamp: list[int] | None) -> bool:
        """As what compiled code writes, with no event. What a person saves meanwhile is text."""
        if stamp is None or stamp[-1] < self._began:
            return False
        with suppress(OSError), Path(path).open("rb") as file:
            return b"\0" in file.read(4096)
        return True

    @property
    def _copies(self) -> dict[bytes, str]:
        """A program's folder has copies of scripts, which are told by their text."""
        return {source: path for path, source in self._scripts.items() if source}

    def _inputs(self, reads: list[Read], *, is_over: bool) -> Inputs:
        project, code = self._project, self._code
        inputs = code.inputs | self._of_code(reads)
        if code.is_program:
            inputs |= shell_variables(project, self._settings, code.named)
        for given, digest in self._named.items():
            if code.is_program or not self._is_named_output(project.absolute(given), digest):
                inputs[project.key(given)] = self._folders[project.absolute(given)] = digest
        singles, folders = self._by_folder([read for read in reads if read.kind != CODE])
        for read in singles:
            if read.kind == hook.ENVIRON:
                inputs[project.key_of(read)] = project.digest(project.key_of(read))
                continue
            if read.kind == LISTING and (suffixes := self._suffixes_written(read.path)):
                key = " ".join([project.key_of(read), *suffixes])
                inputs[key] = hook.listing(read.path, project.left_out, suffixes)
                continue
            digest = read.content or (self._digest(read.path) if read.stamp else ABSENT)
            is_sure = read.content or not read.stamp or self._observer.is_as_read(read)
            inputs[project.key_of(read)] = digest if is_sure else CHANGED
        for folder, within in folders.items():
            if folder not in self._folders:
                self._folders[folder] = self._digest(folder)
            is_sure = not is_over or all(map(self._observer.is_as_read, within))
            key = project.key_of(Read(hook.FILE, folder, within[0].is_relative))
            inputs[key] = self._folders[folder] if is_sure else CHANGED
        return inputs

    def _of_code(self, reads: list[Read]) -> Inputs:
        project, code, copies = self._project, self._code, self._copies
        run, mains = {}, []
        for read in (read for read in reads if read.kind == CODE):
            path, source = read.path, (read.content or "").encode("latin-1")
            if read.content is None:
                source = project.source(path)
            elif path.startswith(project.left_out) or self._was_written(path):
                path = copies[source]
            is_main = read.is_main and not read.sites
            if code.is_program or is_main or path not in code.lines:
                run[path] = source
                mains += [path] if is_main else []
        settings = [project.source(path) for path in code.named if path.endswith(SETTINGS)]
        settings += [project.source(r.path) for r in reads[:1000] if r.path.endswith(SETTINGS)]
        text = " ".join([self._settings, *(file[: 10**6].decode("latin-1") for file in settings)])
        inputs = {}
        if run:
            inputs = run_inputs(project, run, mains, set(re.findall(r"\w[\w.:]*", text)))
        # A wrapper that sets PYTHONPATH itself shuts the hook out.
        if unseen := frozenset(p for p in code.named if p.endswith(".py") and p not in run):
            if unseen not in self._unseen:
                names = {(path, AS_SCRIPT) for path in unseen}
                self._unseen[unseen] = unobserved_inputs(project, names, (), self._scripts)
            inputs = self._unseen[unseen] | inputs
        return inputs

    def _suffixes_written(self, pattern: str) -> list[str]:
        is_touched = pattern.partition("*")[0].rpartition("/")[0] in self._written_in
        written = self._written.intersection(hook.matches(pattern, ()) if is_touched else ())
        return sorted({Path(path).suffix for path in written})

    def _is_named_output(self, path: str, before: str) -> bool:
        if self._was_written(path) or path in self._written_in:
            return True
        if Path(path).is_dir():
            # Another trial of the launch may have written there.
            stamps = filter(None, map(stamp_of, [path, *files_in(path, ())]))
            return any(stamp[-1] > self._snapshot.taken for stamp in stamps)
        is_new = before == ABSENT and Path(path).exists()
        return is_new or self._is_new_and_binary(path, stamp_of(path))

    def _by_folder(self, reads: list[Read]) -> tuple[list[Read], dict[str, list[Read]]]:
        """Those that count by themselves, and those that count by their folder."""
        pending: dict[str, list[Read]] = defaultdict(list)
        for read in reads:
            pending[read.path.partition("*")[0].rpartition("/")[0]].append(read)
        folders, project = {}, self._project
        too_wide = {*self._written_in, project.home, project.cwd, *_folders_of(project.home)}
        for depth in range(max((folder.count("/") for folder in pending), default=0), 0, -1):
            for folder in [folder for folder in pending if folder.count("/") == depth]:
                within = pending.pop(folder)
                most = MOST_FILES_PER_READ * len(within)
                is_many = len(within) > MOST_SINGLE_FILES and folder not in too_wide
                if is_many and not any(islice(files_in(folder, ()), most, None)):
                    folders[folder] = within
                    # A folder's digest leaves out its hidden files.
                    pending[""] += [read for read in within if "/." in read.path[len(folder) :]]
                else:
                    pending[folder.rpartition("/")[0]] += within
        return pending[""], folders

    def _digest(self, path: str) -> str:
        return digest_of(self._project.absolute(path), self._project.left_out)


def _folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
