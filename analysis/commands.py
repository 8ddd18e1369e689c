"""The launches that a report suggests."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from analysis.papers import SPACES
from study.cli.command import command_line
from study.spec.claims import LOOKS
from study.store.manifest import IN_MEMORY, Manifest


@dataclass(frozen=True)
class Commands:
    results: str
    """The folder, as the user named it."""
    typed: Callable[[Manifest], dict[str, str]] = lambda study: {}
    """For a terminal, the paths in place of the words that hide them."""

    def launch(self, study: str, scale: str) -> str:
        """Of a study that has never been launched."""
        flags = [] if scale == "demo" else ["--scale", scale]
        return command_line("study.launch", _file(study), *flags, results=self.results)

    def again(self, last: Manifest) -> str:
        if last.sequential:
            return self.until_decided([last], last.sequential.cap)
        return self._like([last], *([] if last.search else ["--seeds", str(last.seeds)]))

    def until_decided(self, studies: list[Manifest], cap: int = LOOKS[-1]) -> str:
        capped = ["--max-seeds", str(cap)] if cap < LOOKS[-1] else []
        return self._like([*{m.study: m for m in studies}.values()], "--until-decided", *capped)

    def with_flag(self, last: Manifest, flag: str, *value: str) -> str:
        if last.space == IN_MEMORY:
            keyword = f"{flag[2:].replace('-', '_')}={value[0] if value else True!r}"
            return f"study.run(space, name={last.study!r}, {keyword})"
        return self._like([last], flag, *value)

    def _like(self, studies: list[Manifest], *more: str) -> str:
        """With the flags that the first was launched with."""
        last = studies[0]
        if last.space == IN_MEMORY:
            until_decided = ", until_decided=True" if "--until-decided" in more else ""
            return f"study.run(space, name={last.study!r}{until_decided})"
        stand_ins = dict.fromkeys(name for study in studies for name in study.stand_ins)
        flags = [] if last.scale == "demo" else ["--scale", last.scale]
        flags += [] if last.study == last.space else ["--name", last.study]
        flags += ["--data", last.launched_with_data] if last.launched_with_data else []
        flags += [word for name in stand_ins for word in ("--stand-in", name)]
        settings = last.overrides | last.launched_with_set
        flags += [w for name, to in settings.items() for w in ("--set", f"{name}={to}")]
        flags += ["--budget", str(last.search.budget)] if last.search else []
        typed, files = self.typed(last), map(self._space, studies)
        flags = [typed.get(flag, flag) for flag in flags]
        return command_line("study.launch", *files, *flags, *more, results=self.results)

    def _space(self, study: Manifest) -> str:
        file = study.launched_as or _file(study.space)
        typed = self.typed(study).get(file)
        return typed if typed and not Path(file).exists() else file


def _file(space: str) -> str:
    return space if (SPACES / f"{space}.py").is_file() else f"{space}.py"
