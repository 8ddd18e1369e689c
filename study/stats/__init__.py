"""Means and intervals over seeds, shared by the launcher and the analysis."""
