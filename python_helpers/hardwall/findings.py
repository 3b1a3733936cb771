"""What a check reports, in the one shape that every command prints."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple


class Severity(StrEnum):
    """Gravest first. An error is broken or unbounded, and a hint may be a matter of taste."""

    ERROR = "error"
    WARNING = "warning"
    HINT = "hint"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


@dataclass(slots=True)
class Finding:
    """One fault. `message` gives its consequence; `nodes` are all that have it, and never none."""

    rule: str
    severity: Severity
    nodes: list[str]
    message: str
    fix: str

    @property
    def node(self) -> str:
        return self.nodes[0]

    def to_json(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "severity": self.severity.value,
            "node": self.node,
            "nodes": self.nodes,
            "message": self.message,
            "fix": self.fix,
        }


class Skipped(NamedTuple):
    """A file, or a part of one, that was not checked. It is a failure if it should have been."""

    path: str
    reason: str
    is_failure: bool

    def to_json(self) -> dict[str, str]:
        return {"path": self.path, "reason": self.reason}


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def tally(counts: Counter[Severity]) -> str:
    found = ", ".join(counted(counts[level], level) for level in Severity if counts[level])
    return found or "no findings"
