"""Writes lint's findings."""
