"""The note that marks a workflow as a build, and says what was written or pushed.

It is kept in the workflow itself, so that every machine that pushes the team sees it.
"""

import copy
import hashlib
import json
import re
from typing import NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds

BUILT_BY = "Built by Hardwall. To change it, edit the team file and build again."
_STAMP = re.compile(r"\n\n`hardwall (\w+) ([\w-]+) (\w+) (\w+)`")
# The checksum is written as a link definition, which Markdown does not show.
_CHECKSUM = re.compile(r"\n\n\[checksum\]: #(\w+)")
_OWN_SETTINGS = ("executionOrder", "executionTimeout")


class Stamp(NamedTuple):
    key: str
    """The workflow's id in the build."""
    id: str
    """Its id in n8n, which a duplicate does not share."""
    built: str
    """The `fingerprint` of what was sent."""
    stored: str
    """The `fingerprint` of what n8n made of that."""


def is_build(workflow: Json) -> bool:
    return _note(workflow) is not None


def with_checksum(workflow: Json) -> Json:
    """A copy for a file, in which an edit by hand can be told. Layout and key order are none."""
    workflow = copy.deepcopy(workflow)
    if note := _note(workflow):
        note["content"] = _CHECKSUM.sub("", note["content"])
        note["content"] += f"\n\n[checksum]: #{_digest(workflow)}"
    return workflow


def has_checksum(workflow: Json) -> bool:
    note = _note(workflow)
    return bool(note and _CHECKSUM.search(note["content"]))


def stamp_of(workflow: Json) -> Stamp | None:
    note = _note(workflow)
    found = note and _STAMP.search(note["content"])
    return Stamp(*found.groups()) if found else None


def stamped(workflow: Json, stamp: Stamp | None) -> Json:
    workflow = copy.deepcopy(workflow)
    if note := _note(workflow):
        line = f"\n\n`hardwall {' '.join(stamp)}`" if stamp else ""
        note["content"] = _STAMP.sub("", note["content"]) + line
    return workflow


def fingerprint(workflow: Json) -> str:
    """Changes with everything that a push would overwrite."""
    nodes = {
        node["name"]: {key: value for key, value in node.items() if key != "id"}
        for node in stamped(workflow, None)["nodes"]
    }
    settings = [(workflow.get("settings") or {}).get(key) for key in _OWN_SETTINGS]
    return _digest([workflow["name"], nodes, workflow["connections"], settings])


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def keeping_choices(workflow: Json, stored: Json) -> Json:
    """A copy with the node ids in `stored`, and its credentials unless the build names others.

    n8n cannot look up a name that two credentials share, so the id picked in the editor stays.
    """
    workflow = copy.deepcopy(workflow)
    earlier = {_identity(node): node for node in stored["nodes"]}
    for node in workflow["nodes"]:
        old = earlier.get(_identity(node), {})
        node |= {key: old[key] for key in ("id", "credentials") if key in old and key not in node}
        for kind, chosen in (old.get("credentials") or {}).items():
            if node["credentials"].get(kind, {}).get("name") == chosen.get("name"):
                node["credentials"][kind] = chosen
    return workflow


def _identity(node: Json) -> str:
    """A credential must not follow a node to another address."""
    parameters = node.get("parameters") or {}
    options = parameters.get("options")
    address = options.get("baseURL") if isinstance(options, dict) else None
    return json.dumps([node["name"], node["type"], parameters.get("url"), address])


def _note(workflow: Json) -> Json | None:
    for node in workflow.get("nodes") or ():
        parameters: Json = node.get("parameters") or {}
        is_note = kinds.kind_of(node.get("type", "")) == kinds.STICKY_NOTE
        if is_note and BUILT_BY in str(parameters.get("content")):
            return parameters
    return None
