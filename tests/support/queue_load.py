"""Healthy and looping conversations, many at once, and what each of them must come to.

All of one kind make the very same tool calls, and each specialist signs its reply with the name of
the conversation. So a shared ledger would skip a model call and replay a stranger's reply, and a
shared budget would run out.
"""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count, product

from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node
from hardwall.testing import ToolCall
from tests.support.guard_rig import (
    AI,
    VERSIONS,
    Rig,
    ask,
    contract,
    entries,
    plan,
)

AT_ONCE = 20
MAX_MODEL_CALLS = 12
_NAME = re.compile(r"\b([a-z]+)#\d+")
_numbers = count()


@dataclass(frozen=True)
class Kind:
    steps: list
    status: str | None
    """What its specialists answer. With None they never stop calling their tool."""
    model_calls: tuple[int, int]
    """The orchestrator's, and the specialists'."""
    decisions: list[str]
    is_handled: bool = False
    ended_by: str = "answer"


KINDS = {
    "healthy": Kind(
        [ask("Billing", "Refund it", "fee"), ask("Orders", "Track it", "parcel")],
        "resolved",
        (3, 2),
        ["allowed"] * 2,
        is_handled=True,
    ),
    "pingpong": Kind(
        [ask(name, f"Explain it ({n})", "fee") for n, name in enumerate(["Billing", "Orders"] * 2)],
        "out_of_scope",
        (4, 2),
        ["allowed", "max_attempts"],
        ended_by="ignored_refusal",
    ),
    "repeating": Kind(
        [ask("Billing", "Refund it", "fee")] * 3,
        "resolved",
        (4, 1),
        ["allowed", "identical_call", "identical_call"],
        is_handled=True,
    ),
    "renaming": Kind(
        [ask("Billing", f"Explain it ({n})", f"fee {n}") for n in range(5)],
        "out_of_scope",
        (6, 4),
        ["allowed"] * 4 + ["max_out_of_scope"],
    ),
    "flooding": Kind(
        [[ask("Orders", f"Track it ({n})", f"parcel {n}") for n in range(9)]],
        "resolved",
        (2, 8),
        ["allowed"] * 8 + ["max_delegations"],
    ),
    # Orders makes the same call four times, and then ignores its wind-down.
    "stuck": Kind([ask("Orders", "Track it", "parcel")], None, (2, 5), ["wound_down"]),
    # Billing never repeats itself, so only the orchestrator's budget stops that sub-workflow.
    "spending": Kind(
        [ask("Billing", "Refund it", "fee")],
        None,
        (2, MAX_MODEL_CALLS - 2),
        ["wound_down"],
        ended_by="max_model_calls",
    ),
}


def deploy_team(n8n, version, *, guarded=True):
    """Billing is a sub-workflow and Orders an AI Agent Tool. Both learn the conversation's name."""
    rig = Rig(version, budget={"maxModelCalls": MAX_MODEL_CALLS} if guarded else None)
    into = rig.port(guarded, maxDelegations=8)
    task = Expression("{{ $('Items').first().json.text }} {{ $fromAI('task') }}")
    billing = Rig(version, name="Billing", budget=rig.budget, max_iterations=2 * MAX_MODEL_CALLS)
    think = Node("Think", f"{AI}.toolThink", 1.1, {}, "ai_tool")
    billing.plug(think, billing.triage)
    rig.call_workflow(billing.canvas, "Billing", into, {"task": task})
    rig.plug(think, rig.agent_tool("Orders", into, task))
    return (rig.end_in_outcome() if guarded else rig).deploy(n8n)


def deploy_teams(n8n, **options):
    return [deploy_team(n8n, version, **options) for version in VERSIONS]


def scripts(padding=0):
    """Each reply carries `padding` characters of data."""

    def triage(prompt):
        return plan(*KINDS[_NAME.match(prompt.task)[1]].steps)(prompt)

    def specialist(prompt):
        name = _NAME.match(prompt.task)
        status = KINDS[name[1]].status
        if not status:
            step = len(prompt.results) if prompt.agent == "Billing" else 0
            return ToolCall("Think", {"input": f"Step {step}."})
        return contract(status, f"For {name[0]}.", data={"notes": "x" * padding})

    return {"Triage": triage, "Billing": specialist, "Orders": specialist}


def converse(teams, total, kinds=tuple(KINDS)):
    """The response to each of `total` new conversations, by its name."""
    mix = list(product(kinds, teams))
    planned = {
        f"{mix[n % len(mix)][0]}#{next(_numbers)}": mix[n % len(mix)][1] for n in range(total)
    }
    with ThreadPoolExecutor(AT_ONCE) as pool:
        responses = pool.map(lambda name: planned[name].post([{"text": name}]), planned)
        return dict(zip(planned, responses, strict=True))


@dataclass(frozen=True)
class Outcome:
    status_code: int
    model_calls: dict[str, int]
    decisions: list[str]
    names: set[str]
    """The conversations that its models or its guard's log mention."""
    verdict: tuple[bool, str, int] | None
    """What the Outcome node said: whether it was handled, what ended it, and its model calls."""


def expected(name):
    kind = KINDS[_NAME.match(name)[1]]
    calls = dict(zip(("orchestrator", "specialists"), kind.model_calls, strict=True))
    verdict = kind.is_handled, kind.ended_by, sum(kind.model_calls)
    return Outcome(200, calls, kind.decisions, {name}, verdict)


def outcomes(teams, responses, recording):
    """What became of each conversation, and the id of each one's execution that succeeded."""
    calls = {name: [] for name in responses}
    for call in recording.calls():
        calls[_NAME.match(call.prompt.task)[0]].append(call.prompt)
    logs, ids = {}, {}
    for team in teams:
        for execution in team.n8n.client.executions(team.workflow.id):
            # An execution that died with its worker has no data.
            if execution["status"] != "success":
                continue
            runs = execution["data"]["resultData"]["runData"]
            name = runs["Items"][0]["data"]["main"][0][0]["json"]["text"]
            logs[name] = entries(runs["Guard"])
            ids[name] = str(execution["id"])

    def outcome(name):
        roles = Counter(
            "orchestrator" if p.agent == "Triage" else "specialists" for p in calls[name]
        )
        log = logs.get(name, [])
        report = responses[name].json()[0]["hardwall"] if responses[name].ok else None
        verdict = report and (report["ok"], report["endedBy"], report["usage"]["modelCalls"])
        seen = json.dumps([log, report, [prompt.messages for prompt in calls[name]]])
        decisions = [entry["rule"] or entry["decision"] for entry in log]
        names = {found[0] for found in _NAME.finditer(seen)}
        return Outcome(responses[name].status_code, dict(roles), decisions, names, verdict)

    return {name: outcome(name) for name in responses}, ids
