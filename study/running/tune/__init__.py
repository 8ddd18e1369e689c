"""Ray, kept in a process of its own so that its noise and its crashes never reach the launcher."""
