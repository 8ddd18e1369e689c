"""Charts that serve any study. Users' text is only ever a value in them, never a field name."""
