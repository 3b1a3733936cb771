"""A trace as JSON."""

from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.executions.node_runs import compact
from hardwall.n8n.executions.steps import Step
from hardwall.trace.rule import Diagnosis
from hardwall.trace.totals import Prices, Totals
from hardwall.trace.tracing import Trace

MAX_CHARACTERS = 2000


def clipped(value: Any, most: int = MAX_CHARACTERS) -> str | None:
    if value is None:
        return None
    text = value if type(value) is str else compact(value)
    return text if len(text) <= most else text[: most - 1] + "…"


def trace_json(trace: Trace, prices: Prices) -> Json:
    ids: dict[Step, int] = {}
    tree = [_step(step, ids, trace.start) for step in trace.tree]
    return {
        "id": trace.id,
        "workflow": trace.workflow,
        "status": trace.status,
        "seconds": trace.seconds,
        "retry_of": trace.retry_of,
        "may_be_cut": trace.may_be_cut,
        **_totals(trace.totals, prices),
        "findings": [_finding(finding, ids) for finding in trace.findings],
        "outcomes": [
            each._asdict() | {"unhandled": [left._asdict() for left in each.unhandled]}
            for each in trace.outcomes
        ],
        "notes": trace.notes,
        "agents": [
            {
                "name": key[1],
                "workflow_id": key[0],
                "turns": totals.turns,
                "tool_calls": totals.tool_calls,
                "seconds": totals.seconds,
                **_totals(totals, prices),
            }
            for key, totals in trace.agents.items()
        ],
        "tree": tree,
    }


def _totals(totals: Totals, prices: Prices) -> Json:
    tokens, has_all, is_estimate = totals.count_tokens()
    return {
        "model_calls": totals.model_calls,
        "tokens": tokens,
        "cost": totals.cost(prices),
        "complete": has_all,
        "tokens_estimated": is_estimate,
    }


def _finding(finding: Diagnosis, ids: dict[Step, int]) -> Json:
    return finding.to_json() | {
        "stop_condition": finding.stop_condition,
        "count": finding.count,
        "items": list(finding.items),
        "evidence": sorted({ids[step] for step in finding.evidence}),
    }


def _step(step: Step, ids: dict[Step, int], origin: float | None) -> Json:
    ids[step] = len(ids)
    start, end = step.start, step.end
    written: Json = {
        "id": ids[step],
        "kind": step.kind,
        "name": step.name,
        "state": step.state,
        "iteration": step.iteration or None,
        "at": (start - origin) / 1000 if start and origin else None,
        "seconds": (end - start) / 1000 if start and end else None,
        "error": step.error and clipped(step.error),
    }
    if entry := step.model_guard:
        written["model_guard"] = {
            "node": entry.node,
            "purpose": entry.purpose,
            "reason": entry.reason,
            "stop": entry.stop,
        }
    if usage := step.usage:
        written["model"], written["input_tokens"] = usage.model, usage.input_tokens
        written["output_tokens"] = usage.output_tokens
        return written
    written["arguments"], written["reply"] = clipped(step.arguments), clipped(step.reply)
    written["mishap"], written["item"] = step.mishap, step.item
    if step.kind != "tool" or step.is_delegation:
        written["task"], written["status"] = clipped(step.task), step.contract.status
        written["refusal"], written["execution_id"] = step.contract.refusal, step.execution_id
        written["iterations"], written["max_iterations"] = step.iterations, step.max_iterations
    if guard := step.guard:
        written["guard"] = {
            "node": guard.node,
            "decision": guard.decision,
            "rule": guard.rule,
            "topic": guard.topic,
            "case": guard.case,
            "attempt": guard.attempt,
            "status": guard.status,
            "proof": guard.proof,
        }
    children = step.children
    written["children"] = [_step(child, ids, origin) for child in children] if children else []
    return written
