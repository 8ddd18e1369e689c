"""What figures call a method."""

from analysis.results import Levels


def method_name(levels: Levels) -> str:
    if levels["method"] == "reference":
        return "AlexNet, the reference"
    return f"{levels['method']} on {levels['base']}" if "base" in levels else str(levels["method"])
