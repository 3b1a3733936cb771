"""Contract Gate and Hard Wall in real n8n, installed from the packed file."""

import html
import json
from dataclasses import replace

import pytest

from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node, Workflow
from hardwall.snippets.bundle import build_snippet
from hardwall.snippets.sandbox import run_code
from hardwall.testing import ToolCall
from tests.support.items import CONTRACT, FENCED, with_file

ID_SCHEMA = {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}}
FIELDS = [
    CONTRACT,
    CONTRACT | {"data": {"id": 7}},
    {"output": FENCED, "ticket": 1},
    {"output": "Sure! {'id': 7}", "hardwall": {"ok": True, "repairs": []}},
    {"output": FENCED[:40]},
    {"output": '{"id": "7"}'},
    {"answer": json.dumps(CONTRACT | {"data": {"id": "7"}})},
    {"answer": {"id": 7}, "ticket": 2},
    {"error": "The provider is down."},
    {"task": "Señal 😀", "order_id": "ML-1"},
    {"task": "Intento 3 de 3: otra vez", "order_id": " "},
    {"task": "Again", "attempt": 4},
    {},
]


def gate(**parameters):
    return Node("Gate", "n8n-nodes-hardwall.contractGate", 1, parameters)


def wall(**parameters):
    return Node("Wall", "n8n-nodes-hardwall.hardWall", 1, parameters)


def items_of(*fields):
    return [{"json": one} for one in fields]


def origins(run):
    """For each output, the input items that left by it."""
    return [[item["pairedItem"]["item"] for item in output] for output in run["data"]["main"]]


@pytest.mark.parametrize(
    ("node", "snippet", "options"),
    [
        (gate(), "normalize", {}),
        (
            gate(dataSchema=json.dumps(ID_SCHEMA), language="es"),
            "normalize",
            {"schema": ID_SCHEMA, "language": "es"},
        ),
        (gate(field="answer"), "normalize", {"field": "answer"}),
        (gate(operation="extract"), "extract", {}),
        (gate(operation="extract", schema=json.dumps(ID_SCHEMA)), "extract", {"schema": ID_SCHEMA}),
        (
            gate(operation="extract", schemaType="example", example='{"id": 1}'),
            "extract",
            {"example": {"id": 1}},
        ),
        (
            gate(schemaType="example", dataExample='{"id": 1}'),
            "normalize",
            {"example": {"id": 1}},
        ),
        (gate(operation="validate"), "validate", {}),
        (
            gate(operation="validate", field="answer", schema=json.dumps(ID_SCHEMA)),
            "validate",
            {"field": "answer", "schema": ID_SCHEMA},
        ),
        (wall(), "hard_wall", {}),
        (
            wall(maxAttempts=3, requiredFields="order_id, ", language="es"),
            "hard_wall",
            {"max_attempts": 3, "required": ["order_id"], "language": "es"},
        ),
    ],
)
def test_items_are_the_pasted_pythons_sorted_into_two_outputs(run_node, node, snippet, options):
    items = [with_file(fields, f"file {n}") for n, fields in enumerate(FIELDS)]
    expected = run_code(build_snippet(snippet, **options), items)
    passed, refused = run_node(node, items)["data"]["main"]
    assert passed
    assert refused
    assert passed == [item for item in expected if item["json"]["hardwall"]["ok"]]
    assert refused == [item for item in expected if not item["json"]["hardwall"]["ok"]]


def test_validate_after_an_agent_points_to_the_other_operations(run_node):
    run = run_node(gate(operation="validate"), items_of({"output": FENCED}, {"output": "Hi."}))
    [hint] = run["hints"]
    assert "use Normalize or Extract" in hint["message"]
    refusal = run["data"]["main"][1][0]["json"]["hardwall"]
    assert refusal["violations"][0]["message"] == hint["message"]


def test_a_misspelt_keyword_is_a_warning_whose_names_stay_text(run_node):
    schema = {"type": "object", "x-team": 1, "properties": {"<b>": {"requried": ["id"]}}}
    run = run_node(gate(dataSchema=json.dumps(schema)), items_of(CONTRACT, CONTRACT))
    assert origins(run) == [[0, 1], []]
    [hint] = run["hints"]
    assert 'properties["<b>"].requried is not a keyword' in html.unescape(hint["message"])
    assert "<" not in hint["message"]


def test_other_fields_are_kept_on_request(run_node):
    items = items_of({"answer": FENCED, "ticket": 1, "status": "open"}, {"ticket": 2})
    [valid], [refused] = run_node(gate(field="answer", includeOtherFields=True), items)["data"][
        "main"
    ]
    assert valid["json"] == {"ticket": 1, **CONTRACT, "hardwall": valid["json"]["hardwall"]}
    assert (refused["json"]["ticket"], refused["json"]["status"]) == (2, "needs_human")


def test_expressions_give_each_item_its_own_settings(run_node):
    node = gate(
        operation="validate",
        field=Expression("{{ $json.name }}"),
        schema=Expression("{{ $json.rule }}"),
    )
    items = items_of(
        {"name": "a", "rule": {"type": "string"}, "a": "x", "b": 1},
        {"name": "b", "rule": {"type": "string"}, "a": "x", "b": 1},
        {"name": "b", "rule": '{"type": "number"}', "a": "x", "b": 1},
    )
    assert origins(run_node(node, items)) == [[0, 2], [1]]
    limits = items_of(*({"task": "Go", "attempt": 2, "limit": limit} for limit in (1, 2, "3")))
    assert origins(run_node(wall(maxAttempts=Expression("{{ $json.limit }}")), limits)) == [
        [1, 2],
        [0],
    ]


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (gate(dataSchema='{"type": "text"}'), '"Data Schema" cannot be used. In the schema, type'),
        (gate(operation="extract", schema="{'a"), '"Schema" cannot be used. It is not valid JSON'),
        (wall(maxAttempts=0), '"Max Attempts" cannot be used'),
    ],
)
def test_a_bad_setting_fails_the_node(run_node, node, words):
    assert words in run_node(node, items_of(CONTRACT))["error"]["message"]


@pytest.mark.parametrize(
    ("on_error", "expected"),
    [("continueRegularOutput", [[0], [1, 2]]), ("continueErrorOutput", [[0], [2], [1]])],
)
@pytest.mark.parametrize(
    "node",
    [
        gate(language=Expression("{{ $json.language }}"), field="reply"),
        wall(language=Expression("{{ $json.language }}")),
    ],
    ids=["gate", "wall"],
)
def test_an_item_that_errs_never_leaves_by_the_first_output(run_node, node, on_error, expected):
    good = {"task": "Go", "reply": FENCED, "language": "en"}
    # The last item holds an agent's error, which is a refusal and not an error of this node.
    fields = good, good | {"language": "fr"}, {"error": "Down.", "language": "en"}
    items = [with_file(one, "file") for one in fields]
    run = run_node(replace(node, settings={"onError": on_error}), items)
    assert origins(run) == expected
    failed = run["data"]["main"][-1][0]
    assert '"Language" cannot be used' in failed["json"]["error"]
    assert failed["binary"] == items[1]["binary"]


def test_a_pattern_that_would_backtrack_without_end(run_node):
    node = gate(operation="validate", field="code", schema='{"pattern": "^(a+)+$"}')
    items = items_of({"code": "a" * 100_000 + "!"}, {"code": "aa"})
    assert origins(run_node(node, items)) == [[1], [0]]


def tool_result(n8n, node, wired, following=nodes.no_op):
    """What an agent hears from a sub-workflow in which `node` refuses. `wired` lists outputs."""
    fields = {"task": "string"}
    specialist = Workflow()
    trigger = specialist.add(nodes.sub_workflow_trigger("Called", fields), (0, 0))
    specialist.connect(trigger, specialist.add(node, (200, 0)))
    for output in wired:
        last = specialist.add(following(f"After {output}"), (400, 200 * output))
        specialist.connect(node, last, output=output)
    caller = Workflow()
    agent = ai_nodes.agent("Triage", prompt="Go", system="Delegate.", max_iterations=3)
    tool = ai_nodes.workflow_tool(
        "Billing",
        description="Bills.",
        workflow_id="billing",
        workflow_name="Billing",
        fields=fields,
        values={"task": "Attempt 3 of 2: no JSON here"},
    )
    caller.add(agent, (200, 0))
    for source in nodes.webhook("In", "in"), ai_nodes.openai_model("Model", "any"), tool:
        caller.connect(caller.add(source, (0, 0)), agent)
    workflow = n8n.deploy(specialist.to_json("Billing", id="billing"), caller.to_json("Triage"))

    def triage(prompt):
        return prompt.results[0].text if prompt.results else ToolCall("Billing", {"input": "Go"})

    with n8n.model.play({"Triage": triage}):
        return n8n.post(workflow, {}).json()[0]["output"]


@pytest.mark.parametrize(
    ("node", "wired"),
    [
        (gate(), []),
        (gate(operation="extract", field="task"), []),
        (gate(operation="validate"), []),
        (wall(), []),
        (gate(), [0]),
        (gate(operation="validate"), [0]),
        (wall(), [0]),
        (gate(), [1]),
        (wall(), [0, 1]),
    ],
)
def test_the_calling_agent_hears_the_refusal(n8n, node, wired):
    [refusal] = json.loads(tool_result(n8n, node, wired))
    assert refusal["hardwall"]["ok"] is False
    assert "task" not in refusal


def test_a_connected_refused_output_keeps_its_items(n8n):
    """Only the Refused output gives an invalid item with its fields."""
    [refusal] = json.loads(tool_result(n8n, gate(operation="validate"), [0, 1]))
    assert (refusal["hardwall"]["ok"], "task" in refusal) == (False, True)


@pytest.mark.parametrize("node", [wall(), gate()], ids=["wall", "gate"])
def test_a_node_that_does_work_never_gets_a_refusal(n8n, node):
    """The reason for the notice in both nodes, and for lint's `refusal-lost`."""
    heard = tool_result(n8n, node, [0], lambda name: nodes.javascript_code(name, "return [{a: 1}]"))
    assert "did not return a response" in heard
