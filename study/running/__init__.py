"""Carrying a plan out: the queue in the launcher, and the job in a worker. No Ray here."""
