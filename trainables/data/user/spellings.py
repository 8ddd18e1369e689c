"""Class names that are probably slips. They stay apart, since `a` and `A` can be two classes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from study.spec.wording import some

NAMED = 12


def doubtful_classes(classes: Sequence[str]) -> Iterator[str]:
    alike = defaultdict(list)
    for name in classes:
        alike[_bare(name) or name].append(repr(name))
    if twins := [" and ".join(names) for names in alike.values() if len(names) > 1]:
        yield (
            "Separate classes, though only their letter case, spacing or marks differ: "
            f"{some(twins, NAMED, '; ')}. If they are one, spell them alike."
        )
    every = set(classes)
    words = {name: set(re.split(r"[\s,;|]+", name)) for name in classes}
    if joined := [repr(name) for name, parts in words.items() if len(parts) > 1 and parts <= every]:
        yield f"Classes of their own, though they look like several labels: {some(joined, 3)}."


def _bare(name: str) -> str:
    """Letters without accents, and numbers without leading zeros. -1.5 and 15 stay unlike."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name).casefold())
    unpadded = re.sub(r"(?<![\d.])0+(?=\d)", "", plain)
    return "".join(re.findall(r"^-(?=\d)|(?<=\d)\W(?=\d)|[^\W_]", unpadded))
