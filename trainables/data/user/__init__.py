"""The user's pictures: `layout` settles how they lie, a reader lists them, `decoding` follows."""
