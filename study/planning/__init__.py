"""From a space file and the flags to the trials that are left to run."""
