"""Labels that may be slips. `a` and `A` can be two classes, so the launch asks."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from study import Mistake
from study.spec.wording import some

SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/.]*[!?]|#(N/[ABD]|NV|Н/Д|#{2,})|Err:\d{3}")  # noqa: RUF001
"""As Excel and LibreOffice write one, in any language."""


def require_no_slips(what: str, values: Sequence[str], sure: set[str]) -> None:
    """Those that the data declares, or that have a folder each, are `sure`."""
    alike, every = defaultdict(list), set(values)
    for name in values:
        alike[_bare(name) or name].append(name)
    twins = [names for names in alike.values() if len(names) > 1 and {*names} - sure]
    if listed := some([" and ".join(map(repr, names)) for names in twins], 12, "; "):
        raise Mistake(
            f"some {what} differ only in letter case, spacing or marks: {listed}. If they mean "
            "the same, spell them alike. If not, give as_spelled=True."
        )
    words = {name: set(re.split(r"[\s,;|]+", name)) for name in sorted(every - sure)}
    if joined := [repr(name) for name, parts in words.items() if len(parts) > 1 and parts <= every]:
        raise Mistake(
            f"some pictures seem to have several {what}: {some(joined, 3)}. Give each picture one "
            "or none. If each of these is one, give as_spelled=True."
        )


def _bare(name: str) -> str:
    """Letters without accents, and numbers without leading zeros. -1.5 and 15 stay unlike."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name).casefold())
    unpadded = re.sub(r"(?<![\d.])0+(?=\d)", "", plain)
    return "".join(re.findall(r"^-(?=\d)|(?<=\d)\W(?=\d)|[^\W_]", unpadded))
