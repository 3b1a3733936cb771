"""What a rule is. Each one is a module of `hardwall.lint.rules`, with one function under `rule`."""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import hardwall
from hardwall.findings import Severity
from hardwall.lint.system import Subject
from hardwall.n8n.workflows.graph import GraphNode

ERROR, WARNING, HINT = Severity.ERROR, Severity.WARNING, Severity.HINT

DELEGATION = "(delegation)"
"""Among the `needs` of a rule: a workflow that is part of a system that delegates."""
TOOLS = "(tools)"
"""Among the `needs` of a rule: an agent that has tools."""


class Defect(NamedTuple):
    """`severity` and `fix` are the rule's unless given. `repair` edits the workflow in place."""

    node: GraphNode
    message: str
    severity: Severity | None = None
    fix: str | None = None
    repair: Callable[[], None] | None = None


Check = Callable[[Subject], Iterable[Defect]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    """The gravest that it reports."""
    needs: Collection[str]
    """Kinds of node, `DELEGATION` or `TOOLS`. A workflow with none of them is not checked."""
    fix: str
    check: Check
    repairs: str
    """What `--fix` does, if anything."""
    grouped: bool
    """Whether nodes with the same fault make one finding."""

    @property
    def explanation(self) -> str:
        return self._sections[0]

    @property
    def examples(self) -> tuple[str, str]:
        """An outline of a workflow that has the defect, and of the same one without it."""
        _, bad, good = (textwrap.dedent(section) for section in self._sections)
        return bad, good.replace("<this version>", hardwall.__version__)

    @property
    def _sections(self) -> list[str]:
        return re.split(r"\n\n(?:Bad|Good):\n", inspect.getdoc(self.check) or "")

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]


def rule(
    severity: Severity, needs: Collection[str], fix: str, repairs: str = "", grouped: bool = False
) -> Callable[[Check], Rule]:
    """The module names the rule. Its docstring explains it, and ends in `Bad:` and `Good:`."""

    def define(check: Check) -> Rule:
        name = check.__module__.rpartition(".")[2].replace("_", "-")
        return Rule(name, severity, needs, fix, check, repairs, grouped)

    return define


def listed(names: Iterable[str], most: int = 4) -> str:
    """The first few names in quotes, and how many more there are."""
    quoted = [f'"{name}"' for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
