"""Writes a trace."""
