"""The field's tests of shape bias, as evaluations of any model."""
