"""What a build holds, and the commands that write it."""

import json
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.cli.main import app
from hardwall.n8n.client import ApiError
from hardwall.n8n.pushing import push
from hardwall.n8n.stamp import keeping_choices
from hardwall.n8n.workflows.from_ai import arguments_under
from hardwall.team.releases import PUSH_ADVICE
from tests.support.full_disk import full_disk
from tests.support.team_files import AWKWARD, COMBINATIONS, built, node, team

OTHER_FILES = "billing.json", "hardwall-guard.json", "triage.json"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hardwall(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(("language", "agents"), [("en", 3), ("es", 3), ("en", 2)])
@pytest.mark.parametrize("trigger", ["chat", "webhook"])
@pytest.mark.parametrize("combination", COMBINATIONS, ids="-".join)
def test_a_build_lints_clean(combination, trigger, language, agents):
    source = team(*combination, language=language, trigger=trigger, agent_version=agents)
    Path("team.yaml").write_text(json.dumps(source))
    assert hardwall("build").exit_code == 0
    report = json.loads(hardwall("lint", "workflows", "--format=json").stdout)
    found = {(f["severity"], f["rule"]) for w in report["workflows"] for f in w["findings"]}
    of_prompts = {("hint", "attempt-from-model"), ("hint", "reply-unchecked")}
    assert found <= (of_prompts if combination[0] == "prompt" else set())
    assert len(report["workflows"]) == 1 + combination.count("sub_workflow") + (
        "python" in combination
    )


def test_the_prompts_hold_the_roster_the_rulings_and_the_budget():
    source = team("prompt", max_attempts=3)
    source["specialists"][1]["name"] = "Envíos"
    (workflow,) = built(source)
    prompt = node(workflow, "Triage Agent")["parameters"]["options"]["systemMessage"]
    assert "- Billing: Handles: Charges and refunds. Not for: Parcels." in prompt
    assert "- Envíos (the tool Env_os): " in prompt
    assert "- Billing: A delivery fee." in prompt
    assert "delegations of a topic is 3." in prompt
    assert "Each new message starts afresh" in prompt
    assert "arguments were wrong, correct them" in prompt
    billing = node(workflow, "Billing")["parameters"]
    assert billing["toolDescription"].endswith("Also owns: A delivery fee.")
    assert "Attempt N of 3" in billing["text"]
    assert '"Attempt 3 of 3"' in billing["options"]["systemMessage"]


def test_lists_and_numbered_steps_read_as_prose():
    source = team()
    source["specialists"][0] |= {"not_for": ["Parcels.", "Sales"], "procedure": ["1. A", "2.5 kg"]}
    prompt = node(built(source)[0], "Billing")["parameters"]["options"]["systemMessage"]
    assert "Not for: Parcels; Sales." in prompt
    assert "\n1. A\n2. 2.5 kg\n" in prompt


def test_nodes_that_would_share_a_name_are_numbered():
    source = team()
    billing, orders = source["specialists"]
    orders |= {"name": "Memory", "tools": billing["tools"]}
    (workflow,) = built(source)
    wires = {
        name: next(iter(ports.values()))[0][0]["node"]
        for name, ports in workflow["connections"].items()
    }
    assert [wires[name] for name in ("Memory", "Memory1", "Refund", "Refund1")] == [
        "Delegation Guard",
        "Triage Agent",
        "Run Once",
        "Run Once1",
    ]
    assert (wires["Run Once"], wires["Run Once1"]) == ("Billing", "Memory")
    (row,) = node(workflow, "Run Once1")["parameters"]["runOnce"]["tool"]
    assert row == {"name": "=$('Refund1')"}


def test_a_copied_tool_keeps_its_sub_nodes():
    package = "@n8n/n8n-nodes-langchain"
    store = {"name": "Manuals", "type": f"{package}.vectorStoreInMemory", "typeVersion": 1.3}
    embeddings = {"name": "Embeddings", "type": f"{package}.embeddingsOpenAi", "typeVersion": 1.2}
    wire = {"ai_embedding": [[{"node": "Manuals", "type": "ai_embedding", "index": 0}]]}
    nodes = [embeddings, store | {"parameters": {"mode": "retrieve-as-tool"}}]
    source = team()
    source["specialists"][0]["tools"] = [
        {"node": {"nodes": nodes, "connections": {"Embeddings": wire}}}
    ]
    connections = built(source)[0]["connections"]
    assert connections["Embeddings"] == wire
    assert connections["Manuals"]["ai_tool"][0][0]["node"] == "Billing"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([*AWKWARD.split(), "\n", "\\", ")"])).map("".join))
def test_no_text_adds_or_breaks_an_argument(text):
    source = team(about=f"{text}.")
    source["specialists"][0] |= {"scope": f"{text}.", "required": {"order_id": f"a{text}"}}
    parameters = node(built(source)[0], "Billing")["parameters"]
    found = [(argument.key, argument.parse_fault) for argument in arguments_under(parameters)]
    assert found == [("task", None), ("order_id", None)]
    assert parameters["text"].count("}}") == 2


def test_a_build_is_the_same_in_another_process_and_folder():
    hardwall("init")
    hardwall("init", "elsewhere")
    hardwall("build")
    subprocess.run([sys.executable, "-m", "hardwall", "build", "elsewhere"], check=True)
    assert files("workflows") == files("elsewhere/workflows")
    assert files("workflows").keys() == {"orders.json", *OTHER_FILES}


def test_check_finds_stale_and_left_over_files_and_writes_nothing():
    hardwall("init")
    hardwall("build")
    before = files("workflows")
    assert hardwall("build", "--check").exit_code == 0
    source = Path("team.yaml")
    source.write_text(source.read_text().replace("name: Orders", "name: Parcels"))
    result = hardwall("build", "--check")
    assert result.exit_code == 1
    assert "Stale workflows/parcels.json" in result.stdout
    assert "Left over workflows/orders.json" in result.stdout
    assert files("workflows") == before


@pytest.mark.parametrize("name", ["Support", "Renamed"])
def test_a_build_removes_its_earlier_files_and_no_others(name):
    hardwall("init")
    hardwall("build")
    orders = json.loads(Path("workflows/orders.json").read_bytes())
    others = {
        "orders-backup.json": orders,
        "export.json": orders | {"name": "Support: Export", "versionId": "1"},
        "sales.json": orders | {"name": "Another team: Sales"},
    }
    for file, workflow in others.items():
        Path("workflows", file).write_text(json.dumps(workflow))
    source = Path("team.yaml")
    text = source.read_text().replace("name: Orders", "name: Parcels")
    source.write_text(text.replace("name: Support", f"name: {name}"))
    said = hardwall("build").stdout
    assert "Removed workflows/orders.json" in said
    assert ('replaced the build of "Support"' in said) == (name == "Renamed")
    assert files("workflows").keys() == {"parcels.json", *OTHER_FILES, *others}
    assert hardwall("build", "--check").exit_code == 0


def test_an_export_of_a_build_is_not_overwritten():
    hardwall("init")
    hardwall("build")
    path = Path("workflows/triage.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"versionId": "1"}))
    assert "is not a build" in hardwall("build").stderr


@pytest.mark.parametrize("settings", [{}, {"max_attempts": 10}, {"max_delegations": 20}])
def test_the_orchestrator_can_reply_after_the_guards_last_delegation(settings):
    (workflow,) = built(team(**settings))
    delegations = node(workflow, "Delegation Guard")["parameters"]["maxDelegations"]
    options = node(workflow, "Triage Agent")["parameters"]["options"]
    assert options["maxIterations"] >= delegations + 2


@pytest.mark.parametrize(("seconds", "task", "call"), [(300, 90, 30), (60, 30, 15), (1, 1, 1)])
def test_each_level_gives_up_before_the_one_above(seconds, task, call):
    billing, *_ = built(team("python", timeout=seconds))
    assert billing["settings"]["executionTimeout"] == task
    assert node(billing, "Refund")["parameters"]["options"]["timeout"] == call * 1000


@pytest.mark.parametrize(("picked", "kept"), [("Mine", "7"), ("Another", None)])
def test_a_push_keeps_the_credential_picked_among_namesakes(picked, kept):
    source = team(model={"provider": "openai", "name": "small", "credential": "Mine"})
    (workflow,), (stored,) = built(source), built(source)
    node(stored, "Model")["credentials"] = {"openAiApi": {"id": "7", "name": picked}}
    credentials = node(keeping_choices(workflow, stored), "Model")["credentials"]
    assert credentials == {"openAiApi": {"id": kept, "name": "Mine"}}


def test_a_users_own_files_are_never_overwritten():
    hardwall("init")
    assert "already exists" in hardwall("init").stderr
    Path("workflows").mkdir()
    Path("workflows/triage.json").write_text("Mine")
    assert "is not a build" in hardwall("build").stderr
    assert files("workflows") == {"triage.json": b"Mine"}


def test_mistakes_are_printed_by_file_and_line():
    hardwall("init")
    source = Path("team.yaml")
    source.write_text(source.read_text().replace("language: en", "language: fr"))
    result = hardwall("build")
    assert result.exit_code == 2
    assert result.stderr == "team.yaml:7: language: This must be 'en' or 'es'.\n"


def test_a_push_to_an_n8n_that_lacks_a_node_version_names_the_setting():
    refusal = ApiError("Cannot read properties of undefined (reading 'execute')", 400)
    client = Mock(**{"workflows.return_value": [], "publish.side_effect": refusal})
    workflows = built(team("guard", "sub_workflow", "sub_workflow"))
    stored = workflows[0] | {"id": "1", "versionId": "1"}
    client.workflow.return_value = client.update_workflow.return_value = stored
    assert "agent_version: 2" in next(push(client, workflows, PUSH_ADVICE)).fault


def edit_json(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_bytes()) | changes))


def edit_team(old, new):
    Path("team.yaml").write_text(Path("team.yaml").read_text().replace(old, new))


@pytest.mark.parametrize("name", ["Orders", "Parcels"], ids=["replaced", "removed"])
def test_a_build_that_was_edited_by_hand_goes_only_with_force(name):
    hardwall("init")
    hardwall("build")
    edit_json("workflows/orders.json", pinData={"Task": [{"task": "Mine"}]})
    edit_team("name: Orders", f"name: {name}")
    before = files("workflows")
    refused = hardwall("build")
    assert (refused.exit_code, files("workflows")) == (2, before)
    assert "workflows/orders.json changed since the last build" in refused.stderr
    assert hardwall("build", "--check").exit_code == 1
    assert hardwall("build", "--force").exit_code == hardwall("build", "--check").exit_code == 0


def test_a_build_that_was_only_reformatted_is_current_and_is_replaced():
    hardwall("init")
    hardwall("build")
    path = Path("workflows/orders.json")
    text = json.dumps(json.loads(path.read_bytes()), indent="\t", sort_keys=True)
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert hardwall("build", "--check").exit_code == 0
    edit_team("An online shop", "A bakery")
    assert hardwall("build").exit_code == 0
    assert "A bakery" in path.read_text()


def test_a_build_without_a_checksum_is_kept_when_it_is_replaced():
    hardwall("init")
    hardwall("build")
    for path in Path("workflows").iterdir():
        path.write_text(re.sub(r"\\n\\n\[checksum\]: #\w+", "", path.read_text()))
    edit_json("workflows/orders.json", pinData={})
    before = files("workflows")
    assert "Kept workflows/orders.json as workflows/orders.json.bak" in hardwall("build").stdout
    after = files("workflows")
    assert (after.pop("orders.json.bak"), after.keys()) == (before["orders.json"], before.keys())
    assert hardwall("build", "--check").exit_code == 0


def test_a_full_disk_leaves_the_whole_earlier_build():
    hardwall("init")
    hardwall("build")
    before = files("workflows")
    edit_team("An online shop", "A bakery")
    with full_disk(len(before["billing.json"]) + 100):
        result = hardwall("build")
    assert (result.exit_code, files("workflows")) == (2, before)
    assert "workflows/triage.json: File too large" in result.stderr


def test_a_full_disk_leaves_no_half_of_a_team_file():
    with full_disk(100):
        assert hardwall("init").exit_code == 2
    assert files(".") == {}


def test_the_guard_requires_the_contract_and_its_rows_follow_a_rename():
    (workflow,) = built(team())
    parameters = node(workflow, "Delegation Guard")["parameters"]
    row, other = parameters["specialists"]["specialist"]
    assert other == {"name": "=$('Orders')", "requiredFields": "order_id"}
    assert (parameters["contract"], row["name"]) == ("required", "=$('Billing')")


@pytest.mark.parametrize("enforcement", ["guard", "python", "prompt"])
def test_a_team_file_of_0_1_0_builds(enforcement):
    text = (Path(__file__).parents[1] / "released/0.1.0/team.yaml").read_text()
    Path("team.yaml").write_text(text.replace("enforcement: guard", f"enforcement: {enforcement}"))
    assert hardwall("build").exit_code == 0
    triage = files("workflows")["triage.json"].decode()
    assert "$runIndex" not in triage
    if enforcement == "guard":
        assert node(json.loads(triage), "Delegation Guard")["parameters"]["contract"] == "required"


@pytest.mark.parametrize(("iterations", "calls"), [(None, 200), (20, 26 + 24 * 20 + 1)])
def test_healthy_work_within_the_teams_limits_fits_its_model_guard(iterations, calls):
    source = team()
    source["specialists"][0]["max_iterations"] = iterations
    (workflow,) = built(source)
    assert node(workflow, "Model Guard")["parameters"]["maxModelCalls"] == calls
