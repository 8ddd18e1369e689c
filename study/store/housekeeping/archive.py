"""An export: a zip file of a small results folder, with a list of its members' checksums."""

import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from study.spec.errors import Mistake
from study.spec.space import SCALES
from study.store.files import Files, Item, Result
from study.store.housekeeping.bundle import ID, SUFFIX
from study.store.layout import FORMAT_FILE, OWNERS, STUDIES, TRIALS, reason, require_known_format
from study.store.manifest import MANIFEST
from study.store.records import RECORD, WEIGHTS, checksum
from study.store.searches import SEARCHES

CHECKSUMS = "checksums.json"
# An export unpacks to some ten times its size. A zip file can be made to give a thousand.
MOST_EXPANSION = 100
SPARE_BYTES = 32 * 2**20
MEMBER = re.compile(
    rf"{re.escape(FORMAT_FILE)}|{OWNERS}/\w+\.json"
    rf"|{STUDIES}/[^./\\][^/\\]*/(?:{'|'.join(SCALES)})/(?:{MANIFEST}|{SEARCHES})"
    rf"|{TRIALS}/{ID}(?:/{ID})?/\d{{4,}}-[0-9a-f]{{6}}\.(?:{RECORD}|{SUFFIX})"
)


def write_archive(target: Path, members: Iterable[tuple[str, bytes]]) -> None:
    """It appears whole or not at all, and replaces no file but an earlier export."""
    checksums = {}
    try:
        if target.exists() and not _is_export(target):
            raise Mistake(f"{target} exists, and is no export. Choose another name with --to.")
        with Files(target.parent).writing(target.name) as file, zipfile.ZipFile(file, "w") as out:
            for name, content in members:
                # Weights hardly shrink, and would take most of the time.
                is_stored = name.endswith(f".{WEIGHTS}")
                out.writestr(
                    name, content, zipfile.ZIP_STORED if is_stored else zipfile.ZIP_DEFLATED
                )
                checksums[name] = checksum(content)
            out.writestr(CHECKSUMS, json.dumps(checksums, indent=1), zipfile.ZIP_DEFLATED)
    except OSError as error:
        raise Mistake(f"Cannot export to {target}: {reason(error)}.") from None


def _is_export(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, CHECKSUMS).exists()


class Archive(Files):
    """An export, checked whole and then read as a results folder. Nothing is unpacked by name."""

    def __init__(self, path: Path) -> None:
        self.folder, self.location = None, str(path)
        try:
            self._zip = zipfile.ZipFile(path)
            names = Counter(info.filename for info in self._zip.infolist() if not info.is_dir())
            if not names.pop(CHECKSUMS, None):
                raise Mistake(
                    f"{path} was not made by study.export. If it holds a results folder, "
                    "unpack it and merge that."
                )
            self._require_usual_size(path.stat().st_size)
            self._check(names, json.loads(self._unpacked(CHECKSUMS)))
        except Mistake:
            raise
        except Exception as error:  # Damaged headers raise errors of many types.
            raise Mistake(f"{path} is damaged, or is no zip file: {error}.") from None
        self._sizes = {name: self._zip.getinfo(name).file_size for name in names}
        require_known_format(self)
        if foreign := [name for name in names if not MEMBER.fullmatch(name)]:
            raise Mistake(f"{path} holds {foreign[0]!r}, which is no part of an export.")

    def read(self, path: str) -> bytes:
        if path not in self._sizes:
            raise FileNotFoundError(path)
        return self._unpacked(path)

    def sizes(self, folder: str) -> dict[str, int]:
        return {path: size for path, size in self._sizes.items() if path.startswith(f"{folder}/")}

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(map(function, items))

    def _require_usual_size(self, packed: int) -> None:
        declared = sum(info.file_size for info in self._zip.infolist())
        if declared > MOST_EXPANSION * packed + SPARE_BYTES:
            raise Mistake(
                f"{self.location} has {packed:,} bytes, and would unpack to {declared:,}, far more "
                "than an export does. If you trust it, unpack it and merge that folder."
            )

    def _unpacked(self, name: str) -> bytes:
        """No further than its declared size. Only for an export's methods can Python stop there."""
        info = self._zip.getinfo(name)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Mistake(f"{self.location} was packed anew. Unpack it and merge that folder.")
        with self._zip.open(info) as member:
            return member.read(info.file_size)

    def _check(self, names: Counter[str], checksums: dict[str, str]) -> None:
        for name in {**checksums, **names}:
            if name not in checksums or names[name] > 1:
                raise Mistake(f"{self.location} holds {name!r}, which is no part of the export.")
            if not names[name] or checksum(self._unpacked(name)) != checksums[name]:
                raise Mistake(f"{name!r} in {self.location} is damaged or missing.")
