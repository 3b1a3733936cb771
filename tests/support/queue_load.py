"""Healthy and looping conversations, many at once, and what each of them must come to.

All of one kind make the very same tool calls, and each specialist signs its reply with the name of
the conversation. So a shared ledger would skip a model call and replay a stranger's reply.
"""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count, product

from hardwall.n8n.builders import ai_nodes
from hardwall.n8n.builders.parameters import Expression, from_ai
from hardwall.n8n.builders.workflow import Node
from hardwall.testing import ToolCall
from tests.support.guard_rig import (
    AI,
    SPECIALIST_ITERATIONS,
    VERSIONS,
    Rig,
    ask,
    contract,
    entries,
    plan,
)

AT_ONCE = 20
_NAME = re.compile(r"\b([a-z]+)#\d+")
_numbers = count()


@dataclass(frozen=True)
class Kind:
    steps: list
    status: str | None
    """What its specialists answer. With None they never stop calling their tool."""
    specialist_calls: int
    decisions: list[str]


KINDS = {
    "healthy": Kind(
        [ask("Billing", "Refund it", "fee"), ask("Orders", "Track it", "parcel")],
        "resolved",
        2,
        ["allowed"] * 2,
    ),
    "pingpong": Kind(
        [ask(name, f"Explain it ({n})", "fee") for n, name in enumerate(["Billing", "Orders"] * 2)],
        "out_of_scope",
        2,
        ["allowed", "max_attempts", "topic_closed", "topic_closed"],
    ),
    "repeating": Kind(
        [ask("Billing", "Refund it", "fee")] * 3,
        "resolved",
        1,
        ["allowed", "identical_call", "identical_call"],
    ),
    "renaming": Kind(
        [ask("Billing", f"Explain it ({n})", f"fee {n}") for n in range(5)],
        "out_of_scope",
        4,
        ["allowed"] * 4 + ["max_out_of_scope"],
    ),
    "flooding": Kind(
        [[ask("Orders", f"Track it ({n})", f"parcel {n}") for n in range(9)]],
        "resolved",
        8,
        ["allowed"] * 8 + ["max_delegations"],
    ),
    "stuck": Kind(
        [ask("Orders", "Track it", "parcel")], None, SPECIALIST_ITERATIONS, ["unusable_reply"]
    ),
}


def deploy_team(n8n, version, *, guarded=True):
    """Billing is a sub-workflow and Orders an AI Agent Tool. Both learn the conversation's name."""
    rig = Rig(version)
    into = rig.guard() if guarded else rig.triage
    name = "{{ $('Items').first().json.text }}"
    task = from_ai("task", "What to do")
    agent = ai_nodes.agent(
        "Billing", prompt=Expression("{{ $json.name }}"), system="Help.", max_iterations=2
    )
    rig.workflow_tool(
        "Billing",
        into,
        replace(agent, version=version),
        values={"task": task, "name": Expression(name)},
        sub_nodes=[ai_nodes.openai_model("Model", "any")],
    )
    orders = rig.agent_tool("Orders", into, Expression(f"{name} {{{{ $fromAI('task') }}}}"))
    rig.plug(Node("Think", f"{AI}.toolThink", 1.1, {}, "ai_tool"), orders)
    return rig.deploy(n8n)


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
            return ToolCall("Think", {"input": "Hm."})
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


def expected(name):
    kind = KINDS[_NAME.match(name)[1]]
    calls = {"orchestrator": len(kind.steps) + 1, "specialists": kind.specialist_calls}
    return Outcome(200, calls, kind.decisions, {name})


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
        seen = json.dumps([log, [prompt.messages for prompt in calls[name]]])
        decisions = [entry["rule"] or entry["decision"] for entry in log]
        names = {found[0] for found in _NAME.finditer(seen)}
        return Outcome(responses[name].status_code, dict(roles), decisions, names)

    return {name: outcome(name) for name in responses}, ids
