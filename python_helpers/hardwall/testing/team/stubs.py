"""The nodes that take the place of stubbed ones, and the server that gives their results."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from typing import Any
from urllib.parse import quote, unquote

from hardwall.n8n import Json
from hardwall.n8n.builders.parameters import encode
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.from_ai import arguments_in
from hardwall.n8n.workflows.graph import GraphNode, embedded, texts_in
from hardwall.testing.scripts.model import failure
from hardwall.testing.scripts.script import HttpError
from hardwall.testing.server.loopback import LoopbackServer, Response

_HTTP = "n8n-nodes-base.httpRequest"
_AI = "@n8n/n8n-nodes-langchain"
_WHOLE_ITEM = {"specifyBody": "json", "jsonBody": "={{ JSON.stringify($json) }}"}
NO_OPERATION: Json = {"type": "n8n-nodes-base.noOp", "typeVersion": 1, "parameters": {}}
_FIELD_LISTS = "parametersQuery", "parametersHeaders", "parametersBody"


class StandIn(Enum):
    """The stubs of nodes that have no result to give."""

    SIMPLE_MEMORY = "a memory"
    APPROVED = "a human approval"


SIMPLE_MEMORY, APPROVED = StandIn.SIMPLE_MEMORY, StandIn.APPROVED


@dataclass(frozen=True)
class PassOn:
    """The stub of a step that hands its items on unchanged, by the output of this index."""

    output: int = 0


@dataclass(frozen=True)
class StubCall:
    name: str
    arguments: Json
    item: int = 0
    """The index of a step's input item. The calls of one run arrive in any order."""


@dataclass(frozen=True)
class ByCall:
    """A stub whose function is given the whole call, and not only its arguments."""

    result: Callable[[StubCall], Any]


class StubServer(LoopbackServer):
    """A stub is a result, an `HttpError`, or a function from the arguments to either."""

    def __init__(self, stubs: Mapping[str, Any]) -> None:
        super().__init__()
        self._stubs = dict(stubs)
        self.names = frozenset(stubs)
        self._calls: list[StubCall] = []
        self._errors: list[BaseException] = []

    def url(self, name: str) -> str:
        # The prefix keeps a name such as ".." from being read as a step in the path.
        return f"{self.origin}/stub-{quote(name, safe='')}"

    @contextmanager
    def record(self) -> Iterator[list[StubCall]]:
        """A stub that raises fails the block, since n8n would hide the error inside the run."""
        self._calls, self._errors = [], []
        try:
            yield self._calls
        finally:
            if self._errors:
                raise self._errors[0]

    def respond(self, path: str, body: bytes) -> Response:
        try:
            name, _, item = path.removeprefix("/stub-").partition("?item=")
            call = StubCall(unquote(name), json.loads(body or "{}"), int(item or 0))
            self._calls.append(call)
            stub = self._stubs[call.name]
            if isinstance(stub, ByCall):
                result = stub.result(call)
            else:
                result = stub(call.arguments) if callable(stub) else stub
            if isinstance(result, HttpError):
                return failure(result)
            if isinstance(result, str):
                return 200, "text/plain; charset=utf-8", result
            return 200, "application/json", json.dumps({} if result is None else result)
        except BaseException as error:  # pytest.fail raises one that is not an Exception.
            self._errors.append(error)
            return failure(HttpError(400, "The stub failed."))


def step_stub(node: GraphNode | None, url: str) -> Json:
    """For a node on the main path. It sends the node's parameters as n8n has evaluated them.

    Code, whose parameters say nothing of one call, sends its input item.
    """
    url = f"={url}?item={{{{ $itemIndex }}}}"
    if node is None or node.kind in kinds.CODE:
        return _request(_HTTP, url, _WHOLE_ITEM)
    return _request(_HTTP, url, _fields(dict(leaves(node.get()))))


def tool_stub(node: GraphNode, url: str) -> Json:
    """For a tool. The model is offered the same name, description and arguments."""
    description = node.text("toolDescription") or node.text("description") or encode(node.name)
    if kinds.is_node_tool(node.kind):
        body = {**_fields(_from_ai_calls(node)), "toolDescription": description}
        return _request(f"{_HTTP}Tool", url, body)
    code = (
        "const body = typeof query === 'object' ? query : { input: query };\n"
        f"const request = {{ method: 'POST', url: {json.dumps(url)}, body, encoding: 'text' }};\n"
        "const result = await helpers.httpRequest(request);\n"
        "return typeof result === 'string' ? result : JSON.stringify(result);"
    )
    parameters: Json = {"description": description}
    version = 1.3
    if node.kind == "toolCode":
        parameters, version = embedded(node.raw.get("parameters"), dict), min(node.version, version)
    elif node.kind == "toolHttpRequest":
        schema = json.dumps(placeholder_schema(node))
        parameters |= {"specifyInputSchema": True, "schemaType": "manual", "inputSchema": schema}
    elif name := node.text("toolName") or node.text("name"):
        parameters["name"], version = name, 1
    parameters = {**parameters, "language": "javaScript", "jsCode": code}
    return {"type": f"{_AI}.toolCode", "typeVersion": version, "parameters": parameters}


def offered_name(tool: GraphNode) -> str:
    """The name by which a model calls the tool, or its stub."""
    if tool.kind == kinds.WORKFLOW_TOOL or kinds.is_node_tool(tool.kind):
        return agents.tool_name(tool)
    is_by_node = tool.kind == "toolHttpRequest" or (tool.kind == "toolCode" and tool.version > 1.1)
    own = "" if is_by_node else tool.text("toolName") or tool.text("name")
    return own or agents.tool_name(tool)


def passing_on(output: int) -> Json:
    parameters = {"mode": "expression", "numberOutputs": output + 1, "output": output}
    switch = {"type": "n8n-nodes-base.switch", "typeVersion": 3.2, "parameters": parameters}
    return (switch if output else NO_OPERATION) | {"alwaysOutputData": False}


def simple_memory(node: GraphNode) -> Json:
    shared = "sessionIdType", "sessionKey", "contextWindowLength"
    parameters = {key: node.get(key) for key in shared if node.get(key) is not None}
    return {"type": f"{_AI}.memoryBufferWindow", "typeVersion": 1.3, "parameters": parameters}


def _request(node_type: str, url: str, body: Json) -> Json:
    parameters = {"method": "POST", "url": url, "sendBody": True, "options": {}, **body}
    return {"type": node_type, "typeVersion": 4.2, "parameters": parameters}


def _fields(values: Json) -> Json:
    if not values:
        return {"specifyBody": "json", "jsonBody": "{}"}
    rows = [{"name": encode(name), "value": value} for name, value in values.items()]
    return {"bodyParameters": {"parameters": rows}}


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each single value among a node's parameters, after its path."""
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            # Pagination is written in variables that exist only between two pages.
            if key not in ("__rl", "pagination"):
                yield from leaves(member, f"{path}.{key}" if path else str(key))
    elif path:
        yield path, value


def _from_ai_calls(node: GraphNode) -> dict[str, str]:
    """Each `$fromAI` call as it is written, so that n8n derives the same schema from it."""
    return {
        argument.key: f"={{{{ $fromAI({text[argument.spans[0][0] : argument.spans[-1][1]]}) }}}}"
        for _, _, text in texts_in(node.raw.get("parameters"))
        for argument in arguments_in(text)
        if argument.spans
    }


def placeholder_schema(node: GraphNode) -> Json:
    """The arguments of the older HTTP Request Tool, which has no `$fromAI`."""
    fields = [row for key in _FIELD_LISTS for row in embedded(node.get(key, "values"), list)]
    rows = [row for row in fields if row.get("valueProvider") != "fieldValue"]
    rows += embedded(node.get("placeholderDefinitions", "values"), list)
    properties = {row["name"]: {"description": row.get("description", "")} for row in rows}
    return {"type": "object", "properties": properties}
