"""Puts isolated copies into n8n, with their links, models and credentials."""

from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass

from hardwall.n8n import Json
from hardwall.n8n.client import ApiError
from hardwall.n8n.workflows.traversal import depth_first
from hardwall.testing.errors import HarnessError
from hardwall.testing.server.chat_models import scripted_model
from hardwall.testing.server.deploying import BUILT_IN, publish, trigger_path
from hardwall.testing.server.instance import N8n
from hardwall.testing.team import triggers
from hardwall.testing.team.credentials import Credential
from hardwall.testing.team.harmless import HARDWALL_PACKAGE
from hardwall.testing.team.isolation import Copy


@dataclass(frozen=True)
class Deployment:
    workflow_id: str
    url: str
    agents: dict[str, list[str]]
    """For each script that the model may be asked for, the names that a test can give it under."""


def deploy(
    n8n: N8n,
    root: Copy,
    credentials: Mapping[str, Credential],
    real_models: Mapping[str, Credential],
    cleanup: ExitStack,
) -> Deployment:
    copies, _ = depth_first([root], lambda copy: copy.callees)
    models = [model for copy in copies for model in copy.models]
    known = {name for _, names in models for name in names}
    if unknown := sorted(set(real_models) - known):
        raise HarnessError(f"real_models names {unknown}, but the agents are {sorted(known)}.")
    namesakes = Counter(short for _, short in {tuple(names[:2]) for _, names in models})
    agents = {}
    for node, names in models:
        if real := next((real_models[name] for name in names if name in real_models), None):
            node["credentials"] = real.store(n8n.client, cleanup)
        else:
            script = names[1] if namesakes[names[1]] == 1 else names[0]
            agents[script] = names
            node.update(scripted_model(script, n8n.credential_id))
    for copy in copies:
        _check_packages(copy.workflow, n8n)
        for node, name in copy.allowed:
            if name in credentials:
                node["credentials"] = credentials[name].store(n8n.client, cleanup)
    try:
        *_, workflow_id = publish(n8n.client, [copy.workflow for copy in copies])
    except ApiError as error:
        raise HarnessError(f"n8n refused a copy of these workflows. {error}") from None
    path = trigger_path(root.workflow)
    url = f"{n8n.url}/{path}" if path else n8n.deploy(triggers.driver(workflow_id)).url
    assert url is not None
    return Deployment(workflow_id, url, agents)


def _check_packages(workflow: Json, n8n: N8n) -> None:
    for node in workflow["nodes"]:
        package = str(node.get("type")).rpartition(".")[0]
        if package not in BUILT_IN and package not in n8n.packages:
            how = "` in a clone of Hardwall" if package == HARDWALL_PACKAGE else f" {package}`"
            raise HarnessError(
                f"The node {node['name']!r} needs the package {package}, which the test n8n lacks. "
                f"Make its file with `npm pack{how}, and name that file in the pytest setting "
                "hardwall_packages or with --hardwall-package."
            )
