"""Bundles `core` into one Code-node body, and models the sandbox that runs it."""
