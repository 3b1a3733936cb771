"""The rules of the Delegation Guard's ledger that Python needs too."""
