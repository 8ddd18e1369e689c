"""Data sources, their cache, and the mixes that trials draw from them."""
