"""Contract Gate against the pasted Python, in one real n8n."""

import json
import statistics
import time

from hardwall.n8n import Json
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.workflow import Node, Workflow
from hardwall.snippets.bundle import build_snippet
from hardwall.testing import Deployed, N8n, start_n8n
from scripts.pack import packed_nodes

ROUNDS = {1: 21, 10_000: 3}


def contract(number: int) -> Json:
    data = {"order_id": f"ML-{number}", "lines": [{"sku": "LAMP-2", "price": 18.5 + number}]}
    return {"status": "resolved", "summary": f"Order {number} left.", "data": data, "missing": []}


def reply(number: int) -> Json:
    """Clean, fenced, in Python's spelling, and cut short, in turn."""
    clean = json.dumps(contract(number))
    texts = f"Here it is:\n```json\n{clean}\n```", clean, repr(contract(number)), clean[:70]
    return {"output": texts[number % 4]}


def deploy(n8n: N8n, node: Node) -> Deployed:
    """The node between a webhook's list of items and an answer of one item."""
    split = Node("Split", "n8n-nodes-base.splitOut", 1, {"fieldToSplitOut": "body.items"})
    steps = nodes.webhook("In", "in"), split, node, Node("First", "n8n-nodes-base.limit", 1)
    canvas = Workflow()
    canvas.chain(*(canvas.add(step, (200 * n, 0)) for n, step in enumerate(steps)))
    return n8n.deploy(canvas.to_json("Benchmark"))


def timed(n8n: N8n, workflow: Deployed, items: list[Json]) -> tuple[float, float]:
    """Milliseconds in the node, as n8n records them, and for the whole request."""
    start = time.perf_counter()
    n8n.post(workflow, {"items": items}).raise_for_status()
    whole = (time.perf_counter() - start) * 1000
    [run] = n8n.last_execution(workflow)["data"]["resultData"]["runData"]["Timed"]
    if sum(map(len, run["data"]["main"])) != len(items):
        raise RuntimeError("The node did not return one item for each item.")
    return run["executionTime"], whole


def compare(n8n: N8n) -> None:
    print(f"{'':22}{'in the node':^28}{'whole request':^28}")
    print(f"{'median ms':22}" + f"{'gate':>8}{'Python':>10}{'ratio':>10}" * 2)
    for operation, item in ("normalize", reply), ("extract", reply), ("validate", contract):
        gate = Node("Timed", "n8n-nodes-hardwall.contractGate", 1, {"operation": operation})
        pasted = nodes.python_code("Timed", build_snippet(operation))
        workflows = [deploy(n8n, node) for node in (gate, pasted)]
        for size, rounds in ROUNDS.items():
            items = [*map(item, range(size))]
            # In turns, so that noise hits both alike.
            times = [[timed(n8n, workflow, items) for workflow in workflows] for _ in range(rounds)]
            row = f"{operation}, {size:,}".ljust(22)
            for measure in 0, 1:
                ours, theirs = (
                    statistics.median(turn[n][measure] for turn in times) for n in (0, 1)
                )
                # n8n records whole milliseconds.
                row += f"{ours:8.0f}{theirs:10.0f}{theirs / max(ours, 1):9.1f}x"
            print(row)


def main() -> None:
    with start_n8n(packages=[packed_nodes()]) as n8n:
        print("\nContract Gate and the pasted Python, which runs on the stand-in runner")
        compare(n8n)
