"""What a space file writes. It needs nothing but the standard library until a trial runs."""
