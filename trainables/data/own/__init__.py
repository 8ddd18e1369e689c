"""The user's own pictures: a reader for each form that they come in, and one decoder."""
