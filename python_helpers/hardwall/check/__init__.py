"""Judges files of replies, for `hardwall check`."""
