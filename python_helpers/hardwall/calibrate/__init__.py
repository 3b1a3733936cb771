"""Sets limits from real runs."""
