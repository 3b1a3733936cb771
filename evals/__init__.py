"""Runs the two starter teams with a real model: `make eval`. It is no part of CI."""
