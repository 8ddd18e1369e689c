"""What stored results show. Nothing here needs Ray, torch or a space file."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.comparing import compare
    from analysis.findings import factor_effects, figures, tables, verdicts
    from analysis.loading import load, load_attachments
    from study.stats.summary import summarise

__all__ = [
    "compare",
    "factor_effects",
    "figures",
    "load",
    "load_attachments",
    "summarise",
    "tables",
    "verdicts",
]

_HOMES = {
    "compare": "analysis.comparing",
    **dict.fromkeys(["factor_effects", "figures", "tables", "verdicts"], "analysis.findings"),
    **dict.fromkeys(["load", "load_attachments"], "analysis.loading"),
    "summarise": "study.stats.summary",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that a command's --help need not wait for Polars."""
    if name not in _HOMES:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
