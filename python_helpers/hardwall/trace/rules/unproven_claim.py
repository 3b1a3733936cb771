from collections.abc import Iterator, Sequence
from typing import Any

from hardwall.api import normalize
from hardwall.core.ledger.admission import listed_names
from hardwall.core.ledger.proof import find_doubt
from hardwall.core.schema.examples import schema_from_example
from hardwall.n8n import Json
from hardwall.n8n.executions.node_runs import compact, shallow
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows import agents, guard_tools
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode, embedded
from hardwall.trace.rule import ERROR, HINT, WARNING, Survey, Symptom, rule

_DOUBTS = {
    "unproven_id": "{subject} came from none of its tools, and was not in its task",
    "call_missing": "it made no successful call to {subject}",
}
_UNNAMED = {"unproven_id": "an identifier in its data", "call_missing": "a tool under Must Call"}
_HELD_FIX = "The guard held. Tell the specialist to report only what its tools have confirmed."


@rule(
    65,
    ERROR,
    "exit criteria",
    "Tell the specialist to report only what its tools have confirmed. The Delegation Guard "
    "refuses such a claim if its Data Schema requires the id and it sees the specialist's run.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """A specialist reports `resolved` with an identifier that no tool gave it, or without a call
    that it must make. With no Data Schema it is a hint.

    Bad:
        Triage: "Refunded."
          Billing("Refund"): resolved {"refund_id": "RF-7"}
            tool Search: "Paid."

    Good:
        Triage: "Refunded."
          Billing("Refund"): resolved {"refund_id": "RF-7"}
            tool Refund: "RF-7"
    """
    for caller, delegations in run.delegations.items():
        for call in delegations:
            guard = call.guard
            if guard and guard.rule in _DOUBTS:
                message = f"{_claim(call, guard.rule)} {caller.name} was told needs_human."
                yield Symptom(call.name, message, [call], WARNING, _HELD_FIX)
            elif call.contract.status == "resolved" and (guard or call.contract.data):
                yield from _doubted(run, call)


def _claim(call: Step, reason: str, subject: str | None = None) -> str:
    doubt = _DOUBTS[reason].format(subject=subject or _UNNAMED[reason])
    return f"{call.name} answered resolved, but {doubt}."


def _doubted(run: Survey, call: Step) -> Iterator[Symptom]:
    was_held = call.guard is not None and call.guard.proof == "held"
    if (call.guard and call.guard.rule) or (was_held and not call.contract.data):
        return
    demands = _demands(run.workflows.get(call.workflow_id), call)
    # Proof checks Must Call, but only those identifiers that a Data Schema requires.
    if was_held and demands["dataSchema"]:
        return
    if was_held:
        demands["mustCall"] = []
    inner = call.children if call.kind == "workflow" else [call]
    if not (call.contract.data or demands["mustCall"]) or len(inner) != 1:
        return
    (agent,) = inner
    if agent.kind != "agent" or agent.has_gap:
        return
    # A sub-workflow's other nodes may add true identifiers, so only its agent's are in question.
    data = shallow((call.contract.data if agent is call else normalize(agent.reply)["data"]) or {})
    is_required = bool(demands["dataSchema"])
    demands["dataSchema"] = demands["dataSchema"] or _schema_of(data)
    graph = run.workflows.get(agent.workflow_id)
    node = graph.node(agent.name) if graph else None
    tools = graph.sources(node, TOOL) if graph and node else ()
    doubt = find_doubt(data, _evidence(agent, tools), demands)
    # A failed tool has a rule of its own.
    if doubt and (reason := doubt["reason"]) in _DOUBTS:
        if any(run.is_muddled(agent, tool.name) for tool in tools):
            return
        if reason == "call_missing":
            yield Symptom(call.name, _claim(call, reason, doubt["subject"]), [call])
        elif is_required:
            yield Symptom(call.name, _claim(call, reason, f"its {doubt['subject']}"), [call])
        else:
            # With no schema the field's name is the model's own text, which no message holds.
            yield Symptom(call.name, _claim(call, reason), [call], HINT)


def _demands(graph: Graph | None, call: Step) -> Json:
    """What the guard's Specialist Settings, or its tool's fields on Cloud, ask of this call."""
    row: Json = {}
    if graph and call.guard:
        guard, tool = graph.node(call.guard.node), graph.node(call.name)
        row = next(iter(agents.settings_rows(guard, tool)), {}) if guard and tool else {}
        if tool and guard_tools.has_guard_fields(tool):
            row = embedded(guard_tools.field(tool, "options"), dict)
            row = row | {"dataSchema": guard_tools.field(tool, "data_schema")}
            if example := guard_tools.field(tool, "data_example"):
                row |= {"schemaType": "example", "dataExample": example}
    is_example = row.get("schemaType") == "example"
    written = embedded(row.get("dataExample" if is_example else "dataSchema"), dict)
    return {
        "dataSchema": _schema_of(written) if is_example else written,
        "mustCall": _names_in(row.get("mustCall")),
        "exempt": _names_in(row.get("exemptFields")),
    }


def _schema_of(example: Json) -> Json:
    """Empty for an example that has no schema, such as one that is nested too deeply."""
    try:
        return schema_from_example(example) if example else {}
    except ValueError:
        return {}


def _names_in(setting: Any) -> list[str]:
    return listed_names(setting) if isinstance(setting, str | list) and setting[:1] != "=" else []


def _evidence(agent: Step, tools: Sequence[GraphNode]) -> Json:
    """Think only repeats the model's words, so it counts as no tool, as in the guard's Proof."""
    thinking = {tool.name for tool in tools if tool.kind == "toolThink"}
    calls = [
        {
            "tool": call.name,
            "failed": call.state != "finished",
            "text": call.error or compact(call.reply),
        }
        for call in agent.calls
        if call.state != "not-run" and call.name not in thinking
    ]
    return {
        "hasTools": bool(calls) or len(tools) > len(thinking),
        "given": f"{agent.prompt}\n{agent.task or ''}",
        "calls": calls,
    }
