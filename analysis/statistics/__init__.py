"""Intervals over seeds, factor effects and verdicts, as plain numbers."""
