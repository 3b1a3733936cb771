"""Puts a team's specialists behind the guard workflow, which needs no community node."""
