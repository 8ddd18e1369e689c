"""A search's points: proposed by Optuna, recorded in the store, and judged by stored results."""
