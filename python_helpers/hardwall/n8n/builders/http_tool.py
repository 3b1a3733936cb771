"""Builds an HTTP Request Tool whose arguments the model fills in."""

import json
import re
from collections.abc import Mapping
from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.builders.parameters import (
    Expression,
    from_ai,
    from_ai_call,
    string_literal,
    template_text,
)
from hardwall.n8n.builders.providers import with_credential
from hardwall.n8n.builders.workflow import Node

PLACEHOLDER = re.compile(r"(?<!\{)\{(\w+)\}(?!\})")
BODYLESS = ("GET", "DELETE")
_AUTHENTICATIONS = {
    "header": "httpHeaderAuth",
    "bearer": "httpBearerAuth",
    "basic": "httpBasicAuth",
    "query": "httpQueryAuth",
    "oauth2": "oAuth2Api",
}

Arguments = Mapping[str, tuple[str, str]]
"""The description and the type of each."""


def http_tool(
    name: str,
    *,
    description: str,
    method: str,
    url: str,
    arguments: Arguments,
    query: Json,
    headers: Json,
    body: Json,
    timeout: int,
    credential: tuple[str, str] | None = None,
) -> Node:
    """`credential` is its kind and name. `timeout` is in seconds."""
    in_url = PLACEHOLDER.findall(url)
    others = {key: from_ai(key, *about) for key, about in arguments.items() if key not in in_url}
    body = {key: _typed(value) for key, value in body.items()}
    query, body = (query | others, body) if method in BODYLESS else (query, body | others)
    parameters: Json = {
        "toolDescription": description,
        "method": method,
        "url": _url(url, arguments) if in_url else url,
    }
    for switch, key, values in (
        ("sendQuery", "queryParameters", query),
        ("sendHeaders", "headerParameters", headers),
        ("sendBody", "bodyParameters", body),
    ):
        if values:
            rows = [{"name": field, "value": value} for field, value in values.items()]
            parameters |= {switch: True, key: {"parameters": rows}}
    kind, credential_name = (
        (_AUTHENTICATIONS[credential[0]], credential[1]) if credential else ("", None)
    )
    if credential:
        parameters |= {"authentication": "genericCredentialType", "genericAuthType": kind}
    parameters["options"] = {"timeout": timeout * 1000}
    node = Node(name, "n8n-nodes-base.httpRequestTool", 4.2, parameters, "ai_tool")
    return with_credential(node, kind, credential_name)


def _typed(value: Any) -> str | Expression:
    """A body field holds text, unless an expression gives it another type."""
    if isinstance(value, str):
        return value
    return Expression(f"{{{{ JSON.parse({string_literal(json.dumps(value))}) }}}}")


def _url(url: str, arguments: Arguments) -> Expression:
    def filled(text: str, then: str = "") -> str:
        return "".join(
            f"{{{{ encodeURIComponent({from_ai_call(part, *arguments[part])}){then} }}}}"
            if index % 2
            else template_text(part)
            for index, part in enumerate(PLACEHOLDER.split(text))
        )

    path, mark, query = url.partition("?")
    # No encoding keeps "..", or nothing, from leading to another path than the one written.
    return Expression(filled(path, '.replace(/^[.]?[.]?$/, "_")') + filled(mark + query))
