"""Makes up one item that fits all of a workflow's expressions."""

import re
from functools import reduce
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.workflows.graph import Graph, texts_in

_STEP = re.compile(r"""\??\.(\w+)|\[['"]([^'"]+)['"]\]|\[(\d)\]""")
_PATH = re.compile(rf"(?:\$|\.)json((?:{_STEP.pattern})+)(\()?")
_LIST_METHODS = {"map", "filter", "forEach", "join", "find", "reduce", "some", "every", "sort"}
_NUMERIC = re.compile(r"(threshold|score|count|amount|price|limit)$", re.IGNORECASE)


def item_for(graph: Graph) -> Json:
    """An item with every field that the workflow's expressions and code read from any item."""
    paths = set()
    for node in graph.nodes:
        for _, _, text in texts_in(node.get()):
            for found in _PATH.finditer(text):
                path = [step[step.lastindex or 0] for step in _STEP.finditer(found[1])]
                if found[0].endswith("(") or path[-1] == "length":
                    path[-1:] = ["0"] if path[-1] in _LIST_METHODS else []
                paths.add(tuple(path))
    tree: Json = {}
    for steps in sorted(paths):
        reduce(lambda holder, key: holder.setdefault(key, {}), steps, tree)
    fields = {name: _grown(name, branch) for name, branch in tree.items()}
    return fields | {"chatInput": "Please see to the spring campaign.", "sessionId": "session"}


def _grown(name: str, branch: Json) -> Any:
    if not branch:
        return 3 if _NUMERIC.search(name) else f"sample {name}"
    if all(map(str.isdigit, branch)):
        return [_grown(name, next(iter(branch.values())))]
    return {key: _grown(key, twig) for key, twig in branch.items()}
