"""Lint's lists of nodes, against the descriptions of the pinned n8n."""

import json

import pytest

from hardwall.n8n.ceiling.known_nodes import FREE_KINDS, KNOWN, UNCOUNTABLE
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.items import POLLING_TRIGGERS
from hardwall.testing.server.deploying import BUILT_IN
from hardwall.testing.server.install import install


@pytest.fixture(scope="module")
def described():
    modules = install().modules
    return [
        (kinds.kind_of(f"{package}.{node['name']}"), node)
        for package in BUILT_IN
        for node in json.loads((modules / package / "dist/types/nodes.json").read_bytes())
    ]


def may_call_a_model(node):
    """It takes a model, tools or a retriever, runs a workflow or an agent, or names a model."""
    inputs, settings = json.dumps(node["inputs"]), {each["name"] for each in node["properties"]}
    has_port = any(port in inputs for port in ("ai_languageModel", "ai_tool", "ai_retriever"))
    names_one = "main" in json.dumps(node["outputs"]) and settings & {"model", "modelId"}
    is_agent = '"Agents"' in json.dumps(node.get("codex", {}).get("subcategories"))
    return has_port or names_one or is_agent or "workflowJson" in settings


def test_every_node_is_classed(described):
    every = {kind for kind, _ in described}
    every |= {f"{kind}Tool" for kind, node in described if node.get("usableAsTool")}
    assert every - KNOWN == UNCOUNTABLE


def test_no_node_that_may_call_a_model_is_classed_as_free(described):
    calling = [(kind, node) for kind, node in described if may_call_a_model(node)]
    assert {"guardrails", "evaluation", "perplexity", "messageAnAgent"} <= dict(calling).keys()
    assert FREE_KINDS & dict(calling).keys() == set()
    assert {f"{kind}Tool" for kind, node in calling if node.get("usableAsTool")} <= kinds.SPENDERS


def test_the_triggers_that_poll(described):
    assert {kind for kind, node in described if node.get("polling")} <= POLLING_TRIGGERS
