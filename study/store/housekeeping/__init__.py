"""Exporting, merging, renaming and deleting studies. Each can be interrupted and run again."""
