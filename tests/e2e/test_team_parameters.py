"""Every parameter that a build sets, against the node descriptions of the n8n under test."""

import json
import subprocess
from pathlib import Path

import pytest

from hardwall.testing.server.install import install
from tests.support.older_n8n import IS_EARLY, LACKS_AGENT_3_1
from tests.support.team_files import COMBINATIONS, built, copy_of, pipeline, team

PROVIDERS = ["openai", "anthropic", "gemini", "ollama", "compatible"]


@pytest.fixture(scope="module")
def faults_in(n8n, tmp_path_factory):
    """What n8n's own helpers find wrong with nodes, given the descriptions its editor loads."""
    account = {"emailOrLdapLoginId": n8n.owner.email, "password": n8n.owner.password}
    login = n8n.http.post(f"{n8n.url}/rest/login", json=account)
    types = tmp_path_factory.mktemp("types") / "nodes.json"
    types.write_bytes(n8n.http.get(f"{n8n.url}/types/nodes.json", cookies=login.cookies).content)
    n8n.http.cookies.clear()
    installation = install()
    script = Path(__file__).with_name("team_parameters.cjs")

    def check(nodes):
        command = [installation.node_bin / "node", script, installation.folder, types]
        return json.loads(subprocess.check_output(command, input=json.dumps(nodes), text=True))

    return check


def variants(provider):
    model = {"provider": provider, "name": "some-model", "credential": "Mine"}
    model |= {"temperature": 0, "max_tokens": 900}
    if provider == "compatible":
        model["url"] = "http://127.0.0.1:1/v1"
    triggers = {"type": "chat", "public": True}, {"type": "webhook", "credential": "Door"}
    memories = "simple", {"type": "postgres", "table": "chats", "credential": "Chats"}
    kinds = ["header", "bearer", "basic", "query", "oauth2"]
    for number, combination in enumerate(COMBINATIONS):
        source = team(*combination, model=model, trigger=triggers[number % 2])
        source["agent_version"] = 2 if LACKS_AGENT_3_1 else 3
        source["orchestrator"] = {"memory": memories[number % 2]}
        tools = source["specialists"][0]["tools"]
        tools[0]["http"] |= {"query": {"a": "b"}, "headers": {"c": "d"}, "body": {"e": [1]}}
        tools[0]["http"]["credential"] = {"type": kinds[number % 5], "name": "Shop"}
        tools.append({"name": "Mine", "description": "Mine.", "workflow": "abc"})
        yield source
    if provider == "openai" and not IS_EARLY:
        yield pipeline("python")
        yield pipeline("guard", trigger="sub_workflow", needs_attention="stop")
        source = team(orchestrator={"output_example": {"a": 1}}, budget={"tokens": 9})
        source["specialists"][0]["tools"][0]["approval"] = copy_of("Ask", "chatHitlTool", 1.2)
        yield source


@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_parameter_is_valid_for_its_node_version(faults_in, provider):
    nodes = [n for source in variants(provider) for w in built(source) for n in w["nodes"]]
    assert faults_in(nodes) == []


def test_the_check_finds_what_n8n_would_drop_or_refuse(faults_in):
    (workflow,) = built(next(variants("compatible")))
    found = {node["name"]: node for node in workflow["nodes"]}
    found["Model"]["typeVersion"] = 1.1
    found["Memory"]["typeVersion"] = 9
    found["Track"]["parameters"]["method"] = "FETCH"
    found["Billing Model"]["credentials"] = {"anthropicApi": {}}
    assert sorted(faults_in(workflow["nodes"])) == [
        "Billing Model: takes no anthropicApi",
        "Memory: unknown version",
        "Model: n8n drops options.baseURL",
        "Track: method is not an option",
    ]
