"""Moved to study.claims.winners."""

from study.claims.winners import by_grid_cell, winners

__all__ = ["by_grid_cell", "winners"]
