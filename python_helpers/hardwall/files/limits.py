"""How large a workflow or an execution may be. Parsed, each takes several times its size."""

from typing import NamedTuple

LEVELS = 900
"""Nesting that is always read. Where a parser gives up beyond it depends on the Python."""
WRAPPED_TOOLS = 50_000
"""Tools behind guards and approvals, counted for each agent, since each pair is checked."""


class Limit(NamedTuple):
    megabytes: int
    noun: str
    advice: str

    @property
    def bytes(self) -> int:
        return self.megabytes << 20

    def refusal(self, subject: str) -> str:
        return f"{subject} is over {self.megabytes} MB, the limit for {self.noun} ({self.advice})"


# Unless it is set otherwise, n8n takes no request, and so no workflow, of over 16 MB.
WORKFLOW = Limit(50, "one workflow", "unpin its data, and download it again")
EDITED_FILE = Limit(50, "a file that is edited", "export the workflows with --separate")
EXECUTION = Limit(200, "one execution", "run it with fewer items, or have its tools return less")


def too_deep(subject: str) -> str:
    return f"{subject} is nested too deeply, past the limit of {LEVELS} levels (flatten its data)"
