"""Builds nodes and workflows."""
