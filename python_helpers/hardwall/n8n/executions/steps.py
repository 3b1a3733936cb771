"""What happened in an execution, as a tree that no longer depends on how n8n stored it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from hardwall.n8n import Json

Kind = Literal["agent", "chain", "model", "tool", "workflow"]
"""A chain is any node but an agent that calls a model. A workflow is a call to a sub-workflow."""
State = Literal["finished", "failed", "cut-off", "cancelled", "waiting", "not-run", "unknown"]


@dataclass(slots=True)
class GuardDecision:
    """An entry of the Delegation Guard's log. `told` is the contract that the caller got."""

    node: str
    decision: str
    rule: str | None
    topic: str | None
    attempt: int | None
    told: Json | None


@dataclass(slots=True, eq=False)
class Step:
    """One turn of an agent, or one call of a model, tool or sub-workflow. None means unknown."""

    kind: Kind
    name: str
    state: State = "finished"
    start: float | None = None
    """Milliseconds since 1970, like `end`."""
    end: float | None = None
    reply: Any = None
    error: str | None = None
    arguments: Json | None = None
    task: str | None = None
    children: Sequence["Step"] = field(default=(), repr=False)
    iteration: int = 0
    """The caller's iteration. Calls that share it were made without seeing each other's result."""
    workflow_id: str | None = None

    iterations: int | None = None
    max_iterations: int | None = None
    instructions: str = field(default="", repr=False)
    """An agent's system message. It is read for diagnoses, and never shown."""
    guard: GuardDecision | None = None
    execution_id: str | None = None
    has_gap: bool = False
    """Whether model calls under this step may be missing from the data."""

    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    is_estimate: bool = False
    hit_token_limit: bool = False

    has_output_key: bool = False
    """Whether the reply came under `output`, as an agent's does."""
    is_delegation: bool = False
    status: str | None = None
    """The status of the contract in the reply. `refusal` is the reason code of a bad one."""
    summary: str | None = None
    missing: Sequence[str] = ()
    refusal: str | None = None

    @property
    def calls(self) -> list["Step"]:
        """The tools and specialists that this step called."""
        return [child for child in self.children if child.kind != "model"]

    @property
    def seconds(self) -> float | None:
        return None if self.start is None or self.end is None else (self.end - self.start) / 1000


def walk(steps: Sequence[Step]) -> Iterator[Step]:
    """Each step, followed by all that is under it."""
    pending = list(reversed(steps))
    while pending:
        step = pending.pop()
        yield step
        if step.children:
            pending += reversed(step.children)
