"""Named measurements of a network."""
