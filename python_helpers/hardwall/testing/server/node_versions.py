"""Says which nodes are too new for the test n8n, since an older n8n does not."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT, AGENT_TOOL
from hardwall.n8n.client import ApiError
from hardwall.testing.errors import HarnessError
from hardwall.testing.server.install import N8N_VERSION, install

BUILT_IN = "n8n-nodes-base", "@n8n/n8n-nodes-langchain"
# All that n8n 1 and early 2 say of a node version that they lack.
_SYMPTOM = "undefined (reading 'execute')"


@contextmanager
def naming_newer_nodes(workflow: Json) -> Iterator[None]:
    """For a block that stores or publishes `workflow`."""
    try:
        yield
    except ApiError as error:
        if _SYMPTOM not in str(error):
            raise
        newest = _newest_versions(install().modules)
        newer = [
            node
            for node in workflow["nodes"]
            if node["type"] in newest and node.get("typeVersion", 1) > newest[node["type"]]
        ]
        if not newer:
            raise
        raise HarnessError(_message(workflow["name"], newer, newest)) from None


def _newest_versions(modules: Path) -> dict[str, float]:
    newest: dict[str, float] = {}
    for package in BUILT_IN:
        for entry in json.loads((modules / package / "dist/types/nodes.json").read_bytes()):
            kind, listed = f"{package}.{entry['name']}", entry["version"]
            versions = listed if isinstance(listed, list) else [listed]
            newest[kind] = max(newest.get(kind, 0), *versions)
    return newest


def _message(name: str, newer: list[Json], newest: dict[str, float]) -> str:
    lines = [f"n8n {N8N_VERSION} is too old for these nodes of {name!r}:"]
    for node in newer:
        has, limit = node["typeVersion"], newest[node["type"]]
        lines.append(f"  {node['name']!r} has version {has}, and this n8n has up to {limit}.")
    if any(node["type"] in (AGENT, AGENT_TOOL) for node in newer):
        lines.append("If Hardwall built it, set agent_version: 2 in the team file and build again.")
    lines.append("To test it as it is, name a later n8n in HARDWALL_N8N_VERSION.")
    return "\n".join(lines)
