"""Models: each is a config that builds a network."""
