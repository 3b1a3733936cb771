"""Edits that lint can make."""
