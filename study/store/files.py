"""Whole-file reads and writes on a local folder or any pyarrow file system."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import pyarrow as pa
from pyarrow import fs
from pydantic import TypeAdapter, ValidationError

from study.spec.errors import Mistake
from study.spec.paths import expanded

Item = TypeVar("Item")
Result = TypeVar("Result")
PARALLEL_REQUESTS = 32
ABSENT = (FileNotFoundError, NotADirectoryError)


class Files:
    """The files below one location, by relative path. A file appears whole or not at all."""

    def __init__(self, location: str | Path) -> None:
        text = str(location)
        if "://" in text:
            # Unless told otherwise, the AWS library asks a cloud metadata address for credentials.
            os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
            try:
                self._fs, root = fs.FileSystem.from_uri(text)
            except (pa.ArrowException, OSError) as error:
                raise Mistake(f"Cannot open the results at {text}: {error}") from None
        else:
            self._fs, root = fs.LocalFileSystem(), str(expanded(text).absolute())
        self._root = root.rstrip("/")
        self.folder = Path(root) if isinstance(self._fs, fs.LocalFileSystem) else None
        self.location = str(self.folder or text)

    def read(self, path: str) -> bytes:
        if self.folder:
            with open(f"{self._root}/{path}", "rb", buffering=0) as local:  # noqa: PTH123
                return local.readall()
        with self._fs.open_input_file(f"{self._root}/{path}") as file:
            return file.read()

    def parsed(self, path: str, form: TypeAdapter[Item]) -> Item | None:
        """A JSON file's content, or None if it is absent or damaged."""
        try:
            return form.validate_json(self.read(path))
        except (*ABSENT, ValidationError):
            return None

    def write(self, path: str, content: bytes) -> None:
        with self.writing(path) as file:
            file.write(content)

    @contextmanager
    def writing(self, path: str) -> Iterator[BinaryIO]:
        """A file to write. On object storage, an exception leaves what was written as the file."""
        if self.folder is None:
            with self._fs.open_output_stream(f"{self._root}/{path}", compression=None) as file:
                yield file
            return
        target = self.folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f"{target.name}.{secrets.token_hex(4)}.partial")
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def exists(self, path: str) -> bool:
        return self._fs.get_file_info(f"{self._root}/{path}").type != fs.FileType.NotFound

    def paths(self, folder: str) -> list[str]:
        """The paths below a folder. On a disk, asking for sizes too takes three times as long."""
        if self.folder is None:
            return list(self.sizes(folder))
        found: list[str] = []
        pending = [folder]
        for within in pending:
            with suppress(*ABSENT), os.scandir(f"{self._root}/{within}") as entries:
                for entry in entries:
                    (pending if entry.is_dir() else found).append(f"{within}/{entry.name}")
        return found

    def sizes(self, folder: str) -> dict[str, int]:
        """The size of every file at any depth below a folder, by path."""
        return {path: size for path, (size, _) in self.stamps(folder).items()}

    def stamps(self, folder: str) -> dict[str, tuple[int, int | None]]:
        """With the time of its last change."""
        selector = fs.FileSelector(f"{self._root}/{folder}", allow_not_found=True, recursive=True)
        start = len(self._root) + 1
        return {
            info.path[start:]: (info.size, info.mtime_ns)
            for info in self._fs.get_file_info(selector)
            if info.is_file
        }

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._fs.delete_file(f"{self._root}/{path}")

    def delete_folder(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            self._fs.delete_dir(f"{self._root}/{folder}")

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Apply a function that reads or writes files: in parallel where each is a request."""
        if self.folder:
            return list(map(function, items))
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            return list(pool.map(function, items))
