"""Runs with Model Guards and an Outcome, with the findings that each should give."""

import json
import time
from dataclasses import replace

from hardwall.testing import Reply, ToolCall
from tests.support.guard_rig import obeying
from tests.support.runs.scenarios import (
    BILLING,
    FAULTY,
    HEALTHY,
    ORDERS,
    Scenario,
    ask,
    contract,
    endless,
    look,
    steps,
)

_BY_NAME = {scenario.name: scenario for scenario in (*HEALTHY, *FAULTY)}
_TOOL = ("tool",)
_ONE = {"Triage": steps(BILLING, "All done.")}
_TICKETS = ("Ticket A", "Ticket B", "Ticket C")
_REJECTS = steps(contract("out_of_scope"))
FORMATS = ("responses", "anthropic", "gemini", "ollama")


def _budgeted(scenario, budget=None, **shape):
    budget = tuple((budget or {}).items())
    return replace(scenario, shape={**scenario.shape, "budget": budget, **shape})


def _first(mistake, script, results=0):
    """A model that errs when it has that many results, until it is corrected."""

    def erring(prompt):
        is_corrected = "A note from the workflow" in str(prompt.messages[-1])
        return mistake if len(prompt.results) == results and not is_corrected else script(prompt)

    return erring


def _claims(refund_id):
    return json.dumps(json.loads(contract("resolved")) | {"data": {"refund_id": refund_id}})


def _two_rounds(prompt):
    ticket = prompt.task[:8]
    calls = [ask(name, f"{name} part of {ticket}") for name in ("Billing", "Orders")]
    return steps(*calls, f"Closed {ticket}")(prompt)


def _troubled_tickets(prompt):
    """A is corrected once, B is wound down at once, and C is healthy."""
    unknown = ToolCall("Refunds", {"task": "Refund it."})
    scripts = {"A": _first(unknown, _two_rounds), "B": obeying(lambda _: unknown)}
    return scripts.get(prompt.task[7], _two_rounds)(prompt)


def _escalates_b(prompt):
    return contract("needs_human" if "Ticket B" in prompt.task else "resolved")


def _bouncing(prompt):
    return ask(("Billing", "Orders")[len(prompt.results) % 2], "Explain the fee.", topic="fee")


def _late(_):
    time.sleep(2.5)
    return "Too late."


BUDGETED = (
    *(_budgeted(_BY_NAME[name]) for name in ("two-topics", "parallel")),
    *(
        _budgeted(replace(_BY_NAME[name], guarded=None, mechanisms=_TOOL))
        for name in ("loop", "chain", "parser", "shared-model", "fallback-model")
    ),
    *(
        _budgeted(Scenario(f"selector-{place}", _ONE, mechanisms=_TOOL), extra=f"selector {place}")
        for place in ("before", "behind")
    ),
    # With Anthropic's node, a Model Selector logs each call once more.
    Scenario(
        "selector-logs",
        _ONE,
        shape={"extra": "model selector", "format": "anthropic"},
        mechanisms=_TOOL,
    ),
    *(
        _budgeted(
            Scenario(f"selector-logs-{place}", _ONE, mechanisms=_TOOL),
            extra=f"selector {place}",
            format="anthropic",
        )
        for place in ("before", "behind")
    ),
    _budgeted(Scenario("batch", {"Triage": _two_rounds}, "", "", _TICKETS)),
    _budgeted(
        Scenario(
            "batch-escalates",
            {"Triage": _two_rounds, "Orders": _escalates_b},
            None,
            "",
            _TICKETS,
        )
    ),
    _budgeted(
        Scenario("batch-troubled", {"Triage": _troubled_tickets}, None, "wound-down", _TICKETS)
    ),
    _budgeted(
        Scenario(
            "corrected",
            {
                "Triage": _first(ToolCall("Refunds", {}), steps(BILLING, ORDERS, "Done.")),
                "Billing": _first("", steps(look("Billing"), contract("resolved")), results=1),
            },
            None,
            "",
        ),
        {"inputPrice": 10, "outputPrice": 100},
    ),
    _budgeted(
        Scenario(
            "specialist-wound-down",
            _ONE | {"Billing": obeying(endless("Billing"))},
            "wound-down",
            "wound-down",
        ),
        specialist_limit=3,
    ),
    _budgeted(
        Scenario(
            "stubborn",
            {"Triage": _bouncing, "Billing": _REJECTS, "Orders": _REJECTS},
            None,
            "wound-down",
        )
    ),
    _budgeted(
        Scenario(
            "calls-run-out",
            {"Triage": obeying(_ONE["Triage"]), "Billing": obeying(endless("Billing"))},
            None,
            "wound-down",
        ),
        {"maxModelCalls": 6},
    ),
    _budgeted(
        Scenario("nothing-to-spend", _ONE, "wound-down", mechanisms=_TOOL), {"maxTokens": 10}
    ),
    _budgeted(
        Scenario("time-runs-out", {"Triage": _late}, "wound-down", mechanisms=_TOOL),
        {"maxSeconds": 1},
    ),
    *(
        _budgeted(
            Scenario(
                f"cut-on-{format}",
                {"Triage": steps(BILLING, Reply("We ref", finish_reason="length"))},
                "cut-off",
                mechanisms=_TOOL,
                # AI Agent 2 cannot use the Responses API at all.
                versions=(3,) if format == "responses" else (2, 3),
            ),
            format=format,
        )
        for format in FORMATS
    ),
    *(
        _budgeted(Scenario(name, _ONE | {"Billing": billing}, rules, rules), extra="data schema")
        for name, billing, rules in (
            ("invented-id", steps(_claims("RF-999")), "unproven-claim"),
            ("true-id", steps(look("Billing", "RF-7"), _claims("RF-7")), ""),
        )
    ),
    _budgeted(
        Scenario(
            "tool-failed",
            _ONE | {"Billing": steps(look("Billing", "fail"), contract("resolved"))},
            None,
            "tool-error-ignored",
        )
    ),
)
