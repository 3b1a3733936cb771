"""A push that n8n refuses, or that is cut off, is completed by the next one."""

import itertools
import uuid

import pytest
import requests

from hardwall.cloud.tool import specialist_tool
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.providers import with_credential
from hardwall.n8n.builders.workflow import Workflow
from hardwall.n8n.client import ApiError, Client
from hardwall.n8n.pushing import Advice, ConflictError, push
from hardwall.n8n.workflows.editing import called_ids
from tests.support.older_n8n import IS_EARLY

pytestmark = pytest.mark.skipif(IS_EARLY, reason="an early n8n has no scope for publishing")
ADVICE = Advice("Rename it.", "Use force.", "Update.", "Mend it.")


@pytest.fixture(scope="module", autouse=True)
def credential(n8n):
    n8n.client.create_credential("Push door", "httpHeaderAuth", {"name": "X-Door", "value": "open"})


@pytest.fixture(autouse=True)
def short_listing(monkeypatch):
    """The session's n8n holds hundreds of other workflows, and each push would list them all."""
    monkeypatch.setattr(Client, "workflows", lambda c: c.pages("workflows", {"name": "Pushed "}))


def pair(key, text="One", door="Push door"):
    """A sub-workflow and its caller. n8n fills in the ids of their credential and their webhook."""
    sub, top = Workflow(), Workflow()
    for canvas in sub, top:
        canvas.add(
            nodes.sticky_note("Note", f"Built by Hardwall. {text}", width=9, height=9), (0, 0)
        )
    sub.add(nodes.sub_workflow_trigger("Task", {"task": "string"}), (0, 0))
    sub.add(with_credential(nodes.no_op("Signed"), "httpHeaderAuth", door), (0, 0))
    top.add(nodes.webhook("In", key), (0, 0))
    top.add(specialist_tool("Tool", description="", specialist=f"s{key}", guard_id="none"), (0, 0))
    return [
        sub.to_json(f"Pushed sub {key}", id=f"s{key}"),
        top.to_json(f"Pushed top {key}", id=f"t{key}"),
    ]


def pushed(client, workflows, **options):
    return list(push(client, workflows, ADVICE, **options))


def actions(client, workflows, **options):
    return [(each.action, each.fault) for each in pushed(client, workflows, **options)]


def live_pair(n8n):
    key = uuid.uuid4().hex
    ids = [each.id for each in pushed(n8n.client, pair(key))]
    n8n.client.publish(ids[-1])
    return key, ids


def live_text(n8n, workflow_id):
    return n8n.client.workflow(workflow_id)["activeVersion"]["nodes"][0]["parameters"]["content"]


class Breaking(requests.Session):
    """Fails one request, before or after n8n has carried it out."""

    def __init__(self, number, is_carried_out):
        super().__init__()
        self.trust_env, self.left, self.is_carried_out = False, number, is_carried_out

    def request(self, *arguments, **options):
        self.left -= 1
        if self.left != -1:
            return super().request(*arguments, **options)
        if self.is_carried_out:
            super().request(*arguments, **options).close()
        raise requests.ConnectionError


@pytest.mark.parametrize("is_update", [False, True], ids=["first push", "update"])
def test_a_push_that_stops_at_any_request_is_completed_by_the_next(n8n, is_update):
    key = live_pair(n8n)[0] if is_update else None
    # A request that never arrived leaves n8n as does the lost answer to the one before it.
    for number, is_carried_out in itertools.chain([(0, False)], enumerate([True] * 99)):
        text = uuid.uuid4().hex
        workflows = pair(key or text, text)
        try:
            pushed(Client(n8n.url, n8n.client.api_key, Breaking(number, is_carried_out)), workflows)
            break
        except ApiError:
            sub, top = pushed(n8n.client, workflows)
        assert (sub.fault, top.fault) == (None, None)
        present = {
            each["id"]: each for each in n8n.client.workflows() if (key or text) in each["name"]
        }
        assert present.keys() == {sub.id, top.id}
        assert sub.id in called_ids(present[top.id])
        assert present[top.id]["active"] == is_update
        for workflow_id in (sub.id, top.id) if is_update else (sub.id,):
            assert text in live_text(n8n, workflow_id)
        assert actions(n8n.client, workflows) == [("unchanged", None)] * 2
    assert number >= 5


@pytest.fixture(scope="module")
def unable(n8n):
    """A client whose key may do everything but publish."""
    with requests.Session() as session:
        session.trust_env = False
        account = {"emailOrLdapLoginId": n8n.owner.email, "password": n8n.owner.password}
        session.post(f"{n8n.url}/rest/login", json=account).raise_for_status()
        scopes = [f"workflow:{verb}" for verb in ("create", "list", "read", "update")]
        key = {"label": "Cannot publish", "scopes": scopes, "expiresAt": None}
        made = session.post(f"{n8n.url}/rest/api-keys", json=key).json()["data"]
        yield Client(n8n.url, made["rawApiKey"], session)


def test_a_first_push_with_a_key_that_cannot_publish_is_published_by_the_next(n8n, unable):
    workflows = pair(uuid.uuid4().hex)
    sub, top = pushed(unable, workflows)
    assert ("HTTP 403" in sub.fault, "n8n says: " in sub.fault, top.fault) == (True, True, None)
    assert actions(n8n.client, workflows) == [("published", None), ("unchanged", None)]
    assert "One" in live_text(n8n, sub.id)


@pytest.mark.parametrize("changed", [0, 1], ids=["sub-workflow", "orchestrator"])
def test_an_update_with_a_key_that_cannot_publish_is_published_by_the_next(n8n, unable, changed):
    key, ids = live_pair(n8n)
    workflows = pair(key)
    workflows[changed] = pair(key, "Two")[changed]
    with pytest.raises(ApiError, match=r"n8n says: .*(draft|publish)"):
        pushed(unable, workflows)
    assert "One" in live_text(n8n, ids[changed])
    assert actions(n8n.client, workflows)[changed] == ("updated", None)
    assert "Two" in live_text(n8n, ids[changed])


def test_an_orchestrator_whose_older_version_is_live_is_published(n8n):
    key, ids = live_pair(n8n)
    older = n8n.client.workflow(ids[-1])["versionId"]
    pushed(n8n.client, pair(key, "Two"))
    n8n.client._request("POST", "workflows", ids[-1], "publish", json={"versionId": older})
    assert actions(n8n.client, pair(key, "Two")) == [("unchanged", None), ("published", None)]
    assert "Two" in live_text(n8n, ids[-1])


def test_an_edit_after_a_push_that_stopped_is_not_overwritten(n8n):
    key, ids = live_pair(n8n)
    with pytest.raises(ApiError):
        pushed(Client(n8n.url, n8n.client.api_key, Breaking(1, True)), pair(key, "Two"))
    edited = n8n.client.workflow(ids[0])
    edited["nodes"][-1]["notes"] = "Mine"
    n8n.client.update_workflow(ids[0], edited)
    with pytest.raises(ConflictError, match="edited in n8n since the last push"):
        pushed(n8n.client, pair(key, "Two"))


def test_a_live_orchestrator_is_not_linked_to_a_workflow_that_cannot_run(n8n):
    key, ids = live_pair(n8n)
    sub, top = pair(other := uuid.uuid4().hex, "Two", door="Mistyped")
    top |= {"id": f"t{key}", "name": f"Pushed top {key}"}
    waiting = f'It is published, and would fail until "Pushed sub {other}" can run.'
    assert actions(n8n.client, [sub, top])[-1] == ("kept", waiting)
    assert "One" in live_text(n8n, ids[-1])


def with_settings(key, text="One", **settings):
    workflows = pair(key, text)
    workflows[-1]["settings"] |= settings
    return workflows


def set_in_n8n(n8n, workflow_id, **settings):
    stored = n8n.client.workflow(workflow_id)
    n8n.client.update_workflow(workflow_id, stored | {"settings": settings})


@pytest.mark.parametrize(
    ("setting", "in_file", "in_n8n"),
    [
        ("timezone", "Europe/Madrid", "Asia/Tokyo"),
        ("errorWorkflow", "first", "DEFAULT"),
        ("saveDataSuccessExecution", "all", "none"),
    ],
)
def test_a_setting_that_was_changed_in_n8n_is_reset_only_by_force(n8n, setting, in_file, in_n8n):
    key = uuid.uuid4().hex
    top = pushed(n8n.client, with_settings(key, **{setting: in_file}))[-1].id
    set_in_n8n(n8n, top, **{setting: in_n8n})
    for text in "One", "Two":
        with pytest.raises(ConflictError, match="was edited in n8n, under Settings"):
            pushed(n8n.client, with_settings(key, text, **{setting: in_file}))
    workflows = with_settings(key, **{setting: in_file})
    assert actions(n8n.client, workflows, force=True)[-1] == ("updated", None)
    assert n8n.client.workflow(top)["settings"][setting] == in_file
    assert actions(n8n.client, workflows)[-1] == ("unchanged", None)


def test_settings_follow_the_file_until_someone_chooses_one_in_n8n(n8n):
    key = uuid.uuid4().hex
    first = {"timezone": "Europe/Madrid", "errorWorkflow": "first", "executionTimeout": 50}
    first |= {"saveManualExecutions": False, "binaryMode": "combined"}
    top = pushed(n8n.client, with_settings(key, **first))[-1].id
    assert actions(n8n.client, with_settings(key, **first))[-1] == ("unchanged", None)
    second = with_settings(key, **first | {"timezone": "Europe/Paris"})
    assert actions(n8n.client, second)[-1] == ("updated", None)
    assert n8n.client.workflow(top)["settings"]["timezone"] == "Europe/Paris"

    set_in_n8n(n8n, top, errorWorkflow="mine")
    left = "n8n keeps saveManualExecutions as last pushed. Reset that in its settings."
    assert actions(n8n.client, pair(key))[-1] == ("updated", left)
    held = n8n.client.workflow(top)["settings"]
    assert (held["errorWorkflow"], held.get("executionTimeout", -1)) == ("mine", -1)
    assert "timezone" not in held
    with pytest.raises(ConflictError, match="Settings: Error Workflow"):
        pushed(n8n.client, with_settings(key, errorWorkflow="second"))


def test_a_setting_that_was_changed_since_a_download_is_not_reset(n8n):
    workflow = pair(uuid.uuid4().hex)[0]
    workflow["settings"] |= {"executionTimeout": 50, "timezone": "Europe/Madrid"}
    download = n8n.client.workflow(n8n.client.create_workflow(workflow))
    set_in_n8n(n8n, download["id"], executionTimeout=900, timezone="DEFAULT")
    with pytest.raises(ConflictError, match="Settings: Timeout Workflow, Timezone"):
        pushed(n8n.client, [download])


def test_a_team_stays_live_when_its_new_trigger_cannot_start(n8n):
    key, ids = live_pair(n8n)
    workflows = pair(key, "Two")
    rule = {"interval": [{"field": "cronExpression", "expression": "99 99 * * *"}]}
    schedule = {"name": "Never", "type": "n8n-nodes-base.scheduleTrigger", "typeVersion": 1.2}
    workflows[-1]["nodes"].append(schedule | {"position": [0, 0], "parameters": {"rule": rule}})
    for _ in range(2):
        with pytest.raises(ApiError, match=r'refused "Pushed top .* version stays published'):
            pushed(n8n.client, workflows)
        assert "One" in live_text(n8n, ids[-1])
    assert actions(n8n.client, pair(key, "Two"))[-1] == ("updated", None)
    assert "Two" in live_text(n8n, ids[-1])


def change_state(n8n, workflow_id, verb):
    n8n.client._request("POST", "workflows", workflow_id, verb)


def test_a_sub_workflow_that_was_unpublished_archived_or_deleted_runs_again(n8n):
    key, (sub, top) = live_pair(n8n)
    for verb, action in ("unpublish", "published"), ("archive", "created"), (None, "created"):
        change_state(n8n, sub, verb or "archive")
        if not verb:
            n8n.client._request("DELETE", "workflows", sub)
        _, sub, done, fault, _ = pushed(n8n.client, pair(key))[0]
        assert (done, fault, "One" in live_text(n8n, sub)) == (action, None, True)
        assert sub in called_ids(n8n.client.workflow(top)["activeVersion"])


def test_an_orchestrator_back_from_the_archive_does_not_displace_the_live_one(n8n, monkeypatch):
    key, (_, old) = live_pair(n8n)
    change_state(n8n, old, "archive")
    new = pushed(n8n.client, pair(key))[-1]
    assert (new.action, new.awaits_publishing) == ("created", True)
    n8n.client.publish(new.id)
    change_state(n8n, old, "unarchive")
    listed = list(n8n.client.workflows())
    for order in listed, listed[::-1]:
        monkeypatch.setattr(Client, "workflows", lambda _, order=order: order)
        assert pushed(n8n.client, pair(key))[-1][1:] == (new.id, "unchanged", None, False)
