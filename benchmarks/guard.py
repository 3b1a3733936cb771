"""What the Delegation Guard adds to a delegation, in one real n8n."""

import json
import statistics
import time
from dataclasses import replace

from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.parameters import from_ai
from hardwall.n8n.builders.workflow import Workflow
from hardwall.testing import Answer, Deployed, N8n, Prompt, ToolCall, start_n8n
from scripts.pack import packed_nodes

CASES = (1, 1, 61), (8, 1, 21), (8, 200, 11)
"""Delegations in a turn, order lines in each reply, and rounds."""
SCHEMA = {
    "type": "object",
    "required": ["lines"],
    "properties": {"lines": {"type": "array", "items": {"required": ["sku", "price"]}}},
}


def deploy(n8n: N8n, version: float, *, guarded: bool) -> Deployed:
    canvas = Workflow()
    agent = ai_nodes.agent("Triage", prompt="Help.", system="Delegate.", max_iterations=10)
    agent = port = canvas.add(replace(agent, version=version), (200, 0))
    canvas.chain(canvas.add(nodes.webhook("In", "in"), (0, 0)), agent)
    if guarded:
        port = ai_nodes.delegation_guard("Guard", data_schemas={"Orders": SCHEMA})
        canvas.connect(canvas.add(port, (400, 200)), agent)
    specialist = ai_nodes.agent_tool(
        "Orders", description="Orders", prompt=from_ai("task", ""), system="Go.", max_iterations=2
    )
    canvas.connect(canvas.add(replace(specialist, version=min(version, 3)), (400, 400)), port)
    for owner in agent, specialist:
        model = ai_nodes.openai_model(f"{owner.name} Model", "any")
        canvas.connect(canvas.add(model, (0, 600)), owner)
    return n8n.deploy(canvas.to_json("Benchmark"))


def timed(n8n: N8n, workflow: Deployed, delegations: int, lines: int) -> float:
    """Milliseconds of the whole request, for each delegation."""
    data = {"lines": [{"sku": f"LAMP-{n}", "price": 18.5 + n} for n in range(lines)]}
    reply = json.dumps({"status": "resolved", "summary": "Found.", "data": data, "missing": []})

    def triage(prompt: Prompt) -> Answer:
        done = len(prompt.results)
        return "Done" if done == delegations else ToolCall("Orders", {"task": f"Find {done}."})

    with n8n.model.play({"Triage": triage, "Orders": lambda _: reply}) as recording:
        start = time.perf_counter()
        n8n.post(workflow, {}).raise_for_status()
        elapsed = time.perf_counter() - start
    if len(recording.calls("Orders")) != delegations:
        raise RuntimeError("A delegation did not reach its specialist.")
    # Storing this execution must not be timed as part of the next.
    n8n.last_execution(workflow)
    return elapsed * 1000 / delegations


def compare(n8n: N8n) -> None:
    print(f"{'median ms a delegation':40}{'without':>10}{'with':>10}{'added':>10}")
    for version in 3.1, 2.2:
        teams = [deploy(n8n, version, guarded=guarded) for guarded in (False, True)]
        for delegations, lines, rounds in CASES:
            # In turns, so that noise hits both alike.
            times = [
                [timed(n8n, team, delegations, lines) for team in teams] for _ in range(rounds)
            ]
            bare, guarded = map(statistics.median, zip(*times, strict=True))
            added = statistics.median(after - before for before, after in times)
            case = f"Agent {version}, {delegations} a turn, {lines}-line reply"
            print(f"{case:40}{bare:10.1f}{guarded:10.1f}{added:10.1f}")


def main() -> None:
    with start_n8n(packages=[packed_nodes()]) as n8n:
        print("\nAn AI Agent Tool with and without the Delegation Guard, on the scripted model")
        compare(n8n)
