"""Healthy runs, in shapes that public teams have, which look like faults to `trace`."""

import json
from threading import Event

import pytest

from hardwall.testing import ToolCall, contract
from hardwall.trace import trace_execution
from tests.support.lint_canvas import AI, Canvas
from tests.support.runs.scenarios import ask, steps

BOOKED = json.dumps(contract("resolved", "Booked.", {"reference": "BK-7"}))


def traced(n8n, canvas, scripts):
    workflow = n8n.deploy(canvas.json)
    with n8n.model.play(scripts):
        n8n.chat(workflow, "Hello")
    return trace_execution(n8n.last_execution(workflow))


def rules(trace):
    return [finding.rule for finding in trace.findings]


def test_specialists_that_share_a_colleague_at_once_repeat_and_invent_nothing(n8n):
    canvas = Canvas(generation=2)
    boss = canvas.agent("Boss", canvas.chat())
    canvas.specialist("Desk", canvas.specialist("S1", boss))
    canvas.wire("Desk", canvas.specialist("S2", boss), "ai_tool")
    booking = steps(ask("Desk", "Find the booking."), BOOKED)
    first_asked, second_asked, first_answered = Event(), Event(), Event()

    def first(prompt):
        if prompt.results:
            first_answered.set()
        return booking(prompt)

    def second(prompt):
        assert first_asked.wait(10)
        return booking(prompt)

    def desk(_):
        is_second = first_asked.is_set()
        (second_asked if is_second else first_asked).set()
        assert (first_answered if is_second else second_asked).wait(10)
        return "The booking is BK-7."

    both = steps([ask("S1", "Book it."), ask("S2", "Book it.")], "Bye.")
    trace = traced(n8n, canvas, {"Boss": both, "S1": first, "S2": second, "Desk": desk})
    # n8n gives both calls to the specialist whose call ended last.
    assert [len(trace.steps(name)[0].calls) for name in ("S1", "S2")] == [0, 2]
    assert rules(trace) == []


@pytest.mark.parametrize(("has_parser", "expected"), [(True, []), (False, ["contract-violation"])])
def test_a_specialist_may_fill_its_own_parser_beside_one_that_uses_the_contract(
    n8n, has_parser, expected
):
    canvas, score = Canvas(), {"output": {"score": 3}}
    boss = canvas.agent("Boss", canvas.chat())
    canvas.specialist("Booker", boss)
    canvas[canvas.specialist("Scorer", boss)]["parameters"]["hasOutputParser"] = has_parser
    example = {"jsonSchemaExample": '{"score": 1}'}
    parser = canvas.add("Parser", AI + "outputParserStructured", 1.3, example)
    canvas.wire(parser, "Scorer", "ai_outputParser")
    scripts = {
        "Boss": steps(ask("Booker", "Book it."), ask("Scorer", "Rate it."), "Bye."),
        "Booker": steps(BOOKED),
        "Scorer": steps(
            ToolCall("format_final_json_response", score) if has_parser else '{"score": 3}'
        ),
    }
    assert rules(traced(n8n, canvas, scripts)) == expected


@pytest.mark.parametrize("is_guarded", [False, True])
@pytest.mark.parametrize(("can_act", "expected"), [(False, []), (True, ["unproven-claim"])])
def test_think_neither_proves_a_reference_nor_counts_as_a_tool(n8n, is_guarded, can_act, expected):
    canvas = Canvas()
    boss = canvas.agent("Boss", canvas.chat())
    booker = canvas.specialist("Booker", canvas.guard(boss) if is_guarded else boss)
    canvas.tool("Think", booker, AI + "toolThink", version=1.1)
    if can_act:
        canvas.tool("Sum", booker)
    scripts = {
        "Boss": steps(
            ask("Booker", "Book it.", **({"topic": "trip"} if is_guarded else {})), "Bye."
        ),
        "Booker": steps(ToolCall("Think", {"input": "Call it BK-7."}), BOOKED),
    }
    assert rules(traced(n8n, canvas, scripts)) == expected
