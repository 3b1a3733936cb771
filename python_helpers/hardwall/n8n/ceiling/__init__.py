"""The most model calls that one message can cause."""
