"""Changes the nodes, connections and settings of a workflow in place."""

import copy
import json
from collections.abc import Iterator, Mapping, Set

from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.connections import Edge, connect, entries_from
from hardwall.n8n.workflows.graph import MAIN, MODEL, TOOL, Graph, GraphNode, embedded


def set_parameter(node: GraphNode, *path: str, value: object) -> None:
    """Set the parameter at `path`, such as `"options", "maxIterations"`."""
    holder: Json = node.raw
    for key in ("parameters", *path[:-1]):
        if not isinstance(holder.get(key), dict):
            holder[key] = {}
        holder = holder[key]
    holder[path[-1]] = value


def set_setting(graph: Graph, name: str, value: object) -> None:
    """Set a workflow setting, such as `executionTimeout`."""
    settings = {**graph.settings, name: value}
    is_text = isinstance(graph.raw.get("settings"), str)
    graph.raw["settings"] = json.dumps(settings, separators=(",", ":")) if is_text else settings


def is_editable(graph: Graph) -> bool:
    """False where the nodes or connections are stored as text, or are absent."""
    nodes, connections = graph.raw.get("nodes"), graph.raw.get("connections")
    return isinstance(nodes, list) and isinstance(connections, dict)


def add_node(graph: Graph, node: Json) -> None:
    graph.raw["nodes"].append(node)


def remove_nodes(graph: Graph, names: Set[str], *, emptied: Set[str]) -> None:
    """Removes the nodes and all that mentions them, and unplugs the others from `emptied`."""
    raw, nodes = graph.raw, graph.raw["nodes"]
    removed = [node for node in nodes if isinstance(node, dict) and str(node.get("name")) in names]
    gone, ids = set(map(id, removed)), {str(node.get("id")) for node in removed}
    nodes[:] = [node for node in nodes if id(node) not in gone]
    for name in names:
        raw["connections"].pop(name, None)
        embedded(raw.get("pinData"), dict).pop(name, None)
    for group in embedded(raw.get("nodeGroups"), list):
        if isinstance(group, dict) and isinstance(group.get("nodeIds"), list):
            group["nodeIds"] = [each for each in group["nodeIds"] if str(each) not in ids]
    for source, port, output, entry in list(entries_from(raw["connections"], raw["connections"])):
        if entry["node"] in names or entry["node"] in emptied:
            raw["connections"][source][port][output].remove(entry)


def redirect_input(graph: Graph, old: str, new: str) -> None:
    """Whatever fed the node `old` feeds `new` instead."""
    connections = graph.raw["connections"]
    for _, port, _, entry in entries_from(connections, list(connections)):
        if (port, entry["node"]) == (MAIN, old):
            entry["node"] = new


def connect_tool(graph: Graph, tool: str, holder: str) -> None:
    connect(graph.raw["connections"], Edge(tool, TOOL, 0, holder))


def move_tool(graph: Graph, tool: str, old_holder: str, new_holder: str) -> None:
    for _, port, _, entry in entries_from(graph.raw["connections"], [tool]):
        if (port, entry["node"]) == (TOOL, old_holder):
            entry["node"] = new_holder


def route_model(graph: Graph, model: str, relay: str, users: Set[str]) -> None:
    """Wires `model` into `relay`, and that into each port of `users` that the model was in."""
    connections = graph.raw["connections"]
    moving = [
        (output, entry)
        for _, port, output, entry in entries_from(connections, [model])
        if port == MODEL and entry["node"] in users
    ]
    connections[relay] = {MODEL: [[dict(entry) for _, entry in moving]]}
    outputs, moved = connections[model][MODEL], {id(entry) for _, entry in moving}
    for output in {output for output, _ in moving}:
        outputs[output] = [entry for entry in outputs[output] if id(entry) not in moved]
    outputs[moving[0][0]].append({"node": relay, "type": MODEL, "index": 0})


def linked(workflow: Json, ids: Mapping[str, str]) -> Json:
    """A copy that calls its sub-workflows by the ids that n8n gave them."""
    workflow = copy.deepcopy(workflow)
    for node, path in _links(workflow):
        if new := ids.get(str(node.get(*path))):
            set_parameter(node, *path, value=new)
    return workflow


def called_ids(workflow: Json) -> list[str]:
    return [str(node.get(*path)) for node, path in _links(workflow)]


def _links(workflow: Json) -> Iterator[tuple[GraphNode, tuple[str, ...]]]:
    """Each parameter that names a workflow."""
    for node in Graph(workflow).all_nodes:
        if node.kind in kinds.CALLERS:
            is_wrapped = isinstance(node.get("workflowId"), dict)
            yield node, ("workflowId", "value") if is_wrapped else ("workflowId",)
            # A tool that calls the guard workflow names its specialist's workflow in a field.
            if node.get(*(field := ("workflowInputs", "value", "specialist"))):
                yield node, field
