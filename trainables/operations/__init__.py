"""Image operations, which a part applies to its images."""
