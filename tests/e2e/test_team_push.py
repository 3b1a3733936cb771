"""`hardwall build --push` against real n8n, with the nodes exactly as they were built."""

import json
import uuid
from pathlib import Path

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.n8n import pushing
from hardwall.team.document import Document
from hardwall.team.releases import PUSH_ADVICE, release_at
from hardwall.testing import Deployed
from tests.support.databases import serving_postgres
from tests.support.older_n8n import IS_EARLY, IS_N8N_1, LACKS_AGENT_3_1, RELEASE
from tests.support.team_files import copy_of, node, team, wired
from tests.support.team_rig import contract, delegating, scripts, serving_shop, using

# n8n 1 has no publishing of sub-workflows, and runs them as saved.
PUBLISHED = [not IS_N8N_1] * 3 + [False]


@pytest.fixture(scope="module")
def credential(n8n):
    # Its own URL leads nowhere useful, so only the team file's URL can reach the scripted model.
    data = {"apiKey": "none", "url": f"{n8n.model.url}/unused", "header": False}
    n8n.client.create_credential("Team model", "openAiApi", data)
    return "Team model"


@pytest.fixture
def source(n8n, credential):
    def model(agent):
        url = n8n.model.url
        return {"provider": "compatible", "name": agent, "url": url, "credential": credential}

    path = uuid.uuid4().hex
    with serving_shop() as shop:
        source = team("python", shop=shop.url, name=path, trigger={"type": "webhook", "path": path})
        source["orchestrator"] = {"model": model("Triage")}
        source["specialists"][0]["tools"][0]["once"] = False
        source["agent_version"] = 2 if LACKS_AGENT_3_1 else 3
        for member in source["specialists"]:
            member["model"] = model(member["name"])
        yield source


@pytest.fixture
def push(n8n, tmp_path):
    def run(source, *options):
        (tmp_path / "team.yaml").write_text(json.dumps(source))
        arguments = ["build", str(tmp_path), "--push", "--url", n8n.url, *options]
        key = {"N8N_API_KEY": n8n.client.api_key}
        result = CliRunner().invoke(app, arguments, env=key, catch_exceptions=False)
        lines = [line for line in result.stdout.splitlines() if "/workflow/" in line]
        result.actions = [line.split()[0] for line in lines]
        result.ids = [line.rpartition("/")[2] for line in lines]
        return result

    return run


def published(n8n, source, result):
    assert result.exit_code == 0, result.output
    n8n.client.publish(result.ids[-1])
    return Deployed(result.ids[-1], f"{n8n.url}/webhook/{source['trigger']['path']}")


def test_a_push_links_publishes_and_updates(n8n, source, push):
    first = push(source)
    assert first.actions == ["Created"] * 4
    assert [n8n.client.workflow(id)["active"] for id in first.ids] == PUBLISHED
    workflow = published(n8n, source, first)
    played = scripts(delegating("Billing", "Orders"), using("Refund"), using("Track"))
    with n8n.model.play(played):
        assert n8n.post(workflow, {"message": "Hi"}).json()["output"].count("is done.") == 2
    assert push(source).actions == ["Unchanged"] * 4

    source["specialists"][1]["scope"] = "Pigeon post"
    second = push(source)
    assert (second.actions, second.ids) == (["Unchanged", "Updated"] * 2, first.ids)
    with n8n.model.play(played) as recording:
        n8n.post(workflow, {"message": "Hi"})
    for agent in "Triage", "Orders":
        assert "Pigeon post" in recording.calls(agent)[0].prompt.messages[0]["content"]
    assert push(source).actions == ["Unchanged"] * 4


@pytest.mark.parametrize("mechanism", ["agent_tool", "sub_workflow"])
def test_a_default_build_is_told_what_this_n8n_cannot_do(n8n, source, push, mechanism):
    assert release_at(n8n.url) == RELEASE
    source |= {"enforcement": "guard", "agent_version": 3}
    for member in source["specialists"]:
        member["mechanism"] = mechanism
    result = push(source)
    stored = [each for each in n8n.client.workflows() if source["name"] in each["name"]]
    assert (result.exit_code, bool(stored)) == ((1, False) if LACKS_AGENT_3_1 else (0, True))
    assert ("Set agent_version: 2" in result.stderr) == (RELEASE < (2, 25))
    result = push(source | {"agent_version": 2})
    assert (result.exit_code, result.stderr) == (0, "")


def test_publishing_in_the_editor_is_no_edit(n8n, page, source, push):
    orchestrator = push(source).ids[-1]
    page.goto(f"/workflow/{orchestrator}")
    page.get_by_test_id("workflow-open-publish-modal-button").click(timeout=60_000)
    with page.expect_response(lambda response: response.url.endswith(("/activate", "/publish"))):
        page.get_by_test_id("workflow-publish-button").click()
    assert n8n.client.workflow(orchestrator)["active"]
    note = page.get_by_test_id("sticky").inner_text()
    assert ("Built by Hardwall" in note, "[settings]" in note) == (True, False)
    assert push(source).actions == ["Unchanged"] * 4


def test_a_push_keeps_settings_chosen_in_the_editor(n8n, source, push):
    orchestrator = push(source).ids[-1]
    stored = n8n.client.workflow(orchestrator)
    n8n.client.update_workflow(orchestrator, stored | {"settings": {"timezone": "Europe/Madrid"}})
    assert push(source | {"timeout": 100}).actions[-1] == "Updated"
    settings = n8n.client.workflow(orchestrator)["settings"]
    assert (settings["timezone"], settings["executionTimeout"]) == ("Europe/Madrid", 100)


def test_a_setting_that_left_the_file_leaves_n8n(n8n, source, push):
    handler = wired(copy_of("Failed", "errorTrigger")) | {"name": "On error", "settings": {}}
    chosen = {"error_workflow": n8n.deploy(handler).id}
    source["trigger"] = {"type": "schedule", "cron": "0 0 1 1 *", "message": "Hi"}
    chosen["trigger"] = source["trigger"] | {"timezone": "Europe/Madrid"}
    orchestrator, keys = push(source | chosen).ids[-1], {"errorWorkflow", "timezone"}
    assert keys <= n8n.client.workflow(orchestrator)["settings"].keys()
    assert push(source).actions[-1] == "Updated"
    assert keys.isdisjoint(n8n.client.workflow(orchestrator)["settings"])
    assert push(source).actions == ["Unchanged"] * 4


def test_an_edit_in_n8n_stops_the_whole_push(n8n, source, push):
    ids = push(source).ids
    edited = n8n.client.workflow(ids[-1])
    node(edited, "Triage Agent")["parameters"]["options"]["maxIterations"] = 3
    n8n.client.update_workflow(ids[-1], edited)
    before = [n8n.client.workflow(id) for id in ids]
    source["about"] = "A change to every workflow."
    refused = push(source)
    assert refused.exit_code == 1
    assert f"({ids[-1]}) was edited in n8n" in refused.stderr
    assert [n8n.client.workflow(id) for id in ids] == before
    assert push(source, "--force").actions == ["Updated", "Updated", "Unchanged", "Updated"]
    assert push(source).actions == ["Unchanged"] * 4


def test_a_workflow_that_no_push_created_is_never_overwritten(n8n, source, push, tmp_path):
    ids = push(source).ids
    duplicate = n8n.client.create_workflow(n8n.client.workflow(ids[0]))
    source["about"] = "A change."
    assert push(source).ids == ids
    assert "A change." not in json.dumps(n8n.client.workflow(duplicate))

    source["name"] += " again"
    imported = json.loads((tmp_path / "workflows/orders.json").read_bytes())
    foreign = n8n.client.create_workflow(imported | {"name": f"{source['name']}: Orders"})
    refused = push(source, "--force")
    assert (refused.exit_code, refused.ids) == (1, [])
    assert f"({foreign}) was not created by a push" in refused.stderr


def test_a_missing_credential_is_reported_and_a_later_push_finishes(n8n, source, push, credential):
    billing, orders = (member["model"] for member in source["specialists"])
    billing["credential"], orders["credential"] = "Mistyped", None
    result = push(source)
    assert result.exit_code == 1
    assert 'named "Mistyped"' in result.stderr
    # An early n8n publishes a workflow that lacks a credential.
    assert ("It is not published" in result.stderr) != IS_EARLY
    billing["credential"] = orders["credential"] = credential
    result = push(source)
    assert result.exit_code == 0
    assert [n8n.client.workflow(id)["active"] for id in result.ids] == PUBLISHED


def test_credentials_guard_the_webhook_and_sign_a_request(n8n, source, push):
    n8n.client.create_credential("Door", "httpHeaderAuth", {"name": "X-Door", "value": "open"})
    n8n.client.create_credential("Shop", "httpBearerAuth", {"token": "made-up"})
    source["trigger"]["credential"] = "Door"
    with serving_shop() as shop:
        http = {"url": shop.url, "credential": {"type": "bearer", "name": "Shop"}}
        source["specialists"][1]["tools"][0]["http"] = http
        workflow = published(n8n, source, push(source))
        assert n8n.post(workflow, {"message": "Hi"}).status_code == 403
        with n8n.model.play(scripts(delegating("Orders"), orders=using("Track"))):
            n8n.http.post(workflow.url, json={"message": "Hi"}, headers={"X-Door": "open"})
    ((_, path, headers, _),) = shop.seen
    assert (path, headers["Authorization"]) == ("/?order_id=A-1", "Bearer made-up")


@pytest.fixture
def postgres():
    with serving_postgres() as server:
        yield server


def test_postgres_memory_keeps_each_conversation(n8n, source, push, postgres):
    port, query = postgres
    data = {"host": "127.0.0.1", "port": port, "database": "postgres", "user": "team"}
    data |= {"password": "none", "ssl": "disable", "allowUnauthorizedCerts": False}
    n8n.client.create_credential("Chats", "postgres", data | {"sshTunnel": False})
    source["orchestrator"]["memory"] = {"type": "postgres", "table": "chats", "credential": "Chats"}
    workflow = published(n8n, source, push(source))

    def recalling(prompt):
        return " ".join(m["content"] for m in prompt.messages if m["role"] == "user")

    with n8n.model.play(scripts(recalling)):
        answers = [
            n8n.post(workflow, {"message": text, "sessionId": session}).json()["output"]
            for text, session in [("One", "a"), ("Two", "b"), ("Three", "a")]
        ]
    assert answers == ["One", "Two", "One Three"]
    rows = query("select session_id, count(*) from chats group by 1 order by 1")
    assert rows == ["id-a|4", "id-b|2"]


def test_a_team_that_0_1_0_built_is_updated_in_place(n8n, push):
    folder = Path(__file__).parents[1] / "released/0.1.0/python"
    model = {"apiKey": "none", "url": n8n.model.url, "header": False}
    n8n.client.create_credential("Released model", "openAiApi", model)
    old = [json.loads(path.read_bytes()) for path in sorted(folder.glob("workflows/*"))]
    orders, triage = (each.id for each in pushing.push(n8n.client, old, PUSH_ADVICE))
    n8n.client.publish(triage)
    result = push(Document((folder / "team.yaml").read_text()).value)
    assert (result.actions, result.ids[::2]) == (
        ["Updated", "Created", "Updated"],
        [orders, triage],
    )
    played = scripts(delegating("Orders"), orders=lambda _: contract("resolved", "On its way."))
    with n8n.model.play(played):
        answer = n8n.post(Deployed(triage, f"{n8n.url}/webhook/released"), {"message": "Hi"})
    assert json.loads(answer.json()["output"])[0]["summary"] == "On its way."
