"""Makes up data that fits: a value for a JSON Schema, and an item for a workflow's expressions."""

import re
from dataclasses import dataclass
from functools import reduce
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.workflows.graph import Graph, texts_in

_FORMATS = {
    "date": "2025-03-14",
    "date-time": "2025-03-14T09:30:00Z",
    "email": "ada@example.com",
    "uri": "https://example.com/page",
    "uuid": "3f2b8c1e-5d4a-4b6f-9a7c-1e2d3c4b5a69",
}
_STEP = re.compile(r"""\??\.(\w+)|\[['"]([^'"]+)['"]\]|\[(\d)\]""")
_PATH = re.compile(rf"(?:\$|\.)json((?:{_STEP.pattern})+)(\()?")
_LIST_METHODS = {"map", "filter", "forEach", "join", "find", "reduce", "some", "every", "sort"}
_NUMERIC = re.compile(r"(threshold|score|count|amount|price|limit)$", re.IGNORECASE)
_TEXT = {"type": "string"}
_DEEPEST = 12


@dataclass(frozen=True)
class Filler:
    """Fills in a schema. `contrary` takes the last choice of each enum, and says no to booleans."""

    schema: Json
    text: str
    contrary: bool = False

    def value(self) -> Any:
        return self._fill(self.schema, "value", 0)

    def _fill(self, schema: Any, name: str, depth: int) -> Any:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return None
        if "$ref" in schema:
            target = reduce(_member, schema["$ref"].split("/")[1:], self.schema)
            return self._fill(target, name, depth + 1)
        if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
            return choices[-1 if self.contrary else 0]
        branches = [branch for key in ("anyOf", "oneOf", "allOf") for branch in schema.get(key, [])]
        if usable := [branch for branch in branches if "not" not in branch]:
            return self._fill(usable[0], name, depth + 1)
        # A tool's JSON argument has no type, and n8n refuses an empty object for it.
        kind = schema.get("type", "object")
        match kind[0] if isinstance(kind, list) else kind:
            case "object":
                is_open = schema.get("additionalProperties") is not False
                fields = schema.get("properties") or ({"note": _TEXT} if is_open else {})
                return {k: self._fill(field, k, depth + 1) for k, field in fields.items()}
            case "array":
                member = self._fill(schema.get("items") or _TEXT, name, depth + 1)
                return [member] * max(1, schema.get("minItems", 1))
            case "number" | "integer":
                return min(max(3, schema.get("minimum", 3)), schema.get("maximum", 10**9))
            case "boolean":
                return not self.contrary
            case "null":
                return None
        text = _FORMATS.get(schema.get("format", "")) or f"{name}: {self.text}"
        return text.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]


def _member(holder: Any, key: str) -> Any:
    return holder[int(key)] if isinstance(holder, list) else holder.get(key, {})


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
