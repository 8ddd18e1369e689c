"""A pattern such as `{split}/*/{label}/*`, by which the user says what pictures' paths mean."""

import re
from collections.abc import Sequence
from pathlib import Path

from study import Mistake
from study.spec.errors import require
from study.store.text import tidy
from trainables.data.own.contents import Contents, Picture
from trainables.data.own.splits import left_out, one_name_a_split, split_in

PIECES = {"{label}": "(?P<label>[^/]+)", "{split}": "(?P<split>[^/]+)", "*": "[^/]*"}


def check(layout: object) -> None:
    fields = sorted(re.findall(r"\{.*?\}", layout)) if isinstance(layout, str) else None
    fits = fields in ([], ["{label}"], ["{label}", "{split}"])
    expected = (
        'a path with * for any name, one {label} and perhaps a {split}, such as "*/{label}/*"'
    )
    require(fits, "layout", expected, layout)


def matching(top: Path, pictures: Sequence[Path], layout: str) -> dict[Path, dict[str, str]]:
    """Each picture that fits, with its fields. A last `/*` takes any depth."""
    start = tidy(layout).removesuffix("/*")
    pieces = re.split(r"(\{\w+\}|\*)", start)
    rest = "/.+" if start != tidy(layout) else ""
    pattern = re.compile("".join(PIECES.get(piece) or re.escape(piece) for piece in pieces) + rest)
    fitting = {}
    for path in pictures:
        name = tidy(path.relative_to(top).as_posix())
        if found := pattern.fullmatch(name.removesuffix(path.suffix)) or pattern.fullmatch(name):
            fitting[path] = found.groupdict()
    if pictures and not fitting:
        example = pictures[0].relative_to(top).as_posix()
        raise Mistake(f"No picture in {top} fits layout={layout!r}. One of them is {example}.")
    return fitting


def read_layout(top: Path, pictures: Sequence[Path], layout: str) -> Contents:
    fields = matching(top, pictures, layout)
    names = {own["split"] for own in fields.values() if "split" in own}
    splits = one_name_a_split(names, str(top)) if names else {"": "train"}
    if not splits:
        raise Mistake(f"In layout={layout!r}, {{split}} is {min(names)!r}, which names no split.")
    found = [
        Picture(path.relative_to(top).as_posix(), split, tidy(own["label"]), path)
        for path, own in fields.items()
        if (split := splits.get(own.get("split", "")))
    ]
    return Contents(found, {one.split for one in found}, notes=left_out(sorted(names - {*splits})))


def suggested(folders: Sequence[str], level: int) -> str:
    """The option that makes a class of the folder at `level`, among those above some picture."""
    splits = [place for place, name in enumerate(folders) if place != level and split_in(name)]
    fields = {level: "{label}"} | dict.fromkeys(splits[:1], "{split}")
    return f'layout="{"/".join(fields.get(place, "*") for place in range(max(fields) + 1))}/*"'
