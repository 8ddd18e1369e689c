"""What a report has written, so that it makes nothing twice and leaves nothing old."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from study.store.files import Files
from study.store.records import checksum

LEDGER = ".written.jsonl"
"""A line for each file, added as it is written, and one for each part that was finished."""


class Ledger:
    """A part is all the files whose names start with it, such as `a/demo/`."""

    def __init__(self, root: Path, kind: str = "file") -> None:
        """It writes files of this `kind`. No report removes one that is "lasting"."""
        self.root, self._kind, self._wanted = root, kind, set[str]()
        self._entries: dict[str, dict[str, list[Any]]] = {"file": {}, "lasting": {}, "part": {}}
        """For a file, its checksum and a digest of what it was drawn from."""
        self._files, self._parts = self._entries[kind], self._entries["part"]
        for line in (_read(root / LEDGER) or b"").splitlines():
            with suppress(ValueError, TypeError, KeyError):
                kind, name, mark, more = json.loads(line)
                self._entries[kind][str(name)] = [mark, more]

    def write(self, path: Path, content: str | bytes, source: str = "") -> None:
        content = content.encode(errors="replace") if isinstance(content, str) else content
        name, entry = self._name(path), [checksum(content), source]
        if (found := _read(path)) != content:
            if found is not None:
                self._set_aside(path, found)
            Files(path.parent).write(path.name, content)
        if self._files.get(name) != entry:
            self._note(self._kind, name, entry)
        self._wanted.add(name)

    def keeps(self, path: Path, source: str) -> bool:
        """Whether the file is there as it was drawn from this source. If so, it stays."""
        name = self._name(path)
        if kept := self._files.get(name, [])[1:] == [source] and self._is_intact(name):
            self._wanted.add(name)
        return kept

    def reuse(self, part: str, key: str) -> Any:
        """What `finish` was told, if that was under this key and the files are still those."""
        mark, summary = self._parts.get(part, ["", None])
        if mark != self._mark(part, key) or not all(map(self._is_intact, self._within(part))):
            return None
        self._wanted.update(self._within(part))
        return summary

    def finish(self, part: str, key: str, summary: Any) -> None:
        """Removes the part's files that are no longer wanted, unless someone has changed them."""
        folded = {name.casefold(): name for name in list(self._wanted)}
        for name in set(self._within(part)) - self._wanted:
            path = self.root / name
            # Where case is ignored, a wanted name may lead to the same file.
            twin = folded.get(name.casefold())
            is_ours = self._is_intact(name) and name not in self._entries["lasting"]
            is_ours &= path.resolve().is_relative_to(self.root.resolve())
            if is_ours and not (twin and path.samefile(self.root / twin)):
                path.unlink()
                with suppress(OSError):
                    for folder in Path(name).parents[:-1]:
                        (self.root / folder).rmdir()
            del self._files[name]
        self._note("part", part, [self._mark(part, key), summary])

    def compact(self) -> None:
        lines = [_line("file", *file) for file in sorted(self._files.items())]
        lasting = self._entries["lasting"].items()
        lines += [_line("lasting", *file) for file in lasting if (self.root / file[0]).exists()]
        lines += [_line("part", *part) for part in self._parts.items() if self._within(part[0])]
        Files(self.root).write(LEDGER, "".join(lines).encode())

    def strangers(self) -> Iterator[str]:
        """The folder's other files."""
        names = (self._name(path) for path in self.root.rglob("*") if not path.is_dir())
        return (name for name in names if name != LEDGER and name not in self._files)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def _within(self, part: str) -> list[str]:
        return sorted(name for name in list(self._files) if name.startswith(part))

    def _mark(self, part: str, key: str) -> str:
        """Of the files too, since a build that was cut short may have replaced some."""
        return digest(repr([key, [(name, self._files[name]) for name in self._within(part)]]))

    def _is_intact(self, name: str) -> bool:
        content = _read(self.root / name)
        return content is not None and checksum(content) == self._files[name][0]

    def _set_aside(self, path: Path, content: bytes) -> None:
        """Unless a report wrote it. The list is read afresh, since `--watch` may add to it."""
        if (mark := checksum(content)).encode() not in (_read(self.root / LEDGER) or b""):
            Files(path.parent).write(f"{path.stem}.yours-{mark[:6]}{path.suffix}", content)

    def _note(self, kind: str, name: str, entry: list[Any]) -> None:
        self._entries[kind][name] = entry
        with (self.root / LEDGER).open("a") as file:
            file.write(_line(kind, name, entry))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _line(kind: str, name: str, entry: list[Any]) -> str:
    return json.dumps([kind, name, *entry]) + "\n"


def _read(path: Path) -> bytes | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.read_bytes()
    return None
