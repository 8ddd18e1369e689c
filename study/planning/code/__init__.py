"""The user's code: frozen for the workers, and hashed as far as a trial could reach."""
