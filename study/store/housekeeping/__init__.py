"""Exporting, merging, renaming and deleting studies. Each can be interrupted and run again.

Each returns what it has done, as sentences for its command to print.
"""
