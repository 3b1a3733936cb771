"""The parts of the JSON Schema validator. `hardwall.core.validator` puts them together.

Each schema object compiles to a node, whose `check` is a closure that returns a tuple of faults,
empty on success. A fault gains its path on the way up and its words only when it is reported.
"""
