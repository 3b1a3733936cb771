"""Records the executions that `hardwall trace` is tested on: `python -m tests.support.runs`."""
