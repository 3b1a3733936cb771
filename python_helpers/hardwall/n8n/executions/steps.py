"""What happened in an execution, as a tree that no longer depends on how n8n stored it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, Final, Literal, NamedTuple

from hardwall.n8n import Json

Kind = Literal["agent", "chain", "model", "tool", "workflow"]
"""A chain is any node but an agent that calls a model. A workflow is a call to a sub-workflow."""
State = Literal["finished", "failed", "cut-off", "cancelled", "waiting", "not-run", "unknown"]
Mishap = Literal["unknown_tool", "invalid_arguments", "lost_result", "mixed_items"]
"""What went wrong between a model and its tools. Only the last is a turn's, and not a call's."""
UNNAMED_TOOL = "(unknown tool)"
UNKEPT_ERROR = "n8n did not keep the error."


@dataclass(slots=True)
class ModelUsage:
    """What one model call used."""

    model: str | None
    input_tokens: int | None = None
    output_tokens: int | None = None
    is_estimate: bool = False
    hit_token_limit: bool = False
    has_failed: bool = False
    is_lower_bound: bool = False
    """n8n drops the tokens that Gemini spends on thinking."""
    is_stop_known: bool = True
    """False where n8n did not keep how the model stopped, so the token limit may have cut it."""


class Contract(NamedTuple):
    """What a reply says as a contract. `refusal` is the reason code of one that is not valid."""

    status: str | None = None
    summary: str | None = None
    missing: Sequence[str] = ()
    refusal: str | None = None
    data: Json | None = None


NO_CONTRACT = Contract()


class GuardDecision(NamedTuple):
    """An entry of the Delegation Guard's log."""

    node: str
    decision: str
    rule: str | None
    topic: str | None
    attempt: int | None
    status: str | None
    """That of the contract that the caller got, if it got one. `reason` is why it is a refusal."""
    reason: str | None
    case: int | None
    """The number of the call's case in its turn. Log format 1 has none."""
    is_for_specialists: bool
    is_optional: bool
    """Whether the specialist was free to answer without the contract."""
    proof: str | None = None
    """`held`, `doubted` or `not checked`, for an answer that Proof applies to."""


class Spent(NamedTuple):
    """What a whole turn has used, with its sub-workflows."""

    model_calls: int
    tokens: int
    cost: float | None
    """As the guard charges it against Max Cost. None if no guard of the turn has prices."""
    is_exact: bool


class ModelGuardEntry(NamedTuple):
    """An entry of the Model Guard's log."""

    node: str
    purpose: str
    """`request`, `correction`, `wind_down` or `fallback`. All but the first have a `reason`."""
    reason: str | None
    stop: str
    iteration: int
    item: int | None
    """The input item of an agent on the main path."""
    spent: Spent
    wound_down: Sequence[tuple[str, str]]
    """The name of each specialist that the turn has wound down so far, and the reason."""

    @property
    def ends_turn(self) -> bool:
        return self.purpose in ("wind_down", "fallback")


@dataclass(slots=True, eq=False)
class Step:
    """One turn of an agent, or one call of a model, tool or sub-workflow. None means unknown.

    Its fields are `Final`, since a frozen class is slow to make. The few that are not depend on the
    steps beside it, and only `delegations` sets them.
    """

    kind: Final[Kind]
    name: Final[str]
    order: Final[tuple[float, int]]
    """Its start, and its place among the runs of that millisecond."""
    state: State
    reply: Final[Any]
    error: Final[str | None]
    start: Final[float | None]
    """Milliseconds since 1970, like `end`."""
    end: Final[float | None]
    has_output_key: Final[bool] = False
    """Whether the reply came under `output`, as an agent's does."""
    iteration: int = 0
    """The caller's iteration. Calls that share it were made without seeing each other's result."""
    usage: Final[ModelUsage | None] = None
    """Every model call has this, and no `reply`."""
    model_guard: Final[ModelGuardEntry | None] = None
    """A model call's own entry, or a turn's last. A model call has none of the fields below."""
    arguments: Final[Json | None] = None
    task: Final[str | None] = None
    children: Final[Sequence["Step"]] = field(default=(), repr=False)
    has_gap: Final[bool] = False
    """Whether model calls under this step may be missing from the data."""
    workflow_id: Final[str | None] = None
    execution_id: Final[str | None] = None
    """The sub-execution that a call to a sub-workflow started."""
    max_iterations: Final[int | None] = None
    instructions: Final[str] = field(default="", repr=False)
    """An agent's system message. The rules read it, and no report shows it."""
    prompt: Final[str] = field(default="", repr=False)
    """All that a turn's model was sent at first. The same goes for it."""
    guard: Final[GuardDecision | None] = None
    mishap: Final[Mishap | None] = None
    item: int | None = None
    """From 1, for a turn of an agent on the main path that had several."""
    is_delegation: bool = False
    contract: Contract = NO_CONTRACT

    def but(self, **changes: Any) -> "Step":
        """A copy with other values in some fields. `dataclasses.replace` takes twice as long."""
        values: Iterable[Any] = map(changes.get, _FIELDS, _values_of(self))
        return Step(*values)

    @property
    def status(self) -> str | None:
        return self.contract.status

    @property
    def status_for_caller(self) -> str | None:
        """The status that the orchestrator got, which a guard may have changed."""
        return (self.guard and self.guard.status) or self.contract.status

    @property
    def is_answered(self) -> bool:
        """Whether it is `resolved`, or a guard let the specialist's own answer pass."""
        was_passed = self.guard is not None and self.guard.decision == "passed"
        return was_passed or self.contract.status == "resolved"

    @property
    def wound_down(self) -> str | None:
        """The code of the reason, if a Model Guard wound this turn down."""
        entry = self.model_guard
        return entry.reason if entry and entry.ends_turn and not self.usage else None

    @property
    def calls(self) -> list["Step"]:
        """The tools and specialists that this step called."""
        return [child for child in self.children if child.kind != "model"]

    @property
    def last_model_call(self) -> "Step | None":
        for child in reversed(self.children):
            if child.usage:
                return child
        return None

    @property
    def iterations(self) -> int | None:
        last = self.last_model_call
        return (last.iteration or None) if last else None

    @property
    def hit_token_limit(self) -> bool:
        """Whether the token limit cut this model call, or the last one of this turn."""
        usage = (self.last_model_call or self).usage if self.children else self.usage
        return usage is not None and usage.hit_token_limit

    @property
    def seconds(self) -> float | None:
        return None if self.start is None or self.end is None else (self.end - self.start) / 1000


_FIELDS = [each.name for each in fields(Step)]
_values_of = attrgetter(*_FIELDS)


def walk(steps: Sequence[Step]) -> list[Step]:
    """Each step, followed by all that is under it."""
    found = []
    for step in steps:
        found.append(step)
        if step.children:
            found += walk(step.children)
    return found
