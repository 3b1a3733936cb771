"""Finds, reads, streams and edits the files that users hand us."""
