"""Judges what a specialist gave, and records it in the ledger."""

from collections.abc import Callable
from typing import Any

from hardwall.core.ledger.cases import Ledger, case_rejections
from hardwall.core.ledger.faults import strict_json
from hardwall.core.ledger.messages import (
    compact_json,
    decided,
    guard_refusal,
    guard_text,
    with_line,
)
from hardwall.core.ledger.optional import read_optional
from hardwall.core.ledger.proof import find_doubt
from hardwall.core.normalizer import contract_reader, normalizer
from hardwall.core.tables import MAX_RAW_CHARACTERS
from hardwall.core.values import show

# The reasons for which a refused reply counts as a failure. A fault of form does not.
FAILURE_REASONS = ("agent_error", "max_iterations", "truncated", "wound_down")
TOOL_ERROR_OPENINGS = ("There was an error:", "Error during node execution:")
HOLDING_RULES = ("max_calls", "max_calls_per_tool", "max_same_results", "max_retries")

# Gives the contract or a refusal, or None for an answer that goes on whole.
ReplyReader = Callable[[Any], dict[str, Any] | None]


def unwrapped_reply(value: Any) -> Any:
    """Takes n8n's own wrapping off, so that only real repairs are reported."""
    if not isinstance(value, list) or len(value) > 1:
        return value
    item = value[0] if value else None
    is_wrapper = isinstance(item, dict) and list(item) in (["output"], ["response"])
    return next(iter(value[0].values())) if is_wrapper else item


def is_tool_failure(result: Any) -> bool:
    """Whether a tool's result is n8n's report of an error, or a guard's that nothing ran."""
    first = result[0] if isinstance(result, list) and result else result
    if not isinstance(first, dict):
        return isinstance(first, str) and first.startswith(TOOL_ERROR_OPENINGS)
    if isinstance(first.get("hardwall"), dict) and first["hardwall"].get("ok") is False:
        return True
    if first.get("error"):
        return set(first) <= {"error", "response", "hardwall", "errorType", "message", "details"}
    return is_tool_failure(first.get("response"))


def evidence_in_steps(reply: Any, given: str) -> dict[str, Any] | None:
    """What a sub-workflow shows of its run if its agent has Return Intermediate Steps on."""
    steps = reply.get("intermediateSteps") if isinstance(reply, dict) else None
    if not isinstance(steps, list):
        return None
    calls = []
    for step in [step for step in steps if isinstance(step, dict)]:
        action, seen = step.get("action"), step.get("observation")
        text = seen if isinstance(seen, str) else compact_json(seen)
        tool = action.get("tool") if isinstance(action, dict) else ""
        # Think does nothing, and only repeats the model's own words.
        if str(tool).lower().rstrip("0123456789").rpartition("_")[2] == "think":
            continue
        # Only a text with one of these words can be a failure, and parsing a long one is slow.
        value = strict_json(text) if "rror" in text or "hardwall" in text else None
        # Under AI Agent 2, a node that fails as a tool gives an empty text.
        failed = text == "" or is_tool_failure(value or text)
        if not any(f'"reason":"{rule}"' in text[:1000].replace("\\", "") for rule in HOLDING_RULES):
            calls.append({"tool": tool or "", "text": text, "failed": failed})
    return {"hasTools": True, "given": given, "calls": calls}


def unfinished_in(reply: Any) -> dict[str, str] | None:
    """What the Outcome at the end of a sub-workflow says that a person must see to."""
    report = reply.get("hardwall") if isinstance(reply, dict) else None
    left = report.get("unhandled") if isinstance(report, dict) and report.get("ok") is False else 0
    if not isinstance(left, list):
        return None
    summaries = [one.get("summary") for one in left if isinstance(one, dict)]
    return {"reason": "left_unhandled", "subject": show(summaries, MAX_RAW_CHARACTERS)}


def without_steps(value: Any) -> Any:
    if isinstance(value, list):
        return [without_steps(item) for item in value]
    if isinstance(value, dict):
        return {key: value[key] for key in value if key != "intermediateSteps"}
    return value


def optional_contract(reply: Any, language: str) -> dict[str, Any] | None:
    contract = read_optional(reply, language)
    has_output = isinstance(reply, dict) and "output" in reply and "status" not in reply
    if not contract or not contract["hardwall"]["ok"] or not has_output:
        return contract
    # Without the guard, the orchestrator would see the fields beside an agent's output.
    return {key: value for key, value in reply.items() if key != "output"} | contract


def judged_reply(value: Any, step: dict[str, Any], read: ReplyReader) -> tuple[str, Any, Any]:
    """The decision or its rule, what the orchestrator is to be told, and what Proof found."""
    settings, with_steps = step["settings"], unwrapped_reply(value)
    value = without_steps(value) if settings["hideSteps"] else value
    reply = unwrapped_reply(value)
    contract = read(reply)
    decision, result = "passed", contract or value
    if contract:
        report = contract["hardwall"]
        decision = "repaired" if report.get("repairs") else "allowed"
        if contract["status"] != "resolved":
            return decision if report["ok"] else "unusable_reply", contract, {}
    evidence = evidence_in_steps(with_steps, step["given"])
    demands = settings | {"exempt": settings["exemptFields"]}
    data = contract["data"] if contract else {}
    doubt = unfinished_in(reply) or (evidence and find_doubt(data, evidence, demands))
    if not doubt:
        return decision, result, {"proof": "held" if evidence else "not checked"}
    about = {"tool": step["tool"], "subject": doubt["subject"]}
    doubted = {"proof": "doubted", "doubt": doubt}
    if not contract:
        line = guard_text(doubt["reason"], settings["language"], **about)
        return decision, with_line(value, "warning", line), doubted
    words = reply.get("output", reply) if isinstance(reply, dict) else reply
    text = words if isinstance(words, str) else compact_json(words)
    refusal = guard_refusal({"rule": doubt["reason"]}, settings["language"], raw=text, **about)
    refusal["hardwall"]["text"] = text
    return doubt["reason"], refusal, doubted


def settle_reply(
    ledger: Ledger, step: dict[str, Any], reply: Any, read: ReplyReader
) -> dict[str, Any]:
    """`check_reply`, with its reader given, so that a Code node need hold only one of the two."""
    decision, result, proof = judged_reply(reply, step, read)
    ending: dict[str, Any] = {"status": "passed", "failure": None, "summary": "", "missing": []}
    if decision != "passed":
        ending |= {key: result[key] for key in ("status", "summary", "missing")}
        reason = result["hardwall"].get("reason")
        failure = reason if reason in FAILURE_REASONS else None
        ending["failure"] = "out_of_scope" if result["status"] == "out_of_scope" else failure
    ledger[step["index"]]["ending"] = ending
    count = len(case_rejections(ledger, step["case"]))
    limit, language = step["settings"]["maxAttemptsPerTopic"], step["settings"]["language"]
    if ending["status"] == "out_of_scope" and count >= limit:
        decision = "max_attempts"
        spent = {"rule": decision, "count": count, "limit": limit}
        result = guard_refusal(spent, language, topic=step["topic"], raw=ending["summary"])
    ending["result"] = result
    return decided(ledger, step | proof, decision, result)


def plain_reader(settings: dict[str, Any]) -> ReplyReader:
    """The reader for a specialist that has no Data Schema."""
    if settings["contract"] == "required":
        return contract_reader(settings["language"])
    return lambda reply: optional_contract(reply, settings["language"])


def schema_reader(settings: dict[str, Any]) -> ReplyReader:
    language, formats = settings["language"], settings["formats"]
    return normalizer(settings["dataSchema"], language=language, formats=formats)


def check_reply(ledger: Ledger, step: dict[str, Any], reply: Any) -> dict[str, Any]:
    """Records the reply to a step that `check_delegation` let run, and decides on it.

    `reply` is the specialist's text, or its list of items. Give the orchestrator the `result`.
    """
    reader = schema_reader if step["settings"]["dataSchema"] else plain_reader
    return settle_reply(ledger, step, reply, reader(step["settings"]))
