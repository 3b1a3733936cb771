"""Builds the guard for n8n Cloud out of built-in nodes and pasted Python."""
