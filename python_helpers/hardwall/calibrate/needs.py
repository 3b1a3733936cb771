"""What one run asked of each limit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardwall.calibrate.limits import ITERATIONS, TIMEOUT, Limit, settings_behind
from hardwall.core.ledger.replies import FAILURE_REASONS
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows import kinds
from hardwall.trace.totals import AgentKey
from hardwall.trace.tracing import Trace


class Need(NamedTuple):
    """Unless `is_exact`, the run may have asked for more."""

    limit: Limit
    amount: float
    is_exact: bool = True


def needs_of(trace: Trace, turns: Sequence[Step]) -> Iterator[Need]:
    """Those of some of the run's turns, and the run's own time."""
    workflow_id, graph = next(iter(trace.workflows.items()))
    # Only a top agent's first guard sets a budget. A limit on any other would tighten it.
    is_top = not (trace.is_sub_execution or kinds.SUB_WORKFLOW_TRIGGER in graph.kinds)
    top = set(trace.tree) if is_top and kinds.MODEL_GUARD in graph.kinds else ()
    for turn in turns:
        if made := turn.iterations:
            yield Need((turn.workflow_id, turn.name, ITERATIONS), made, not turn.has_gap)
        if calls := [call for call in turn.children if call.guard or call.kind == "workflow"]:
            yield from _of_guards(trace, calls)
        if turn in top:
            yield from _of_budget(trace, turn)
    if not trace.is_sub_execution and trace.seconds is not None:
        yield Need((workflow_id, None, TIMEOUT), trace.seconds)


def _of_guards(trace: Trace, calls: list[Step]) -> Iterator[Need]:
    """Refused calls count too: they are what the turn would have needed."""
    by_node: dict[AgentKey, list[Step]] = {}
    by_workflow: list[tuple[AgentKey, Step]] = []
    for call in calls:
        if call.guard and call.guard.rule == "invalid_arguments":
            continue
        if call.kind == "workflow" and (
            settings := settings_behind(trace.workflows.get(call.workflow_id), call.name)
        ):
            by_workflow.append((settings, call))
        if call.guard:
            by_node.setdefault((call.workflow_id, call.guard.node), []).append(call)
    for guard, own in by_node.items():
        yield Need((*guard, "maxDelegations"), len(own))
        yield Need((*guard, "maxOutOfScope"), sum(map(_has_failed, own)))
        yield Need((*guard, "maxCalls"), len(own))
        yield Need((*guard, "maxCallsPerTool"), max(Counter(call.name for call in own).values()))
    # The guard workflow holds each call's limits against all that the turn has called before.
    failures, is_known = 0, True
    for count, (settings, call) in enumerate(by_workflow, 1):
        failures, is_known = failures + _has_failed(call), is_known and call.guard is not None
        for place in settings, (call.workflow_id, call.name):
            yield Need((*place, "maxDelegations"), count)
            yield Need((*place, "maxOutOfScope"), failures, is_known)


def _has_failed(call: Step) -> bool:
    return call.status == "out_of_scope" or bool(
        call.guard and call.guard.reason in FAILURE_REASONS
    )


def _of_budget(trace: Trace, turn: Step) -> Iterator[Need]:
    last = turn.model_guard
    if last and (first := turn.children[0].model_guard if turn.children else last):
        guard, spent = (turn.workflow_id, first.node), last.spent
        calls_are_exact = spent.is_exact or trace.is_complete
        yield Need((*guard, "maxModelCalls"), spent.model_calls, calls_are_exact)
        yield Need((*guard, "maxTokens"), spent.tokens, spent.is_exact)
        if spent.cost is not None:
            yield Need((*guard, "maxCost"), spent.cost, spent.is_exact)
