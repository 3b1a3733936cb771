"""What the pytest plugin decides without n8n."""

import copy
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwall.testing import (
    Credential,
    HarnessError,
    Prompt,
    Teams,
    ToolCall,
    UnsafeWorkflowError,
    assert_contract,
    contract,
)
from hardwall.testing.scripts.shorthand import to_script, unscripted
from hardwall.testing.team.harmless import HARMLESS_TYPES
from hardwall.testing.team.isolation import Choices, isolate
from hardwall.testing.team.sources import find_start, load
from tests.support.plugin_canvas import (
    AI,
    BASE,
    assistant,
    behind_the_guard,
    called,
    link,
    node,
    workflow,
)

SEND = node("Send", f"{BASE}httpRequest", 4.2)


class FoundSafeError(Exception):
    pass


def check(workflows, **choices):
    def n8n():
        raise FoundSafeError

    with Teams(n8n) as teams:
        teams(workflows, **choices)


def test_an_unused_plugin_imports_nothing_and_claims_only_its_own_names(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import sys, pytest_hardwall\n"
        "def test_it(pytestconfig):\n"
        "    assert pytestconfig.pluginmanager.get_plugin('hardwall') is pytest_hardwall\n"
        "    assert not {'hardwall', 'requests', 'orjson', 'rich'} & set(sys.modules)\n"
    )
    pytest_ = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"]
    subprocess.run(pytest_, cwd=tmp_path, check=True)
    listed = subprocess.check_output([*pytest_, "--fixtures"], cwd=tmp_path, text=True)
    ours = [line.split()[0] for line in listed.splitlines() if "pytest_hardwall/" in line]
    assert sorted(ours) == ["hardwall_n8n", "hardwall_packages", "hardwall_team"]


@pytest.mark.parametrize(
    ("risky", "port"),
    [
        (node("X", f"{BASE}httpRequest"), "main"),
        (node("X", f"{BASE}slack"), "main"),
        (node("X", f"{BASE}executeCommand"), "main"),
        (node("X", f"{BASE}function"), "main"),
        (node("X", f"{BASE}merge", mode="combineBySql"), "main"),
        (node("X", f"{AI}agent", agent="sqlAgent"), "main"),
        (node("X", f"{AI}openAi"), "main"),
        (node("X", f"{AI}chainSummarization", 2.1), "main"),
        (node("X", f"{AI}chainSummarization", 1, type="map_reduce"), "main"),
        (node("X", f"{BASE}code", language="python", pythonCode="import requests"), "main"),
        (node("X", f"{AI}code"), "main"),
        (node("X", "CUSTOM.set"), "main"),
        (node("X", "n8n-nodes-other.set"), "main"),
        (node("X", None), "main"),
        (node("X", f"{BASE}code", jsCode="await this.helpers.httpRequest({})"), "main"),
        (node("X", f"{BASE}code", jsCode="await helpers.request({})"), "main"),
        (node("X", f"{BASE}code", jsCode="const { request } = this.helpers;"), "main"),
        (node("X", f"{BASE}code", jsCode="={{ $json.code }}"), "main"),
        (node("X", f"{AI}toolCode", jsCode="require('https')"), "ai_tool"),
        (node("X", f"{BASE}httpRequestTool"), "ai_tool"),
        (node("X", f"{AI}toolHttpRequest"), "ai_tool"),
        (node("X", f"{BASE}stripeTool"), "ai_tool"),
        (node("X", f"{BASE}slackHitlTool"), "ai_tool"),
        (node("X", f"{AI}mcpClientTool"), "ai_tool"),
        (node("X", f"{AI}vectorStorePinecone"), "ai_tool"),
        (node("X", f"{AI}embeddingsOpenAi"), "ai_embedding"),
        (node("X", f"{AI}memoryPostgresChat"), "ai_memory"),
        (link("X", "absent"), "ai_tool"),
        (link("X", "={{ $json.id }}"), "ai_tool"),
        (node("X", f"{BASE}executeWorkflow", source="url"), "main"),
    ],
)
def test_a_node_that_could_reach_the_outside_needs_a_decision(risky, port):
    team = assistant((risky, port))
    with pytest.raises(UnsafeWorkflowError, match=r"allow=\['X'\]") as raised:
        check(team)
    assert raised.value.nodes == ["X"]
    with pytest.raises(FoundSafeError):
        check(team, allow=["X"])
    with pytest.raises(FoundSafeError):
        check(team, stub_unsafe=True)
    with pytest.raises(FoundSafeError):
        check(assistant(({**risky, "disabled": True}, port)))


def test_what_only_resembles_a_request_needs_no_decision():
    options = {"summarizationMethodAndPrompts": {"values": {"summarizationMethod": "stuff"}}}
    summary = node("Sum up", f"{AI}chainSummarization", 2.1, options=options)
    code = node("Parse", f"{BASE}code", language="python", pythonCode="import json")
    with pytest.raises(FoundSafeError):
        check(assistant((summary, "main"), (code, "main")))


def test_a_guard_that_was_edited_to_load_a_url_is_not_trusted():
    guard, *_ = team = behind_the_guard()
    [call] = [each for each in guard["nodes"] if each["name"] == "Specialist"]
    call["parameters"]["source"] = "url"
    with pytest.raises(UnsafeWorkflowError, match="Hardwall guard/Specialist"):
        check(team)


@pytest.mark.parametrize("is_inline", [True, False])
def test_a_sub_workflow_is_checked_even_if_its_link_is_allowed(is_inline):
    inner = workflow("Inner", [called(), SEND], ("Called", "Send"), id="inner")
    tool = link("Tool", "inner")
    if is_inline:
        tool["parameters"] |= {"source": "parameter", "workflowJson": json.dumps(inner)}
    with pytest.raises(UnsafeWorkflowError, match="'Send'"):
        check([assistant((tool, "ai_tool")), *([] if is_inline else [inner])], allow=["Tool"])


def test_the_guard_workflow_needs_no_stub_but_what_is_behind_it_does():
    guard, billing, orders, shop = team = behind_the_guard()
    with pytest.raises(FoundSafeError):
        check(team)
    with pytest.raises(FoundSafeError):
        check(team, specialist="Billing")
    with pytest.raises(UnsafeWorkflowError, match=r"'Orders'.*was not found"):
        check([guard, billing, shop])
    with pytest.raises(HarnessError, match="No node is named 'Log'"):
        check(team, stubs={"Log": {}})
    own_table = node("Rows", f"{BASE}dataTable", 1.1, dataTableId={"value": "customers"})
    for each, first in (orders, "Orders Agent"), (guard, "Log"):
        each["nodes"].append(own_table)
        each["connections"][first] = {"main": [[{"node": "Rows", "type": "main", "index": 0}]]}
    with pytest.raises(UnsafeWorkflowError) as raised:
        check(team)
    assert sorted(raised.value.nodes) == ["Hardwall guard/Rows", "Rows"]


def test_one_name_allows_one_node():
    inner = workflow("Inner", [called(), SEND], ("Called", "Send"), id="inner")
    team = [assistant((link("Tool", "inner"), "ai_tool"), (SEND, "main")), inner]
    with pytest.raises(HarnessError, match="More than one node"):
        check(team, allow=["Send"])
    with pytest.raises(UnsafeWorkflowError) as raised:
        check(team, allow=["Inner/Send"])
    assert raised.value.nodes == ["Assistant/Send"]


@pytest.mark.parametrize(
    ("workflows", "choices", "said"),
    [
        (assistant(), {"stubs": {"Typo": 1}}, "No node is named 'Typo'"),
        (assistant(), {"specialist": "Typo"}, "No specialist is named 'Typo'"),
        ([assistant(), assistant(name="Other")], {}, "'Assistant/Chat', 'Other/Chat'"),
        ("absent.json", {}, "Cannot read .*absent.json"),
        ({}, {}, "no n8n workflow"),
    ],
)
def test_a_mistake_is_named(workflows, choices, said):
    with pytest.raises(HarnessError, match=said):
        check(workflows, **choices)


NAMES = st.sampled_from("ABCDE")
TYPES = [f"{BASE}set", f"{BASE}slack", f"{BASE}scheduleTrigger", f"{AI}agent", f"{AI}lmChatGroq"]
PORTS = st.sampled_from(["main", "ai_tool", "ai_languageModel", "ai_embedding", "ai_memory"])


@given(
    st.lists(st.tuples(NAMES, st.sampled_from(TYPES), st.booleans()), max_size=7),
    st.lists(st.tuples(NAMES | st.just("In"), NAMES, PORTS), max_size=9),
)
def test_however_it_is_wired_a_copy_holds_only_harmless_nodes(nodes, edges):
    nodes = [node(name, kind) | {"disabled": disabled} for name, kind, disabled in nodes]
    raw = workflow("W", [*nodes, node("In", f"{BASE}webhook")], *edges, pinData={"In": []})
    raw["settings"]["errorWorkflow"] = "alerts"
    before, library = copy.deepcopy(raw), load(raw)
    try:
        made = isolate(library, find_start(library, None), Choices({}, (), str))
    except UnsafeWorkflowError:
        return
    models = {model["name"] for model, _ in made.models}
    left = {n["type"] for n in made.workflow["nodes"] if n["name"] not in {*models, "In"}}
    assert left <= HARMLESS_TYPES
    assert "alerts" not in json.dumps(made.workflow)
    assert "pinData" not in made.workflow
    assert raw == before


@given(
    st.lists(st.tuples(NAMES, st.sampled_from(TYPES), st.booleans()), max_size=7),
    st.dictionaries(NAMES | st.just("In"), st.tuples(NAMES, PORTS)),
)
def test_however_it_is_wired_one_word_makes_it_safe(nodes, edges):
    nodes = [node(name, kind) | {"disabled": disabled} for name, kind, disabled in nodes]
    wires = [(source, *rest) for source, rest in edges.items() if source != "In"]
    wires += [("In", edges["In"][0])] if "In" in edges else []
    # The editor lets no step be plugged into another node.
    steps = {wire[1] for wire in wires if wire[2:] in ((), ("main",))}
    wires = [wire for wire in wires if wire[0] not in steps or wire[2] == "main"]
    with pytest.raises(FoundSafeError):
        check(workflow("W", [*nodes, node("In", f"{BASE}webhook")], *wires), stub_unsafe=True)


def test_a_list_is_played_once_from_its_first_turn():
    tools = [{"function": {"name": "Look_up"}}]
    prompt = Prompt({"model": "A", "messages": [{"role": "user", "content": "Hi"}], "tools": tools})
    script = to_script([ToolCall("Look up"), {"a": "ñ"}, lambda prompt: prompt.task])
    assert [script(prompt) for _ in range(3)] == [ToolCall("Look_up"), '{"a": "ñ"}', "Hi"]
    with pytest.raises(LookupError, match="after the last turn"):
        script(prompt)


def test_a_script_names_a_tool_as_the_canvas_does_and_a_typo_is_named():
    tools = [{"function": {"name": "Env_os_y_cambios"}}]
    prompt = Prompt({"model": "A", "tools": tools})
    assert to_script(ToolCall("Envíos y cambios"))(prompt) == ToolCall("Env_os_y_cambios")
    assert to_script(ToolCall("Invented"))(prompt) == ToolCall("Invented")
    with pytest.raises(LookupError, match="Did you mean 'Env_os_y_cambios'"):
        to_script(ToolCall("envíos y cambio"))(prompt)
    with pytest.raises(LookupError, match=r"one of \['A'\] to models, which has \['B'\]"):
        unscripted(["A"], ["B"])(prompt)


def test_a_broken_contract_shows_the_path_and_the_reply():
    schema = {"properties": {"refunds": {"items": {"properties": {"amount": {"type": "number"}}}}}}
    reply = contract("resolved", "Done.", {"refunds": [{"amount": "a lot"}]})
    with pytest.raises(AssertionError, match=r"(?s)refunds.{1,3}0.{1,3}amount.*Reply: .*a lot"):
        assert_contract(reply, data_schema=schema)
    assert assert_contract(reply, "resolved")["data"] == reply["data"]


@pytest.mark.parametrize(
    ("reply", "options", "said"),
    [
        ("Sure!\x1b[2J", {}, r"Reply: Sure!\\x1b"),
        (None, {"status": "needs_human"}, "refused"),
        (contract("out_of_scope", "No."), {"status": "resolved"}, "it is 'out_of_scope'"),
        (f"```json\n{json.dumps(contract('resolved', 'Ok.'))}\n```", {"repairs": False}, "fence"),
    ],
)
def test_what_is_not_the_expected_contract_fails(reply, options, said):
    with pytest.raises(AssertionError, match=said):
        assert_contract(reply, **options)


def test_a_credential_shows_no_field():
    assert repr(Credential("postgres", password="hunter2")) == "Credential('postgres')"
