"""Makes up the item that a trigger or a step gives, from what the nodes after it read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import MAIN, Graph, GraphNode, embedded, texts_in
from hardwall.n8n.workflows.traversal import reachable

SAMPLE_TEXT = "Please help me with this."
_TIME = "2025-03-14T09:30:00.000Z"
_STEP = re.compile(r"""\??\.(\w+)|(?:\?\.)?\[(?:['"]([^'"\n]+)['"]|(\d))\]""")
_NODE = r"""\$(?:\(|node\[|items\()\s*(?P<quote>['"`])(?P<node>[^\n]{1,200}?)(?P=quote)\s*[)\]]"""
_ITEM = r"(?:\??\.\w+(?:\(\w*\))?|\[\w+\]){0,2}?"
_READ = re.compile(
    rf"(?:{_NODE}{_ITEM}\??\.|[$.])json(?P<path>(?:{_STEP.pattern})+)(?P<call>\()?",
)
_LIST_METHODS = {"map", "filter", "forEach", "join", "find", "reduce", "some", "every", "sort"}
_PASSING = kinds.BRANCHES | kinds.JOINS | {kinds.LOOP, kinds.OUTCOME}
_PASSING |= {"noOp", "wait", "limit", "sort", "removeDuplicates", "respondToWebhook", "markdown"}
_BY_NAME = {
    r"(threshold|score|count|amount|price|limit)$": 3,
    r"e-?mail$": "ada@example.com",
    r"(url|link)$": "https://example.com/page",
    r"^date|(date|time|timestamp|_at|(?-i:At))$": _TIME,
}
_BY_TYPE = {
    "number": 3,
    "boolean": True,
    "array": ["sample"],
    "object": {"id": 1},
    "dateTime": _TIME,
}
_LONGEST_PATH = 12

Path = tuple[str, ...]


def usual_item(trigger: GraphNode, text: str | None) -> Json:
    """What a common trigger emits for a message. It is empty for any other."""
    text = SAMPLE_TEXT if text is None else text
    person, address = {"id": 1001, "first_name": "Ada"}, "ada@example.com"
    match trigger.kind:
        case "chatTrigger" | "manualChatTrigger":
            return {"chatInput": text}
        case "telegramTrigger":
            chat = person | {"type": "private"}
            return {"message": {"message_id": 1, "from": person, "chat": chat, "text": text}}
        case "slackTrigger":
            return {"type": "message", "user": "U1", "channel": "C1", "ts": "1.1", "text": text}
        case "whatsAppTrigger":
            message = {"from": "1001", "type": "text", "text": {"body": text}}
            contact = {"profile": {"name": "Ada"}, "wa_id": "1001"}
            return {"contacts": [contact], "messages": [message]}
        case "gmailTrigger" if trigger.get("simple") is not False:
            return {"id": "m1", "threadId": "t1", "From": address, "Subject": text, "snippet": text}
        case "gmailTrigger":
            sender = {"text": address, "value": [{"address": address, "name": "Ada"}]}
            return {"id": "m1", "threadId": "t1", "from": sender, "subject": text, "text": text}
        case "emailReadImap":
            return {"from": address, "subject": text, "textPlain": text}
        case "scheduleTrigger":
            return {"timestamp": _TIME}
        case "formTrigger":
            return dict(_form_answers(trigger, text), submittedAt=_TIME)
    return {}


def _form_answers(form: GraphNode, text: str) -> Iterator[tuple[str, Any]]:
    for field in embedded(form.get("formFields", "values"), list):
        field = embedded(field, dict)
        options = embedded(embedded(field.get("fieldOptions"), dict).get("values"), list)
        typed = {"number": 3, "email": "ada@example.com", "date": _TIME[:10]}
        answer = typed.get(str(field.get("fieldType")), text)
        if name := field.get("fieldName") or field.get("fieldLabel"):
            yield str(name), embedded(options[0], dict).get("option") if options else answer


def sample_value(name: str, kind: object = None) -> Any:
    """`kind` is a type as n8n's fields and conditions name it."""
    if isinstance(kind, str) and kind in _BY_TYPE:
        return _BY_TYPE[kind]
    fitting = (value for ending, value in _BY_NAME.items() if re.search(ending, name, re.I))
    value = next(fitting, f"sample {name}")
    return str(value) if kind == "string" else value


class SampleItems:
    """Follows each field that a node reads back to the nodes that it can have come from."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._read: dict[GraphNode, dict[Path, object]] = defaultdict(dict)
        """For each node, the fields that are read from its items, with their type if known."""
        self._pending: list[tuple[GraphNode, Path, object]] = []
        sub_nodes = {edge.source for edge in graph.edges() if edge.port != MAIN}
        for step in (node for node in graph.nodes if node.name not in sub_nodes):
            # A sub-node reads the item of the step that it is plugged into.
            for node in reachable([step], graph.sub_nodes):
                for holder, key, text in texts_in(node.get()):
                    self._note_reads(step, text, (), _type_wanted(holder, key))
                if field := _read_unasked(node):
                    self._note_reads(step, f"$json.{field}", (), None)
            if step.kind == kinds.SPLIT_OUT:
                self._pending.append((step, (), None))
        for node, path, kind in self._pending:
            known = self._read[node]
            if len(path) <= _LONGEST_PATH and (path not in known or (kind and not known[path])):
                known[path] = kind
                self._follow(node, path, kind)

    def item(self, node: GraphNode, given: Json | None = None) -> Json:
        """`given`, with each further field that is read from the items of `node`."""
        read = {path: kind for path, kind in self._read[node].items() if path}
        return dict(_grown("", read, given or {}) if read else given or {})

    def _note_reads(self, step: GraphNode, text: str, below: Path, kind: object) -> None:
        """`below` and `kind` tell of the value of `text`, and count if that is only one field."""
        for found in _READ.finditer(text) if "json" in text else ():
            path = [each[each.lastindex or 0] for each in _STEP.finditer(found["path"])]
            is_whole = text.strip("={} \n") == found[0]
            if found["call"] or path[-1] == "length":
                path[-1:] = ["0"] if path[-1] in _LIST_METHODS else []
                is_whole = False
            if path == ["toolCallId"]:
                continue  # n8n itself adds that to a tool's item.
            named = self._graph.node(found["node"] or "")
            for origin in [named] if named else self._graph.sources(step):
                wanted = (*path, *below) if is_whole else tuple(path)
                self._pending.append((origin, wanted, kind if is_whole else None))

    def _follow(self, node: GraphNode, path: Path, kind: object) -> None:
        is_passing = not node.enabled or node.kind in _PASSING
        if node.kind == kinds.SPLIT_OUT and node.enabled:
            field = node.text("fieldToSplitOut").split(",")[0].strip()
            is_passing, path = field[:1] not in ("=", ""), (*field.split("."), "0", *path)
        elif node.kind == "set" and path:
            is_passing = is_passing or node.get("includeOtherFields") is True
            for row in embedded(node.get("assignments", "assignments"), list):
                if isinstance(row, dict) and row.get("name") == path[0]:
                    self._note_reads(node, str(row.get("value")), path[1:], kind)
                    is_passing = not node.enabled
        if is_passing:
            self._pending += [(source, path, kind) for source in self._graph.sources(node)]


def _read_unasked(node: GraphNode) -> str | None:
    """The field that a node takes from a chat trigger by default, with no expression."""
    if node.kind.startswith("memory") and node.kind != "memoryManager":
        return None if node.text("sessionIdType") == "customKey" else "sessionId"
    is_prompted = node.kind in (kinds.AGENT, "chainLlm") and node.text("promptType") != "define"
    return "chatInput" if is_prompted else None


def _type_wanted(holder: Any, key: object) -> object:
    """That of a condition, or of a field that Edit Fields sets."""
    if key in ("leftValue", "rightValue"):
        return embedded(holder.get("operator"), dict).get("type")
    return holder.get("type") if key == "value" else None


def _grown(name: str, read: dict[Path, object], given: Any) -> Any:
    below: dict[str, dict[Path, object]] = defaultdict(dict)
    for path, kind in read.items():
        if path:
            below[path[0]][path[1:]] = kind
    if not below:
        return sample_value(name, read.get(())) if given is None else given
    if all(map(str.isdigit, below)) and name:
        members = {path: kind for each in below.values() for path, kind in each.items()}
        first = given[0] if isinstance(given, list) and given else None
        return [_grown(name, members, first)] * (int(max(below)) + 1)
    given = embedded(given, dict)
    return given | {key: _grown(key, paths, given.get(key)) for key, paths in below.items()}
