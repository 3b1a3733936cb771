"""Flows of one-call chains, with the calls that n8n makes in each and the ceiling."""

from functools import partial

from hardwall.n8n.builders.nodes import if_true
from hardwall.n8n.builders.parameters import Expression, encode
from tests.support.lint_canvas import AI, BASE, Canvas
from tests.support.model_nodes import with_model

AS_TEXT = {"url": "api", "options": {"response": {"response": {"responseFormat": "text"}}}}
BY_POSITION = {"mode": "combine", "combineBy": "combineByPosition"}


def chain(canvas, name, after, output=0, **settings):
    prompt = {"promptType": "define", "text": "Hello"}
    canvas.step(name, AI + "chainLlm", after, prompt, 1.7, output, **settings)
    return with_model(canvas, name)


def branch(canvas, after, **settings):
    """An IF that is true for an item whose field `yes` is."""
    parameters = encode(if_true("", Expression("{{ $json.yes === true }}")).parameters)
    return canvas.step("Which", "if", after, parameters, 2.2, **settings)


def after_code(code):
    canvas = Canvas()
    chain(canvas, "A", canvas.step("Code", "code", canvas.chat(), {"jsCode": code}, 2))
    return canvas


def either(code="return [{json: {}}]", **settings):
    canvas = Canvas()
    rows = canvas.step("Code", "code", canvas.chat(), {"jsCode": code}, 2)
    which = branch(canvas, rows, **settings)
    for output, name in enumerate("AB"):
        chain(canvas, name, which, output, executeOnce=True)
    return canvas


def merged(parameters=None, *, second=1, is_choice=False, order="v1", then="noOp"):
    canvas = Canvas(executionOrder=order)
    start = branch(canvas, canvas.chat()) if is_choice else canvas.chat()
    canvas.add("Merge", BASE + "merge", 3.2, parameters)
    canvas.wire(chain(canvas, "A", start, int(is_choice)), "Merge")
    canvas.wire(chain(canvas, "B", start), "Merge", index=second)
    gathering = {"aggregate": "aggregateAllItemData"} if then == "aggregate" else None
    chain(canvas, "C", canvas.step("Next", then, "Merge", gathering))
    return canvas


def item_list():
    canvas = Canvas()
    chain(canvas, "B", chain(canvas, "A", canvas.chat()))
    canvas["A"]["parameters"]["hasOutputParser"] = True
    canvas.wire(canvas.add("Lines", AI + "outputParserItemList"), "A", "ai_outputParser")
    return canvas


def responding():
    canvas = Canvas()
    hook = {"httpMethod": "POST", "responseMode": "responseNode"}
    start = canvas.add("Hook", BASE + "webhook", 2, hook)
    respond = canvas.step("Respond", "respondToWebhook", start, {"enableResponseOutput": True}, 1.4)
    for output, name in enumerate("AB"):
        chain(canvas, name, respond, output)
    return canvas


_PUSHES = "const out = [];\nfor (const n of 'abc') {\n  out.push({json: {n}});\n}\nreturn out;"
_SORTED = "return [{json: {yes: true}}, {json: {yes: false}}]"
# The model answers with three lines.
FLOWS = {
    "code that pushes": (partial(after_code, _PUSHES), 3, (1, False)),
    "one branch of two": (either, 1, (1, True)),
    "Always Output Data": (partial(either, alwaysOutputData=True), 2, (2, True)),
    "items on both branches": (partial(either, _SORTED), 2, (1, False)),
    "both outputs of a response": (responding, 2, (2, True)),
    "a list parser": (item_list, 4, (2, False)),
    "appended": (merged, 4, (3, False)),
    "appended and gathered": (partial(merged, then="aggregate"), 3, (3, True)),
    "combined": (partial(merged, BY_POSITION), 3, (3, True)),
    "two wires to one input": (partial(merged, second=0, then="aggregate"), 4, (3, False)),
    "a choice merged": (partial(merged, is_choice=True), 2, (2, True)),
    "a choice in the legacy order": (partial(merged, is_choice=True, order="v0"), 4, (2, False)),
}
