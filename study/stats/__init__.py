"""Intervals, contrasts and verdicts, shared by the launcher and the analysis."""
