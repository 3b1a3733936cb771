"""Finds the workflows in a file, however n8n, its API or a person wrapped them."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from hardwall.n8n.graph import embedded
from hardwall.n8n.workflow import Json

# A template holds `workflow` beside a `nodes` of its own, which lists node types.
WRAPPER_KEYS = ("workflow", "workflows", "data", "json")
_DOCUMENT_START = re.compile(r'^[ \t]*(?=\{\s*["}]|\[\s*[{\]])', re.MULTILINE)
_DECODER = json.JSONDecoder()


class Document(NamedTuple):
    """One JSON value of a text, and the offset at which it starts."""

    start: int
    value: Any


class NotAWorkflowError(ValueError):
    """The file is something else. A plain `ValueError` is a workflow that cannot be read."""


def read_workflows(data: bytes) -> list[Json]:
    """The workflows in a file. Raises `ValueError` with the reason if there is none."""
    try:
        values = [orjson.loads(data)]
    except orjson.JSONDecodeError:
        values = _read_untidy(data)
    found = [workflow for value in values for workflow in workflows_in(value)]
    if found:
        return found
    if any(isinstance(value, dict) and "connections" in value for value in values):
        raise NotAWorkflowError("it has connections but no nodes")
    raise NotAWorkflowError("it is JSON, but not an n8n workflow")


def _read_untidy(data: bytes) -> list[Any]:
    try:
        return [document.value for document in documents_in(decode(data))]
    except ValueError as error:
        text = data.decode(json.detect_encoding(data), "replace")
        if "n8n-nodes-" in text and '"nodes"' in text:
            raise
        raise NotAWorkflowError(str(error)) from None


def decode(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8 text (save the file as UTF-8)") from None


def documents_in(text: str) -> list[Document]:
    """The JSON values that each open a line. People leave notes and code fences around them."""
    documents: list[Document] = []
    position = 0
    while True:
        is_adjacent = text.startswith(('{"', "[{"), position)
        opening = None if is_adjacent else _DOCUMENT_START.search(text, position)
        if not (is_adjacent or opening):
            break
        start = opening.end() if opening else position
        try:
            value, position = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if documents and '"nodes"' not in text[start:]:
                break
            place = f"line {error.lineno}, column {error.colno}"
            raise ValueError(
                f"its JSON is broken at {place}: {error.msg.removesuffix(' at')}"
            ) from None
        except RecursionError:
            raise ValueError("its JSON is nested too deeply") from None
        documents.append(Document(start, value))
    if not documents:
        raise ValueError("it is not JSON" if text.strip() else "it is empty")
    return documents


def workflows_in(value: Any) -> Iterator[Json]:
    """The workflows in a JSON value, in order. They are parts of it, not copies."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict):
            if is_workflow(value):
                yield value
            else:
                pending += [value[key] for key in reversed(value) if key in WRAPPER_KEYS]


def is_workflow(value: Json) -> bool:
    if "nodes" not in value:
        return False
    if "connections" in value and isinstance(value["nodes"], list):
        return True
    return not isinstance(value.get("workflow"), dict) and any(
        isinstance(node, dict) and "n8n-nodes-" in str(node.get("type"))
        for node in embedded(value["nodes"], list)
    )
