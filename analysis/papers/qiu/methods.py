"""What figures call a method."""

from analysis.results import Levels, Results


def method_name(levels: Levels) -> str:
    if levels["method"] == "reference":
        return "AlexNet, the reference"
    return f"{levels['method']} on {levels['base']}" if "base" in levels else str(levels["method"])


def about_heads(results: Results) -> str:
    linear = results.cells({"method": ["STAR", "STAR identi-heads"]})
    return "STAR and identi-heads are our reconstruction with linear heads." if linear else ""
