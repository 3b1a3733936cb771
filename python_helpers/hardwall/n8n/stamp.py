"""The line in a workflow's note that says what was pushed.

It is kept in the workflow itself, so that every machine that pushes the team sees it.
"""

import copy
import hashlib
import json
import re
from typing import NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds

_MARK = re.compile(r"(Built|Converted) by Hardwall\.")
# The settings are written as a link definition, which Markdown does not show.
_STAMP = re.compile(r"\n\n`hardwall ([\w-]+) ([\w-]+) (\w+) (\w+)`(?:\n\n\[settings\]: #(\S+))?")
_OWN_SETTINGS = ("executionOrder", "executionTimeout")
_FILLED_IN = ("id", "credentials", "webhookId")
"""The keys of a node that n8n may add or change as it stores a workflow."""


class Stamp(NamedTuple):
    key: str
    """The workflow's id in its file."""
    id: str
    """Its id in n8n, which a duplicate does not share."""
    built: str
    """The `fingerprint` of what was sent."""
    stored: str
    """The `fingerprint` of what n8n made of that, or until that is known, the `outline`."""
    settings: str
    """The settings that were sent, as `pushed_settings` records them."""


def own_note(workflow: Json) -> Json | None:
    """The parameters of the sticky note which says that Hardwall built or converted this."""
    for node in workflow.get("nodes") or ():
        if isinstance(node, dict) and kinds.kind_of(str(node.get("type"))) == kinds.STICKY_NOTE:
            parameters = node.get("parameters")
            if isinstance(parameters, dict) and _MARK.search(str(parameters.get("content"))):
                return parameters
    return None


def stamp_of(workflow: Json) -> Stamp | None:
    note = own_note(workflow)
    found = note and _STAMP.search(note["content"])
    return Stamp(*found.groups("")) if found else None


def stamped(workflow: Json, stamp: Stamp | None) -> Json:
    workflow = copy.deepcopy(workflow)
    if note := own_note(workflow):
        line = f"\n\n`hardwall {' '.join(stamp[:-1])}`" if stamp else ""
        line += f"\n\n[settings]: #{stamp.settings}" if stamp and stamp.settings else ""
        note["content"] = _STAMP.sub("", note["content"]) + line
    return workflow


def fingerprint(workflow: Json) -> str:
    """Changes with everything that a push would overwrite, but for most settings."""
    settings = [(workflow.get("settings") or {}).get(key) for key in _OWN_SETTINGS]
    return digest([workflow["name"], _nodes(workflow, ("id",)), workflow["connections"], settings])


def outline(workflow: Json) -> str:
    """Like `fingerprint`, but the same before and after n8n has stored the workflow."""
    return digest([workflow["name"], _nodes(workflow, _FILLED_IN), workflow["connections"]])


def _nodes(workflow: Json, left_out: tuple[str, ...]) -> Json:
    return {
        node["name"]: {key: value for key, value in node.items() if key not in left_out}
        for node in stamped(workflow, None)["nodes"]
    }


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def keeping_choices(workflow: Json, stored: Json) -> Json:
    """A copy with the ids in `stored`, and its credentials unless the build names others.

    n8n cannot look up a name that two credentials share, so the id picked in the editor stays.
    """
    workflow = copy.deepcopy(workflow)
    earlier = {_identity(node): node for node in stored["nodes"]}
    for node in workflow["nodes"]:
        old = earlier.get(_identity(node), {})
        node |= {key: old[key] for key in _FILLED_IN if key in old and key not in node}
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
