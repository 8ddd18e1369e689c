"""Charts of what the tests of shape bias attach."""
