"""Takes the secrets out of a recording, and out of the workflows that are saved with it.

What is hidden keeps its shape, since the workflow that reads it or holds it must still run.
"""

import copy
import json
import re
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.node_runs import compact
from hardwall.n8n.workflows.graph import Graph, GraphNode, embedded, texts_in
from hardwall.n8n.workflows.walls import code_of
from hardwall.secrets import HIDDEN, Mask, holds_key, is_secret_header, is_secret_name
from hardwall.trace.privacy import masked, secrets_in, secrets_typed_in

_CODE_KEYS = "jsCode", "pythonCode", "functionCode"
_SCHEMA_KEYS = "inputSchema", "jsonSchema"
"""A schema may describe a field such as `headers` or `token`, and holds no value of it."""
_EXPRESSION = re.compile(r"(\{\{.*?\}\})", re.DOTALL)
_STRING_OR_COMMENT = re.compile(
    r"""(["'])(?:(?!\1)[^\\\n]|\\.)*+\1?|`(?:[^`\\]|\\.)*+`?|(?://|#).*+|/\*(?s:.*?)(?:\*/|\Z)"""
)
_FILLED_IN = r"\{\{[^{}]*+\}\}|\$\{[^{}]*+\}"
_HEADERS = re.compile(rf"""(?i)headers\\?["']?\s*+[:=]\s*+\{{(?:{_FILLED_IN}|[^{{}}])*+""")
_HEADER = re.compile(
    rf"""(?<![\w-])(?P<start>(?P<name>[\w-]++)\\?["']?\s*+:\s*+(?P<quote>\\?["'`]))"""
    rf"(?P<value>(?:{_FILLED_IN}|(?!(?P=quote)).)*+)(?P<end>(?P=quote))?"
)
# A mask replaces a whole block of headers, but only if it sees the word before the block.
_BEFORE_QUOTED_HEADERS = re.compile(r"""(?i)(?<=headers)(?=\\?["']?\s*+[:=]\s*+\{\s*+\\?["'}])""")
_NAME_FOLLOWS = "$(", "[", "$fromAI("
_SHORTEST_TYPED_KEY = 8
_REFERENCE = re.compile(r"\{\{|\}\}|\$[({]|\$(?:json|env|vars|input|node|secrets|fromAI)\b")
_WRITTEN = {"items", "task", "text", "parsed", "arguments", "result", "error"}
_LEFT_OUT = "credentials", "notes", "webhookId"


def secrets_of(executions: Collection[Execution]) -> set[str]:
    """Those that `hardwall trace` hides, and those of the nodes that did not run."""
    typed = _typed_in(node for each in executions for node in each.graph.all_nodes)
    return typed | _literal(secret for each in executions for secret in secrets_in(each))


def _typed_in(nodes: Iterable[GraphNode]) -> set[str]:
    return _literal(s for node in nodes if not _is_ours(node) for s in secrets_typed_in(node.get()))


def _literal(secrets: Iterable[str]) -> set[str]:
    """An expression that fetches a secret is none itself."""
    return {secret for secret in secrets if not _REFERENCE.search(secret)}


def hidden_recording(recording: Json, secrets: Collection[str]) -> Json:
    """Names stay as they are, since a replay finds the nodes by them."""
    mask, hidden = Mask(compact(recording), secrets), copy.deepcopy(recording)
    tasks = [task for tasks in hidden["agents"].values() for task in tasks]
    turns = [turn for task in tasks for turn in task["turns"]]
    calls = [call for turn in turns for call in turn.get("calls", ())]
    results = [entry for entries in hidden["results"].values() for entry in entries]
    for holder in hidden, *tasks, *turns, *calls, *results:
        for key in holder.keys() & _WRITTEN:
            holder[key] = _hidden(mask, holder[key])
    return hidden


def _hidden(mask: Mask, value: Any) -> Any:
    return masked(value, mask, partial(_blanked, mask))


def _blanked(mask: Mask, value: Any) -> Any:
    if isinstance(value, dict):
        return {
            mask(key): (_blanked if is_secret_header(key) else _hidden)(mask, member)
            for key, member in value.items()
        }
    if isinstance(value, list):
        return [_blanked(mask, member) for member in value]
    if value is None or isinstance(value, bool):
        return value
    return HIDDEN if isinstance(value, str) else 0


def hidden_workflow(graph: Graph, secrets: Collection[str]) -> Json:
    """The workflow with no credential, note or pinned data."""
    nodes = [
        {key: value for key, value in node.raw.items() if key not in _LEFT_OUT}
        | {"parameters": hidden_parameters(node, secrets)}
        for node in graph.all_nodes
    ]
    connections = embedded(graph.raw.get("connections"), dict)
    about = {"name": graph.label or "Workflow", "nodes": nodes, "connections": connections}
    return about | {"settings": graph.settings}


def hidden_parameters(node: GraphNode, secrets: Collection[str]) -> Json:
    parameters = copy.deepcopy(embedded(node.get(), dict))
    if _is_ours(node):
        return parameters
    mask = Mask(compact(parameters), {*secrets, *_typed_in([node])})
    for holder, key, text in list(texts_in(parameters)):
        name = str(holder.get("name") if key == "value" else key)
        if key == "workflowJson" and (inline := Graph(embedded(text.lstrip("="), dict))).all_nodes:
            hidden = hidden_workflow(inline, secrets)
            holder[key] = "=" * text.startswith("=") + json.dumps(hidden, ensure_ascii=False)
        else:
            holder[key] = _hidden_text(mask, name, text)
    return parameters


def _is_ours(node: GraphNode) -> bool:
    """Hardwall's pasted Python speaks of keys and tokens, and holds none."""
    return code_of(node).startswith("# Hardwall ")


def _hidden_text(mask: Mask, name: str, text: str) -> str:
    """One parameter, which may be code, a template, JSON or plain text."""
    if name in _CODE_KEYS:
        # Code also gives that name to the headings of a table, which have no hyphen.
        return _in_code(mask, _without_header_values(text, mark="-"))
    if text.startswith("=") and "{{" in text:
        parts = enumerate(_EXPRESSION.split(_without_header_values(text)))
        in_code = partial(_in_code, mask, is_secret=is_secret_name(name))
        return "".join(in_code(part) if n % 2 else _in_text(mask, part) for n, part in parts)
    if text and is_secret_name(name):
        return HIDDEN
    if not (inner := embedded(text.removeprefix("="), dict)):
        return _in_text(mask, _without_header_values(text))
    is_schema = name in _SCHEMA_KEYS
    hidden = masked(inner, mask, partial(masked, mask=mask)) if is_schema else _hidden(mask, inner)
    return text if hidden == inner else json.dumps(hidden, ensure_ascii=False)


def _without_header_values(text: str, mark: str = "") -> str:
    """Only a header whose name holds `mark` loses its value."""

    def in_header(header: re.Match[str]) -> str:
        if mark not in header["name"] or not is_secret_header(header["name"]):
            return header[0]
        parts = enumerate(re.split(f"({_FILLED_IN})", header["value"]))
        value = "".join(part if n % 2 or not part else HIDDEN for n, part in parts)
        return header["start"] + value + (header["end"] or "")

    return _HEADERS.sub(lambda block: _HEADER.sub(in_header, block[0]), text)


def _in_text(mask: Mask, text: str) -> str:
    return "".join(map(mask, _BEFORE_QUOTED_HEADERS.split(text)))


def _in_code(mask: Mask, code: str, *, is_secret: bool = False) -> str:
    """`is_secret` says that the code gives a secret, so that any long word in it may be one."""

    def in_quotes(found: re.Match[str]) -> str:
        part = found[0]
        end = {"/*": "*/", "//": "\n"}.get(part[:2], part[0])
        inside = part[1:].removesuffix(end)
        is_word = len(inside) >= _SHORTEST_TYPED_KEY and not re.search(r"\s|\$\{", inside)
        is_key = is_secret and is_word and not code.endswith(_NAME_FOLLOWS, 0, found.start())
        return part[0] + (HIDDEN if is_key else _in_text(mask, inside)) + part[1 + len(inside) :]

    # Outside its strings, `token = read()` is code that must go on working.
    lines = _STRING_OR_COMMENT.sub(in_quotes, code).splitlines(keepends=True)
    return "".join(mask(line) if holds_key(line) else line for line in lines)
