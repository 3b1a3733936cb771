"""Reads a call through the guard workflow, so that it looks like one through a Delegation Guard."""

from hardwall.core.tables import GUARD_RULES, REFUSAL_SUMMARIES
from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution, items_of
from hardwall.n8n.executions.node_runs import Ending, failure, guard_decision
from hardwall.n8n.executions.steps import GuardDecision
from hardwall.n8n.workflows.graph import embedded

GUARD = "Hardwall guard"
"""Its name in every decision: all copies of the guard workflow keep a turn in one ledger."""
_LOG_NODE, _ARRIVAL_NODE = "Log", "Note the call"
_BEFORE_A_RUN = {"identical_call", "invalid_arguments", "nothing_new", "topic_closed"}
_BEFORE_A_RUN |= {"already_rejected", "max_delegations", "max_out_of_scope"}


def is_guard(execution: Execution) -> bool:
    return _ARRIVAL_NODE in execution.runs or execution.graph.node(_ARRIVAL_NODE) is not None


def _decision(decision: str, rule: str | None = None, result: object = None) -> GuardDecision:
    entry = {"mode": "specialists", "contract": "optional", "topic": None, "attempt": None}
    return guard_decision(GUARD, entry | {"decision": decision, "rule": rule, "result": result})


def logged_decision(guard: Execution) -> GuardDecision:
    for run in filter(None, guard.runs.get(_LOG_NODE, ())):
        for item in items_of(run):
            return guard_decision(GUARD, item["json"]["log"])
    return _decision("failed" if guard.error else "undecided")


def inferred_decision(ending: Ending) -> tuple[GuardDecision, Ending]:
    """For a guard whose execution is absent: its decision and the specialist's ending.

    Both are read from what the guard answered, which does not name the case.
    """
    if ending.state != "finished":
        return _decision("failed" if ending.state == "failed" else "undecided"), ending
    reply = ending.reply
    last = reply[-1] if type(reply) is list and reply else reply
    report: Json = embedded(last.get("hardwall"), dict) if type(last) is dict else {}
    reason = str(report.get("reason"))
    rule = "unusable_reply" if reason in REFUSAL_SUMMARIES else None
    rule = "identical_call" if "replayed" in report else reason if reason in GUARD_RULES else rule
    allowed = "passed" if "ok" not in report else "repaired" if report.get("repairs") else "allowed"
    decision = "replayed" if "replayed" in report else "refused" if rule else allowed
    if rule in _BEFORE_A_RUN:
        ending = ending._replace(state="not-run", reply=None)
    elif reason == "agent_error":
        ending = failure(report.get("raw") or last.get("summary"), ending.start, ending.end)
    return _decision(decision, rule, reply), ending
