"""Which cells and seeds are wanted, given the results so far."""
