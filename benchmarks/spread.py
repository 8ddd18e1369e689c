"""How every benchmark states a repeated measurement."""

import statistics


def spread(values: list[float], digits: int = 1) -> str:
    """The median, then the least and the greatest."""
    middle, least, greatest = statistics.median(values), min(values), max(values)
    return f"{middle:,.{digits}f} ({least:,.{digits}f} to {greatest:,.{digits}f})"


def ratios(numerators: list[float], denominators: list[float]) -> str:
    """Within each round, so that a slow spell of the machine cancels."""
    return spread([top / bottom for top, bottom in zip(numerators, denominators, strict=True)], 2)
