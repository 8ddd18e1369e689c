"""Training methods: what is done to a batch, and the loss on it."""
