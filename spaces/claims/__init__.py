"""The papers' claims, each a rule that was fixed before its runs."""
