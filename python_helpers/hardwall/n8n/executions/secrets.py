"""Finds the request headers and credentials that an execution holds in clear."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from hardwall.n8n.executions.execution import Execution, items_of
from hardwall.n8n.executions.results import compact
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import embedded, texts_in

KEY_KINDS = (
    "api",
    "access",
    "private",
    "secret",
    "subscription",
    "functions",
    "auth",
    "app",
    "license",
)
SECRET_NAME = (
    r"authorization|cookie|passw(?:or)?d|passphrase|contrase[nñ]a|secret|token|signature|jwt"
    rf"|credentials?|(?:{'|'.join(KEY_KINDS)})[-_ ]?key"
)
_IS_SECRET_NAME = re.compile(f"(?:{SECRET_NAME})$", re.IGNORECASE).search
_ASSIGNED = re.compile(
    rf"""(?:{SECRET_NAME})["']?(?:\s*[:=]\s*["'`]|=)([^"'`&\n]+)""", re.IGNORECASE
)
_QUOTED_VALUE = re.compile(r""":\s*["']([^"'\n]+)""")
SHORTEST_SECRET = 6
# These say nothing of their sender, and their values occur in ordinary text.
_HARMLESS = re.compile(
    r"host|origin|accept.*|content-.*|connection|cache-control|pragma|priority|sec-.*|via"
    r"|x-forwarded-(host|proto|port|server|scheme)|cdn-loop",
    re.IGNORECASE,
).fullmatch
_WITHOUT_SECRETS = kinds.AGENTS | {kinds.GUARD, kinds.SUB_WORKFLOW_TRIGGER, kinds.SPLIT_OUT}


def secrets_in(execution: Execution) -> set[str]:
    found: list[str] = []
    for node in execution.graph.nodes:
        runs = execution.runs.get(node.name)
        if not runs or node.kind in _WITHOUT_SECRETS:
            continue
        found += _typed_in_cached(compact(node.raw.get("parameters")))
        for run in filter(None, runs):
            for item in items_of(run):
                found += _carried_by(item["json"])
    # "Bearer abc" and "a=1; b=2" may be quoted in part.
    parts = (part for value in found for part in re.split(r"[\s;,]+", value))
    tails = (part.partition("=")[2].strip("=") or part for part in parts)
    whole = {value for value in found if len(value) >= SHORTEST_SECRET}
    return whole | {tail for tail in tails if len(tail) >= 2 * SHORTEST_SECRET}


def _carried_by(item: Any) -> Iterator[str]:
    for key, value in item.items():
        if key == "headers" and type(value) is dict:
            yield from (v for name, v in value.items() if type(v) is str and not _HARMLESS(name))
        elif key == "query" and type(value) is dict:
            yield from (v for name, v in value.items() if type(v) is str and _IS_SECRET_NAME(name))
        elif type(value) is str and _IS_SECRET_NAME(key):
            yield value


@lru_cache(maxsize=256)
def _typed_in_cached(parameters: str) -> tuple[str, ...]:
    """Every run of a workflow repeats its parameters."""
    return tuple(_typed_in(embedded(parameters, dict)))


def _typed_in(parameters: Any) -> Iterator[str]:
    for key, value in parameters.items():
        if "eader" in key:
            for holder, name, text in texts_in([value]):
                if name == "value" and not _HARMLESS(str(holder.get("name"))):
                    yield text.removeprefix("=")
                elif name == 0:
                    yield from _QUOTED_VALUE.findall(text)
    for holder, key, text in texts_in(parameters):
        if _IS_SECRET_NAME(str(holder.get("name") if key == "value" else key)):
            yield text.removeprefix("=")
        elif len(text) > 2 * SHORTEST_SECRET:
            yield from _ASSIGNED.findall(text)
