"""Bytes as text, for the tables that users bring."""

import math

from study.spec.errors import Mistake

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""The first that fits is meant: text in another encoding is hardly ever valid UTF-8."""


def decode_text(content: bytes, where: object) -> str:
    """Without its byte order mark. `where` names the file in a message."""
    from charset_normalizer import from_bytes

    # No threshold and no ranking: both look for prose, which a list of file names is not.
    fitting = from_bytes(
        content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not fitting:
        raise Mistake(f"{where} is not text. Save it as UTF-8.")
    return str(min(fitting, key=lambda match: ENCODINGS.index(match.encoding)))
