"""Takes the secrets out of a recording, and out of the workflows that are saved with it."""

import copy
import json
import re
from collections.abc import Collection, Sequence
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.node_runs import compact
from hardwall.n8n.workflows.graph import Graph, GraphNode, embedded, texts_in
from hardwall.n8n.workflows.walls import code_of
from hardwall.secrets import HIDDEN, Mask, holds_key, is_secret_header, is_secret_name
from hardwall.trace.privacy import masked, secrets_in, secrets_typed_in

_CODE_KEYS = "jsCode", "pythonCode", "functionCode"
_EXPRESSION = re.compile(r"(\{\{.*?\}\})", re.DOTALL)
_STRING_OR_COMMENT = re.compile(
    r"""(["'])(?:(?!\1)[^\\\n]|\\.)*+\1?|`(?:[^`\\]|\\.)*+`?|(?://|#).*+|/\*(?s:.*?)(?:\*/|\Z)"""
)
_REFERENCE = re.compile(r"\{\{|\}\}|\$[({]|\$(?:json|env|vars|input|node|secrets|fromAI)\b")
_WRITTEN = {"items", "task", "text", "parsed", "arguments", "result", "error"}
_LEFT_OUT = "credentials", "notes", "webhookId"


def secrets_of(executions: Sequence[Execution]) -> set[str]:
    """Those that `hardwall trace` hides, and those of the nodes that did not run."""
    nodes = (node for each in executions for node in each.graph.all_nodes if not _is_ours(node))
    typed = {secret for node in nodes for secret in secrets_typed_in(node.get())}
    found = typed.union(*map(secrets_in, executions))
    # An expression that fetches a secret is none itself.
    return {secret for secret in found if not _REFERENCE.search(secret)}


def hidden_recording(recording: Json, secrets: Collection[str]) -> Json:
    """Names stay as they are, since a replay finds the nodes by them."""
    mask, hidden = Mask(compact(recording), secrets), copy.deepcopy(recording)
    tasks = [task for tasks in hidden["agents"].values() for task in tasks]
    turns = [turn for task in tasks for turn in task["turns"]]
    calls = [call for turn in turns for call in turn.get("calls", ())]
    results = [entry for entries in hidden["results"].values() for entry in entries]
    for holder in hidden, *tasks, *turns, *calls, *results:
        for key in holder.keys() & _WRITTEN:
            holder[key] = masked(holder[key], mask)
    # A workflow may read a request's header, so each keeps its place.
    for item, was in zip(hidden["items"], recording["items"], strict=True):
        if isinstance(was.get("headers"), dict):
            item["headers"] = {
                name: HIDDEN if is_secret_header(name) else masked(value, mask)
                for name, value in was["headers"].items()
            }
    return hidden


def hidden_workflow(execution: Execution, secrets: Collection[str]) -> Json:
    """The workflow that ran, with no credential, note or pinned data."""
    graph, nodes = Graph(copy.deepcopy(execution.graph.raw)), []
    for node in graph.all_nodes:
        nodes.append({key: value for key, value in node.raw.items() if key not in _LEFT_OUT})
        if not _is_ours(node):
            _hide_in(node.get(), Mask(compact(node.get()), secrets))
    connections = embedded(graph.raw.get("connections"), dict)
    about = {"id": execution.workflow_id, "name": graph.label or "Workflow"}
    return about | {"nodes": nodes, "connections": connections, "settings": graph.settings}


def _is_ours(node: GraphNode) -> bool:
    """Hardwall's pasted Python speaks of keys and tokens, and holds none."""
    return code_of(node).startswith("# Hardwall ")


def _hide_in(parameters: Any, mask: Mask) -> None:
    def in_quotes(found: re.Match[str]) -> str:
        part = found[0]
        end = {"/*": "*/", "//": "\n"}.get(part[:2], part[0])
        inside = part[1:].removesuffix(end)
        return part[0] + mask(inside) + part[1 + len(inside) :]

    def in_code(code: str) -> str:
        # Outside its strings, `token = read()` is code that must go on working.
        code = _STRING_OR_COMMENT.sub(in_quotes, code)
        return "".join(mask(line) if holds_key(line) else line for line in code.splitlines(True))

    for holder, key, text in list(texts_in(parameters)):
        if key in _CODE_KEYS:
            holder[key] = in_code(text)
        elif text.startswith("=") and "{{" in text:
            parts = enumerate(_EXPRESSION.split(text))
            holder[key] = "".join(in_code(part) if n % 2 else mask(part) for n, part in parts)
        elif text and is_secret_name(str(holder.get("name") if key == "value" else key)):
            holder[key] = HIDDEN
        elif (hidden := mask(text)) != text and (inner := embedded(text.removeprefix("="), dict)):
            # JSON, such as a parser's example, must stay JSON.
            holder[key] = json.dumps(masked(inner, mask), ensure_ascii=False)
        else:
            holder[key] = hidden
