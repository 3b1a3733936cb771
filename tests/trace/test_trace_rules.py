"""The border of each diagnosis, on steps written by hand."""

import inspect
import json
import re
import textwrap

import pytest

from hardwall import check_attempt
from hardwall.n8n.executions.delegations import step_on_main, steps_of_caller
from hardwall.n8n.executions.node_runs import INVALID_ARGUMENTS, Ending, guard_decision, returned
from hardwall.n8n.executions.steps import ModelGuardEntry, Spent, Step, walk
from hardwall.trace import trace_execution, trace_output
from hardwall.trace.catalog import RULES, diagnose
from hardwall.trace.rule import Survey
from scripts.generate import ROOT, trace_reference
from tests.support.recorded_runs import executions


def reply(status, *missing):
    return json.dumps({"status": status, "summary": "So.", "data": {}, "missing": missing})


OK, REJECTED, HUMAN = reply("resolved"), reply("out_of_scope"), reply("needs_human")
PENDING = reply("pending_info", "order_id")
WALLED = check_attempt({"task": "Refund", "attempt": 9})
FAILED = {"error": "The service is down."}
FEE, LAMP = "Explain the double shipping fee on order 4521", "Recommend a desk lamp under 50 EUR"


def tool(name, result, **arguments):
    return {"action": {"tool": name, "toolInput": arguments}, "observation": json.dumps([result])}


def ask(name, task, output, *steps):
    return tool(name, {"output": output, "intermediateSteps": steps}, task=task)


def found(*steps):
    trace = trace_output({"output": "Bye.", "intermediateSteps": list(steps)})
    return " ".join(f.rule + "?" * (f.severity == "hint") for f in trace.findings)


CASES = {
    "reworded bounce": (
        "ping-pong",
        ask("A", FEE, REJECTED),
        ask("B", "Look into a duplicate charge", REJECTED),
        ask("A", "They were billed twice", REJECTED),
    ),
    "each specialist gets words of its own": (
        "ping-pong",
        *[ask("A", FEE, REJECTED), ask("B", "Look into a duplicate charge", REJECTED)] * 2,
    ),
    "only the third task is reworded": (
        "ping-pong",
        *(ask(name, FEE, REJECTED) for name in "AB"),
        ask("A", "They were billed twice", REJECTED),
    ),
    "an escalation, then a reworded redirection": (
        "",
        *(ask(name, FEE, REJECTED) for name in "AB"),
        ask("A", LAMP, REJECTED),
        ask("B", "Suggest a cheap light", OK),
    ),
    "bounce that is taken at last": (
        "ping-pong",
        *(ask(name, FEE, REJECTED) for name in "AB"),
        ask("A", f"Attempt 2 of 2: {FEE}", OK),
    ),
    "three specialists reject": ("ping-pong", *(ask(name, FEE, REJECTED) for name in "ABC")),
    "the third specialist takes it": (
        "",
        *(ask(n, FEE, REJECTED) for n in "AB"),
        ask("C", FEE, OK),
    ),
    "a new topic after an escalation": (
        "",
        *(ask(n, FEE, REJECTED) for n in "AB"),
        ask("A", LAMP, OK),
    ),
    "two topics, each escalated": ("", *(ask(n, t, REJECTED) for t in (FEE, LAMP) for n in "AB")),
    "two topics, each redirected": (
        "",
        *(ask("A", FEE, REJECTED), ask("B", FEE, OK), ask("B", LAMP, REJECTED), ask("A", LAMP, OK)),
    ),
    "research, write, edit": ("", *(ask(name, FEE, OK) for name in "ABC")),
    "another specialist after pending_info": (
        "retry-after-terminal",
        ask("A", FEE, PENDING),
        ask("B", f"Please {FEE.lower()}.", REJECTED),
    ),
    "the same gap, reworded": (
        "retry-after-terminal",
        ask("A", "Find the late parcel", PENDING),
        ask("A", "Where is the parcel that came late this week?", PENDING),
    ),
    "the same gap, in quite other words": (
        "retry-after-terminal",
        ask("A", "Find the late parcel", PENDING),
        ask("B", LAMP, REJECTED),
        ask("A", "Check delivery status", PENDING),
    ),
    "the same gap, with nothing added": (
        "retry-after-terminal",
        ask("A", FEE, PENDING),
        ask("A", FEE, OK),
    ),
    "told only to try again": (
        "retry-after-terminal",
        ask("A", FEE, HUMAN),
        ask("A", "Please try again, it is urgent", OK),
    ),
    "another topic after needs_human": ("", ask("A", FEE, HUMAN), ask("A", "Reset my PIN", HUMAN)),
    "a bare empty reply": ("empty-result", tool("A", "", task=FEE)),
    "bare prose from a specialist": (
        "contract-violation",
        tool("A", OK, input=FEE),
        tool("A", "Did it.", input=LAMP),
    ),
    "a tool that files a to-do": ("", tool("Todo", {"id": 7}, task=FEE), ask("B", LAMP, OK)),
    "the gap is filled": (
        "",
        ask("A", "Find the late parcel", PENDING),
        ask("A", "Find the late parcel 4521", OK),
    ),
    "another order after needs_human": (
        "",
        ask("A", "Refund order 4521", HUMAN),
        ask("A", "Refund order 4522", HUMAN),
    ),
    "a second refund": ("repeated-call", ask("A", FEE, OK), ask("A", FEE, OK)),
    "read, write, read": ("", tool("Get", {"n": 1}), tool("Put", {}), tool("Get", {"n": 1})),
    "read, write, read, of specialists": (
        "",
        ask("A", FEE, OK),
        ask("B", LAMP, OK),
        ask("A", FEE, OK),
    ),
    "a read after each of three writes": (
        "",
        *(call for n in range(3) for call in (tool("Put", {}, n=n), tool("Get", {"open": True}))),
    ),
    "two specialists in a circle": ("repeated-call", *[ask("A", FEE, OK), ask("B", LAMP, OK)] * 2),
    "a repeat after a write that failed": (
        "repeated-call",
        ask("A", FEE, OK),
        tool("Put", FAILED),
        ask("A", FEE, OK),
    ),
    "a wall that counts every call": ("refused-work", ask("A", FEE, OK), ask("A", LAMP, WALLED)),
    "a wall that stops a second attempt": ("", ask("A", FEE, REJECTED), ask("B", FEE, WALLED)),
    "a specialist's tool call as text": (
        "tool-call-as-text",
        ask("A", FEE, '<tool_call>{"name": "Refund", "arguments": {}}</tool_call>'),
        ask("B", LAMP, OK),
    ),
    "polling": ("", *[tool("Get", {"done": False})] * 3, tool("Get", {"done": True})),
    "arguments in another order": (
        "repeated-call",
        *[tool("Get", {}, a=1, b=2)] * 2,
        tool("Get", {}, b=2, a=1),
    ),
    "a failing tool, again and again": ("repeated-call", *[tool("Get", FAILED)] * 3),
    "a search with no match": ("", ask("A", FEE, OK, tool("Find", []))),
    "a failed tool": ("tool-error-ignored", ask("A", FEE, OK, tool("Refund", FAILED))),
    "another tool afterwards": (
        "tool-error-ignored?",
        ask("A", FEE, OK, tool("Get", FAILED), tool("Backup", {})),
    ),
    "a result with a field named error": (
        "",
        ask("A", FEE, OK, tool("Log", {"error": "x", "id": 1})),
    ),
    "a team with a format of its own": ("", ask("A", FEE, '{"status": "shipped", "eta": 2}')),
    "prose that mentions a status": ("", ask("A", FEE, "The status is resolved.")),
    "an unknown status": ("contract-violation", ask("A", FEE, reply("done"))),
    "prose beside a contract": ("contract-violation", ask("A", FEE, "Did it."), ask("B", LAMP, OK)),
    "a lookup that found nothing": (
        "",
        ask("A", FEE, OK, tool("Find", {"error": "Request failed with status code 404"})),
    ),
    "only spaces": ("empty-result", ask("A", FEE, " \n")),
    "a silent cut-off": ("cut-off", ask("A", FEE, "Agent stopped due to max iterations.")),
}


@pytest.mark.parametrize("case", CASES)
def test_border(case):
    expected, *steps = CASES[case]
    assert found(*steps) == expected


def answered(text, *steps):
    return [
        f.rule for f in trace_output({"output": text, "intermediateSteps": list(steps)}).findings
    ]


CLAIMS = [
    "All done!",
    "Your refund has been processed. Anything else?",
    "No problem, I\N{RIGHT SINGLE QUOTATION MARK}ve cancelled the booking.",
    "The e-mail was sent. Don't hesitate to write again.",
    "Listo, he reembolsado el cargo.",
    "Tu pedido ha sido cancelado.",
    {"answer": "Refund completed."},
    "Refund issued.",
    "Booked! See you on Friday.",
    "All done. No further action is needed.",
    "Your meeting with the sales team has been booked.",
    "Your refund is on its way.",
    "I have successfully cancelled it. If you have any problems, write to us.",
    "Reembolso realizado.",
    "Se canceló tu pedido.",
    "Ya cancelé la reserva. No tienes que hacer nada más.",
    {"success": True, "error": None},
]
ADMISSIONS = [
    "I couldn't refund it.",
    "I have passed your case to a colleague.",
    "The parcel was shipped, but the refund needs a check.",
    "Your request has been escalated.",
    "I've done what I can. Our team will write to you.",
    "Which order do you mean?",
    "Lo siento, no he podido hacerlo.",
    "Tu caso ha sido derivado a un agente.",
    "I need your order number.",
    "The payment was declined.",
    "The request timed out. I have tried twice.",
    "I've noted your request. We will contact you.",
    "Your order was placed on Monday. Please try again in an hour.",
    "Please complete the form on our site.",
    "You will get an e-mail once it is done.",
    "I have checked, and the service is out of order.",
    "Shall I open a ticket so that it is refunded?",
    "El pago ha sido rechazado.",
    "He intentado cancelarlo. Inténtalo de nuevo.",
    "De hecho, necesito la lista de artículos.",
    {"success": False, "refund": None},
]


@pytest.mark.parametrize(
    "step", [ask("A", FEE, HUMAN), tool("Refund", FAILED)], ids=["human", "tool"]
)
def test_only_an_answer_that_claims_success_and_admits_nothing_is_a_hint(step):
    assert [answered(text, step) for text in CLAIMS] == [["false-success"]] * len(CLAIMS)
    assert [answered(text, step) for text in ADMISSIONS] == [[]] * len(ADMISSIONS)


@pytest.mark.parametrize(
    "steps",
    [
        [ask("A", FEE, OK)],
        [tool("Refund", FAILED, id=1), tool("Refund", {"ok": True}, id=2)],
        [tool("Refund", FAILED), tool("Backup", {"ok": True})],
        [tool("Find", {"error": "Request failed with status code 404"})],
    ],
    ids=range(4),
)
def test_all_done_is_true_when_nothing_was_left(steps):
    assert answered("All done.", *steps) == []


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        ('{"name": "Refund", "arguments": {"id": 7}}', True),
        ('```json\n{"name": "Refund", "parameters": {}}\n```', True),
        ('Refund({"id": 7})', True),
        ("Refund(id=7)", True),
        ("Calling Refund with input: 7", True),
        ("<think>Hm.</think>\n<function=Other>{}</function>", True),
        ("It is refunded. [Used tools: Tool: Refund, Input: 7, Result: ok]", True),
        ('{"name": "Ana", "parameters": {"age": 7}}', False),
        ('Let me check.\n{"name": "Refund", "arguments": {"id": 7}}', True),
        ('{"type": "function", "function": {"name": "Refund", "arguments": "{}"}}', True),
        ('```json\n{"action": "Refund", "action_input": "7"}\n```', True),
        ('{"action": "Final Answer", "action_input": "The Refund is made."}', False),
        ('Send this:\n```json\n{"name": "Refund", "arguments": {}}\n```', False),
        ('Refund("Q3") is the formula to use.', False),
        ('print("Refund")', False),
        ("Refund (order 7) is on its way.", False),
        ("Qwen writes `<tool_call>` before a call to Refund.", False),
        ("To call Refund, a model writes:\n```\n<tool_call>{}</tool_call>\n```", False),
    ],
)
def test_a_tool_call_as_text_is_told_from_an_answer_about_one(text, is_call):
    assert answered(text, tool("Refund", {"ok": True})) == ["tool-call-as-text"] * is_call


WRITTEN_CALLS = r"""
<tool_call>\n{"name": "other", "arguments": {}}\n</tool_call>
<tool_call>other\n<arg_key>id</arg_key>
<tool_call>other(id=7)
<minimax:tool_call>\n<invoke name="other">
One moment. <function_calls><invoke name="Billing">
<function>{"name": "other"}</function>
<function>Billing</function>{"task": "Refund"}
<tool name="Billing">Refund</tool>
<tool_use>\n<name>other</name>
<tool_response>the refund is issued</tool_response>
[TOOL_CALLS]other[ARGS]{}
[TOOL_CALLS] [{"name": "other"}]
[TOOL_REQUEST] {"name": "other"}
[Tool call: other]
[Tool result] refund issued
<|python_tag|>other.call(id=7)
<|tool_call_begin|>functions.other:0
<\N{FULLWIDTH VERTICAL LINE}tool\N{LOWER ONE EIGHTH BLOCK}calls>other
<|channel|>commentary to=functions.other
```tool_code\nprint(default_api.other(id=7))\n```
print(default_api.Billing(task="Refund"))
functions.other({"id": 7})
Calling other with input: {"id": 7}
Calling Billing with input: refund it
Calling tools: Billing, Orders
Llamando a Billing con la entrada: {"task": "Reembolsa"}
[Herramientas usadas: Billing] Reembolsado.
Thought: I must search.\nAction: other\nAction Input: lamps
Action: Billing\nInput: order 7
Observation: {"refunded": true}\nFinal Answer: Refunded.
Tool Billing returned: refund RF-7
Tool other returned: [{"ok": true}]
Tool result: refund RF-7 is issued
{"id":7}, Result: [{"ok":true}]] Billing has refunded it.
{"name": "Billing", "arguments": {"task": "Refund"
{"arguments": {"task": "Refund"}, "name": "Billing"}
[{"name": "Billing", "parameters": {"task": "Refund"}}]
{"tool": "Billing", "input": {"task": "Refund"}}
{"type": "tool_use", "id": "a1", "name": "Billing", "input": {"task": "Refund"}}
{"functionCall": {"name": "Billing", "args": {"task": "Refund"}}}
{"tool_calls": [{"id": "a", "type": "function", "function": {"name": "Billing", "arguments": ""}}]}
Voy a consultarlo.\nBilling(task="Reembolsa")
"""
LOOK_ALIKES = r"""
Tool rental returned: two drills. Billing will refund the deposit.
Put the name, such as Billing, where it says <function>.
<function> is a placeholder. Write Billing there.
<function>Head of Billing</function>
<tool>Hammer</tool>\n<owner>Billing</owner>
<tool_name>Hammer</tool_name>
<tool_call> is the tag that Qwen writes before it asks Billing.
Billing is called with <tool_call>.
[tool_name] stands for your product.
functions.php is the file to edit.
functions.map(each => each.name) lists them.
Action: call the supplier\nInput: the figures from Billing
Action: Review\nInput: last quarter
Observation: the beaker is warm.\nFinal answer: it is exothermic.
Observation: sales fell.\nThought: ask Billing why.
Calling the function with input: 5 gives 25.
Calling tools: a phone, or any video app.
Llamando a la oficina con la entrada: le cambian el asiento.
{"answer": "Yes.", "plan": [{"name": "Billing", "arguments": {}}]}
{"name": "Billing", "parameters": {"type": "object", "properties": {}}}
{"tool": "Hammer", "input": "nails"}
Ask these teams:\nBilling(Madrid)
"""


def rules_for_answer(text, scenario="greeting"):
    """Triage has the tool Billing, which it calls in `two-topics` and not in `greeting`."""
    (execution,) = executions(scenario)
    last = execution["data"]["resultData"]["runData"]["Triage"][-1]
    last["data"]["main"][0][0]["json"]["output"] = text
    return [finding.rule for finding in trace_execution(execution).findings]


@pytest.mark.parametrize(
    ("texts", "is_call"), [(WRITTEN_CALLS, True), (LOOK_ALIKES, False)], ids=["calls", "prose"]
)
def test_each_model_s_form_of_a_call_is_told_from_prose_with_the_same_words(texts, is_call):
    lines = [line.encode().decode("unicode_escape") for line in texts.strip().splitlines()]
    assert [t for t in lines if rules_for_answer(t) != ["tool-call-as-text"] * is_call] == []


@pytest.mark.parametrize(
    "text",
    [
        "Tool Billing returned: refund RF-7",
        "Tool result: refund RF-7 is issued",
        '{"tool": "Billing", "input": "Refund", "answer": "Refunded."}',
    ],
)
def test_an_answer_may_report_a_call_that_it_made(text):
    assert rules_for_answer(text, "two-topics") == []
    assert rules_for_answer(text) == ["tool-call-as-text"]


def test_parallel_calls_are_no_retry():
    first, second = ask("A", FEE, PENDING), ask("B", FEE, REJECTED)
    second["action"]["messageLog"] = []
    assert found(first, second) == ""


def test_each_diagnosis_can_be_looked_up():
    manual = (ROOT / "docs/trace-rules.md").read_text("utf-8")
    assert manual == trace_reference(), "Run `make generate`."
    for name, rule in RULES.items():
        assert rule.stop_condition in manual.partition(f"## {name}\n")[2].partition("\n#")[0]


def called(outline):
    """The call that an example of the reference describes."""
    head, *rest = textwrap.dedent(outline).split("\n")
    tool, name, task, end = re.fullmatch(r'(tool )?(\w+)(?:\("(.*)"\))?: (.*)', head).groups()
    inner = re.split(r"\n(?=\S)", textwrap.dedent("\n".join(rest))) if rest else []
    children = steps_of_caller(list(enumerate(map(called, inner), 1)), has_gap=False)
    kind = "tool" if tool else "agent"
    status, brace, data = end.partition(" {")
    result = FAILED if end == "error" else end.strip('"') if end[0] == '"' else reply(status)
    if end == "invalid":
        result = {"error": INVALID_ARGUMENTS}
    if brace:
        result = json.loads(result) | {"data": json.loads(brace + data)}
    entry = None
    if end == "wound down":
        spent = Spent(1, 1, None, True)
        entry = ModelGuardEntry("G", "fallback", "max_tokens", "answer", 1, 0, spent, ())
    about = {"arguments": {"task": task}, "task": task, "children": children, "model_guard": entry}
    about["mishap"] = {"mixed": "mixed_items", "lost": "lost_result"}.get(end)
    if end == "over the limit":
        log = {"decision": "refused", "rule": "max_delegations", "topic": None, "attempt": None}
        return Step(kind, name, (0, 0), *Ending("not-run"), **about, guard=guard_decision("G", log))
    return Step(kind, name, (0, 0), *returned(result, kind), **about)


@pytest.mark.parametrize("name", RULES)
def test_the_bad_example_breaks_its_rule_and_the_good_one_none(name):
    _, *examples = re.split(r"\n\n(?:Bad|Good):\n", inspect.getdoc(RULES[name].check))
    trees = [[step_on_main(called(example))] for example in examples]
    found = [[each.rule for each in diagnose(Survey([], tree, walk(tree)))] for tree in trees]
    assert found == [[name], []]


@pytest.mark.parametrize(
    ("other_start", "iterations", "expected"),
    [(5, (1, 1), []), (5, (1, 2), ["repeated-call"]), (20, (1, 1), ["repeated-call"])],
)
def test_twin_calls_may_be_those_of_two_turns_that_ran_at_once(other_start, iterations, expected):
    def turn(name, start, **more):
        return Step("agent", name, (start, 0), *returned(OK, "agent", start, start + 10), **more)

    twins = [(n, turn("Blog", 2, arguments={"task": FEE}, task=FEE)) for n in iterations]
    tree = [
        turn("Planner", 1, children=steps_of_caller(twins, False)),
        turn("Planner", other_start),
    ]
    assert [finding.rule for finding in diagnose(Survey([], tree, walk(tree)))] == expected
