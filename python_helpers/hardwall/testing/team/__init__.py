"""A user's own workflows under test."""
