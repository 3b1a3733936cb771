"""Reads and edits workflows."""
