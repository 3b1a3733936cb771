"""Reading a team file."""

import json
import re

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.team.building import build_team
from hardwall.team.document import Document, TeamFileError
from hardwall.team.starter import schema_text, starter_text
from tests.support.large_inputs import team_file
from tests.support.pages import blocks
from tests.support.replies import ROOT
from tests.support.team_files import built, copy_of, node, read, team

TEXT = """\
version: 1
name: Shop
enforcement: python
model: {provider: openai, name: small}
specialists:
  - name: Billing
    scope: Charges
    not_for: Parcels
    procedure:
      - Refund it.
"""
KEY = "sk-" + "a1" * 12
SEARCH = {"name": "Search", "type": "n8n-nodes-base.httpRequestTool", "typeVersion": 4.2}


def mistakes(source, files=None):
    with pytest.raises(TeamFileError) as caught:
        read(source, files)
    return caught.value.mistakes


def with_tool(**tool):
    source = team()
    source["specialists"][0]["tools"] = [tool]
    return source


def test_the_committed_schema_is_current():
    committed = (ROOT / "schemas/team.schema.json").read_text("utf-8")
    assert committed == schema_text(), "run `make generate`"


@pytest.mark.parametrize("kind", ["support", "content"])
@pytest.mark.parametrize("language", ["en", "es"])
def test_the_starter_fits_the_schema(language, kind):
    text = starter_text(language, team=kind)
    jsonschema.validate(Document(text).value, json.loads(schema_text()))
    assert read(starter_text(language, "guard")).enforcement == "guard"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "  \n\n"),
        TEXT.replace("\n", "\t\n"),
        f"---\n{TEXT}...\n",
        TEXT.replace("python", "Python").replace("openai", "OpenAI"),
        TEXT.replace("version: 1", 'version: "1"'),
        TEXT.replace("Charges", "'Charges' # A comment"),
        TEXT.replace("Parcels", "[Parcels.]"),
        TEXT + "    tools:\nrulings:\n",
        TEXT.replace("procedure:\n      -", "procedure:"),
    ],
)
def test_ordinary_forms_read_the_same(text):
    assert read(text) == read(TEXT)


@pytest.mark.parametrize("word", ["no", "on", "True", "1e3", "1.10", "007", "12:30", "2027-01-02"])
def test_text_is_kept_as_it_was_spelled(word):
    assert read(TEXT.replace("small", word)).model.name == word


def test_a_name_is_the_same_however_its_accents_and_spaces_are_typed():
    text = (
        TEXT.replace("Billing", "Envi\u0301os\xa0hoy") + "rulings: [{case: A, owner: Envíos hoy}]"
    )
    assert read(text).specialists[0].name == "Envíos hoy"


def test_a_schema_has_the_values_that_json_would():
    data = "    data: {type: object, properties: {a: {enum: [no, 1e3, 007, 0.50, true, null]}}}"
    (billing,) = read(TEXT + data).specialists
    assert billing.data["properties"]["a"]["enum"] == ["no", 1000, "007", 0.5, True, None]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("version: 1\n", "", 1, "version: 1"),
        ("version: 1", "version: 2", 1, "Upgrade"),
        ("version: 1", "version: true", 1, "must be 1"),
        ("python", "pyton", 3, "'guard', 'python' or 'prompt'"),
        ("    scope", "\tscope", 7, "tab"),
        ("version: 1", "version:\xa01", 1, "no-break space"),
        ("version: 1", "```yaml\nversion: 1", 1, "Markdown fence"),
        ("not_for", "scope", 8, "already set on line 7"),
        ("Charges", "Charges like #12", 7, "drop everything from the #"),
        ("Charges", "Charges: all", 7, "quotes"),
        ("Charges", "{{ $json.x }}", 7, "quotes"),
        ("Charges", "!Charges now", 7, "quotes"),
        ("Charges", '"Charges', 7, "quoted"),
        ("Charges", "&a [*a]", 7, "alias"),
        ("Refund it.", "First: refund it.", 10, "quotes"),
        ("Parcels", "Parcels\n    tool: []", 9, 'Did you mean "tools"'),
        ("Parcels", "Parcels\n    memory: simple", 9, "no such key"),
        ("Parcels", "Parcels\n    mechanism: agent-tool", 9, "no place for a Code node"),
        ("Parcels", "Parcels\n    max_iterations: true", 9, "whole number"),
        ("Parcels", "Parcels\n    max_iterations: 0", 9, "greater than or equal to 1"),
        ("Parcels", "Parcels\n    required: {attempt: x}", 9, "uses this name"),
        ("Parcels", "Parcels\n    required: {a b: x}", 9, "as in order_id"),
        ("Parcels", "Parcels\n    data: {type: objet}", 9, "objet"),
        ("Parcels", "Parcels\n    data: {type: array}", 9, "data is an object"),
        ("    not_for: Parcels\n", "", 6, '"not_for" is missing'),
        ("Billing", "triage", 6, 'cannot be told from "Triage"'),
        ("Billing", "../Billing", 6, "Use letters"),
        ("openai", "compatible", 4, 'needs a "url"'),
        ("small", "small, url: http://localhost", 4, "takes no URL"),
        ("it.", "it.\nrulings: [{case: Fees, owner: Sales}]", 11, "specialists: Billing"),
        ("it.", "it.\n---\na: b", 11, "second document"),
    ],
)
def test_a_mistake_is_reported_by_line(old, new, line, cause):
    (mistake,) = mistakes(TEXT.replace(old, new))
    assert cause in mistake.message
    assert mistake.line == line


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ("required: {caller: Who called}", "uses this name"),
        ("required: {constructor_id: The builder}", "uses this name"),
        ("required: {status: The new status}", "uses this name"),
        ("required: [order_id]", "order_id: The order number"),
        ("model: {provider: compatible, name: a, url: 'http://a/chat/completions'}", "Leave out"),
        ("timeout: 300", "under the 300 seconds"),
        ("data: {type: object, propertes: {}}", '"properties"?'),
        ("data: {properties: {ids: {items: {minLenght: 1}}}}", '"minLength"?'),
        ("model: {provider: openai, name: small, api_key: abc}", "holds no key"),
        (f"model: {{provider: openai, name: small, credential: {'3f' * 16}}}", "looks like a key"),
    ],
)
def test_a_specialist_that_would_not_work_as_meant_is_refused(added, cause):
    (mistake,) = mistakes(f"{TEXT}    {added}\n")
    assert (mistake.line, cause in mistake.message) == (11, True)


def test_what_only_resembles_a_mistake_is_built():
    source = with_tool(**copied(url="={{ $('Chat').item.json.sessionId }}", pageToken="abc"))
    source["model"]["credential"] = "OpenAI account 2 (customer-support-production-2027)"
    notes = dict.fromkeys(("title", "description", "default", "example", "$comment", "x-note"), "a")
    source["specialists"][0]["data"] = {"properties": {"typ": notes}}
    assert len(built(source)) == 1


def test_too_many_specialists_are_refused():
    (mistake,) = mistakes(json.dumps(team_file(29)))
    assert mistake.message == "specialists: This may have 30 entries, not 31."


def test_aliases_that_multiply_are_refused():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    (mistake,) = mistakes("\n".join(["a0: &a0 x", *levels]))
    assert "100,000 values" in mistake.message


def http(**request):
    return {"name": "Ask", "description": "Asks.", "http": {"url": "http://localhost/", **request}}


def copied(**parameters):
    return {"node": SEARCH | {"parameters": parameters}}


@pytest.mark.parametrize(
    "tool",
    [
        http(url="http://me:hunter22@localhost/"),
        http(url="http://localhost/?api_key=hunter22"),
        http(url="http://localhost/?key=hunter22hunter22hunter22"),
        http(headers={"Authorization": "Token hunter22"}),
        http(headers={"X-Thing": KEY}),
        http(query={"access_token": "hunter22"}),
        http(method="POST", body={"login": {"password": "hunter22"}}),
        http(credential={"type": "bearer", "name": "hunter22" * 4}),
        http(headers={"X-Credential": "hunter22"}),
        http() | {"description": f"Use {KEY}."},
        copied(headerParameters={"parameters": [{"name": "X-API-Key", "value": "hunter22"}]}),
        copied(headerParameters={"parameters": [{"name": "Cookie", "value": "=a=hunter22"}]}),
        copied(jsonHeaders='{"Authorization": "hunter22"}'),
        copied(jsCode="const apiKey = 'hunter22';"),
    ],
)
def test_a_secret_is_refused_and_not_repeated(tool):
    (mistake,) = mistakes(with_tool(**tool))
    assert "looks like a key" in mistake.message
    assert "hunter22" not in mistake.message
    assert KEY not in mistake.message


def test_a_copied_node_keeps_its_expressions_and_loses_what_is_private():
    parameters = {"url": "={{ $fromAI('u', 'A URL') }}", "token": "={{ $env.T }}", "key": "name"}
    credentials = {"httpHeaderAuth": {"id": "x", "name": "Shop", "data": KEY}}
    tool = SEARCH | {
        "parameters": parameters,
        "credentials": credentials,
        "onError": "stopWorkflow",
    }
    clipboard = {"nodes": [tool], "pinData": {"Search": [KEY]}, "meta": {"instanceId": KEY}}
    for source, files in (clipboard, None), ("search.json", {"search.json": json.dumps(clipboard)}):
        assert KEY not in read(with_tool(node=source), files).model_dump_json()
    search = node(built(with_tool(node=clipboard))[0], "Search")
    assert search["parameters"] == parameters
    assert search["credentials"] == {"httpHeaderAuth": {"id": None, "name": "Shop"}}
    assert "onError" not in search


@pytest.mark.parametrize(
    ("tool", "cause"),
    [
        ({"node": SEARCH | {"type": "@n8n/n8n-nodes-langchain.agentTool"}}, "may call no agent"),
        ({"node": SEARCH | {"type": "n8n-nodes-base.httpRequest"}}, "is not a tool"),
        ({"node": {"nodes": [SEARCH, SEARCH | {"name": "B"}]}}, "2 separate nodes"),
        ({"node": {"nodes": [1]}}, "needs its name"),
        ({"node": "{"}, "not JSON"),
        ({"node": '{"typeVersion": NaN}'}, "not a number"),
        ({"name": "Ask"}, "exactly one of"),
        (http(url="http://localhost/{id}"), "Describe id"),
        (http(url="http://localhost/{{$json.id}}"), "no n8n expression"),
        (http(url="http://{id}/") | {"arguments": {"id": "Id"}}, "may not choose the host"),
        (http(query={"q": "{id}"}) | {"arguments": {"id": "Id"}}, "This value is fixed"),
        (http(body={"a": 1}), "sends no body"),
        (http(headers={"Authorization": "Bearer {{ $env.KEY }}"}), "sent as it is written"),
        (http(query={"api_key": "${KEY}"}), "sent as it is written"),
        (http(credential="Shop API"), "type: bearer"),
        (http(timeout=300), "under the 300 seconds"),
        (http() | {"arguments": {"caller": "Who called."}}, "n8n uses this name"),
        (copied(url="={{ $('Old Trigger').item.json.id }}"), 'node "Old Trigger"'),
        (copied(url='={{ $node["Task"].json.id }}'), "Read $('Chat')"),
    ],
)
def test_a_tool_that_cannot_work_is_refused(tool, cause):
    (mistake,) = mistakes(with_tool(**tool))
    assert cause in mistake.message


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(0, len(starter_text())),
    st.integers(0, 9),
    st.text(" \t\n:-#[]{}*&!'\"a1", max_size=4),
)
def test_a_damaged_file_builds_or_names_a_line(at, cut, noise):
    text = starter_text(enforcement="guard")
    text = text[:at] + noise + text[at + cut :]
    try:
        lines = [len(built(text))]
    except TeamFileError as error:
        lines = [mistake.line for mistake in error.mistakes]
    assert all(1 <= line <= text.count("\n") + 2 for line in lines)


def test_the_manuals_examples_build_and_it_names_every_key():
    page = ROOT / "docs/team-file.md"
    *settings, tools, attention = (Document(block).value for block in blocks(page, "yaml"))
    source = team(**settings[0], **settings[1], **attention)
    source["specialists"][0] |= tools
    files = {
        "search.json": SEARCH,
        "telegram-trigger.json": copy_of("In", "telegramTrigger"),
        "telegram-send.json": copy_of("Out", "telegram"),
        "ask-in-slack.json": copy_of("Ask", "slackHitlTool"),
        "slack.json": copy_of("Tell", "slack"),
    }
    (workflow,) = build_team(read(source, {k: json.dumps(v) for k, v in files.items()})).values()
    assert {"Search", "In", "Out", "Ask", "Tell"} <= {each["name"] for each in workflow["nodes"]}
    schema = json.loads(schema_text())
    keys = {key for part in (schema, *schema["$defs"].values()) for key in part["properties"]}
    assert keys <= set(re.findall(r"\w+", page.read_text("utf-8")))


@pytest.mark.parametrize("enforcement", ["guard", "python", "prompt"])
def test_an_example_of_data_builds_as_its_schema(enforcement):
    text = TEXT.replace("python", enforcement)
    schema = (
        "{type: object, properties: {id: {type: string}, sum: {type: number}}, required: [id, sum]}"
    )
    example = text + "    data_example: {id: RF-1, sum: 4.5}\n"
    assert built(example) == built(f"{text}    data: {schema}\n") != built(text)


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ("data: {refund_id: RF-1}", '"data_example"'),
        ("data: {type: object}\n    data_example: {a: 1}", "not both"),
        ("answer: text\n    data_example: {a: 1}", "only the contract has data"),
    ],
)
def test_a_mistake_about_data_says_what_to_write(lines, advice):
    (mistake,) = mistakes(f"{TEXT}    {lines}\n")
    assert advice in str(mistake)
