"""Labels that lie in the pictures' paths: class folders, or a pattern as in `*/{label}/*`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from study import Mistake
from study.spec.errors import require
from study.store.text import tidy
from trainables.data.user.table import Picture, PictureTable, table_of_files

Fields = Mapping[Path, Mapping[str, str]]
"""For each picture, the names in its path that stand for its `label`, `split` and attributes."""


def read_paths(top: Path, fields: Fields, splits: Mapping[str, str | None]) -> PictureTable:
    """`splits` says what each name of a split means. The pictures of other names are left out."""
    pictures = {
        path: Picture(path.relative_to(top).as_posix(), tidy(names["label"]), split, path)
        for path, names in fields.items()
        if (split := splits.get(names.get("split", "")))
    }
    return table_of_files(pictures)


def check_pattern(layout: object) -> None:
    fields = re.findall(r"\{(.*?)\}", layout) if isinstance(layout, str) else [""]
    fits = len(fields) == len(set(filter(str.isidentifier, fields)))
    expected = 'a path with * for any name, and each {word} once, such as "*/{place}/{label}/*"'
    require(fits, "layout", expected, layout)
    require("label" in fields or "split" not in fields, "layout", "{label} with {split}", layout)


def matching(top: Path, pictures: Sequence[Path], layout: str) -> Fields:
    """Each picture that fits. A last `/*` takes any depth."""
    start = tidy(layout).removesuffix("/*")
    pieces = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(start)).replace(r"\*", "[^/]*")
    rest = "/.+" if start != tidy(layout) else ""
    pattern = re.compile(pieces + rest)
    fitting = {}
    for path in pictures:
        name = tidy(path.relative_to(top).as_posix())
        if found := pattern.fullmatch(name.removesuffix(path.suffix)) or pattern.fullmatch(name):
            fitting[path] = found.groupdict()
    if pictures and not fitting:
        example = pictures[0].relative_to(top).as_posix()
        raise Mistake(f"No picture in {top} fits layout={layout!r}. One of them is {example}.")
    return fitting
