"""The results folder: per-trial records, running trials, manifests and study tables."""
