"""Reads the items that an agent was given, and the earlier items that they were made from."""

from typing import Any, NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import DAMAGE, Execution, outputs_of, source_of


class Place(NamedTuple):
    """One item of one output of one run."""

    node: str
    run: int
    output: int
    item: int


def input_places(execution: Execution, agent: str, run: Json) -> list[Place]:
    """Empty where the data does not show them."""
    graph = execution.graph
    try:
        node, index, output, _ = _place(source_of(run), 0)
        # After a tool call, AI Agent 3 records a first output, whichever one it is wired to.
        outputs = graph.outputs(source) if (source := graph.node(node)) else ()
        wired = [number for number, targets in enumerate(outputs) if graph.node(agent) in targets]
        output = wired[0] if len(wired) == 1 else output
        items = outputs_of(execution.stored_runs[node][index] or {})[output] or ()
    except DAMAGE:
        return []
    return [Place(node, index, output, item) for item in range(len(items))]


def _place(source: Json, item: int) -> Place:
    run, output = source.get("previousNodeRun") or 0, source.get("previousNodeOutput") or 0
    return Place(source["previousNode"], run, output, item)


def field_at(execution: Execution, place: Place, node: str | None, path: list[str]) -> Any:
    """A field of the item, or of the item of `node` that it came from. None if it is not known."""
    passed = set()
    try:
        while place not in passed:
            passed.add(place)
            run: Any = execution.stored_runs[place.node][place.run]
            item = run["data"]["main"][place.output][place.item]
            if node in (None, place.node):
                value = item["json"]
                for key in path:
                    value = value[int(key) if type(value) is list else key]
                return value
            (link,) = paired if type(paired := item["pairedItem"]) is list else [paired]
            place = _place(run["source"][link.get("input") or 0], link["item"])
    except DAMAGE:
        pass
    return None
