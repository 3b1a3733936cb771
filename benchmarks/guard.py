"""What the Delegation Guard adds to a delegation, and the Model Guard to a model call, in n8n."""

import json
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.parameters import Expression, from_ai
from hardwall.n8n.builders.workflow import Node, Workflow
from hardwall.testing import Answer, Deployed, N8n, Prompt, Script, ToolCall, start_n8n
from scripts.pack import packed_nodes

CASES = (1, 1, 61), (8, 1, 21), (8, 200, 11)
"""Delegations in a turn, order lines in each reply, and rounds."""
PROMPTS = (100, 21), (100_000, 11)
"""Bytes in the customer's message, and rounds."""
MODEL_CALLS = 10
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


def deploy_lone_agent(n8n: N8n, version: float, *, guarded: bool) -> Deployed:
    canvas, prompt = Workflow(), Expression("{{ $json.body.text }}")
    agent = ai_nodes.agent("Triage", prompt=prompt, system="Think.", max_iterations=2 * MODEL_CALLS)
    agent = port = canvas.add(replace(agent, version=version), (200, 0))
    canvas.chain(canvas.add(nodes.webhook("In", "in"), (0, 0)), agent)
    if guarded:
        canvas.connect(port := canvas.add(ai_nodes.model_guard("Budget"), (200, 200)), agent)
    canvas.connect(canvas.add(ai_nodes.openai_model("Model", "any"), (200, 400)), port)
    think = Node("Think", "@n8n/n8n-nodes-langchain.toolThink", 1.1, {}, "ai_tool")
    canvas.connect(canvas.add(think, (400, 200)), agent)
    return n8n.deploy(canvas.to_json("Benchmark"))


def timed(
    n8n: N8n, workflow: Deployed, scripts: dict[str, Script], calls: int, text: str = ""
) -> float:
    """Milliseconds of the whole request, for each of the `calls` to the last of the `scripts`."""
    with n8n.model.play(scripts) as recording:
        start = time.perf_counter()
        n8n.post(workflow, {"text": text}).raise_for_status()
        elapsed = time.perf_counter() - start
    if len(recording.calls([*scripts][-1])) != calls:
        raise RuntimeError("The run did not make the calls that it was scripted to make.")
    # Storing this execution must not be timed as part of the next.
    n8n.last_execution(workflow)
    return elapsed * 1000 / calls


def delegating(delegations: int, lines: int) -> dict[str, Script]:
    data = {"lines": [{"sku": f"LAMP-{n}", "price": 18.5 + n} for n in range(lines)]}
    reply = json.dumps({"status": "resolved", "summary": "Found.", "data": data, "missing": []})

    def triage(prompt: Prompt) -> Answer:
        done = len(prompt.results)
        return "Done" if done == delegations else ToolCall("Orders", {"task": f"Find {done}."})

    return {"Triage": triage, "Orders": lambda _: reply}


def thinking(prompt: Prompt) -> Answer:
    made = len(prompt.results) + 1
    return "Done" if made == MODEL_CALLS else ToolCall("Think", {"input": f"Step {made}."})


def print_row(
    case: str, teams: list[Deployed], measure: Callable[[Deployed], float], rounds: int
) -> None:
    # In turns, so that noise hits both alike.
    times = [list(map(measure, teams)) for _ in range(rounds)]
    bare, guarded = map(statistics.median, zip(*times, strict=True))
    added = statistics.median(after - before for before, after in times)
    print(f"{case:40}{bare:10.1f}{guarded:10.1f}{added:10.1f}")


def compare_delegations(n8n: N8n) -> None:
    print("\nAn AI Agent Tool with and without the Delegation Guard, on the scripted model")
    print(f"{'median ms a delegation':40}{'without':>10}{'with':>10}{'added':>10}")
    for version in 3.1, 2.2:
        teams = [deploy(n8n, version, guarded=guarded) for guarded in (False, True)]
        for delegations, lines, rounds in CASES:
            measure = partial(timed, n8n, scripts=delegating(delegations, lines), calls=delegations)
            case = f"Agent {version}, {delegations} a turn, {lines}-line reply"
            print_row(case, teams, measure, rounds)


def compare_model_calls(n8n: N8n) -> None:
    print(f"\nA lone agent with and without the Model Guard, in turns of {MODEL_CALLS} model calls")
    print(f"{'median ms a model call':40}{'without':>10}{'with':>10}{'added':>10}")
    for version in 3.1, 2.2:
        teams = [deploy_lone_agent(n8n, version, guarded=guarded) for guarded in (False, True)]
        for size, rounds in PROMPTS:
            text = "lamp " * (size // 5)
            measure = partial(
                timed, n8n, scripts={"Triage": thinking}, calls=MODEL_CALLS, text=text
            )
            print_row(f"Agent {version}, {size:,}-byte message", teams, measure, rounds)


def main() -> None:
    with start_n8n(packages=[packed_nodes()]) as n8n:
        compare_delegations(n8n)
        compare_model_calls(n8n)
