"""The Delegation Guard's rules for specialists, for the guard workflow and for programs."""
