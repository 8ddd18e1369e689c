"""What stored results show. Nothing here needs Ray, torch or a space file."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from study.stats.summary import summarise

if TYPE_CHECKING:
    from analysis.comparing import compare
    from analysis.findings import factor_effects, figures, load, load_attachments, tables, verdicts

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


def __getattr__(name: str) -> Any:
    """Imported on first use, so that a command's --help need not wait for Polars."""
    if name not in __all__:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    return getattr(
        import_module("analysis.comparing" if name == "compare" else "analysis.findings"), name
    )
