"""Runs behind the guard that writes log format 2, with the findings that each should give."""

import json
from dataclasses import replace

from hardwall.testing import HttpError, Reply, ToolCall
from tests.support.runs.scenarios import (
    BILLING,
    FAULTY,
    HEALTHY,
    ORDERS,
    Scenario,
    ask,
    contract,
    look,
    steps,
)

_BY_NAME = {scenario.name: scenario for scenario in (*HEALTHY, *FAULTY)}
_OPTIONAL = {"contract": "optional", "prompt": "Help."}
_REJECTS, _ESCALATES = steps(contract("out_of_scope")), steps(contract("needs_human"))
_PROSE = steps("It comes on Friday.")
_OWN_JSON = steps(json.dumps({"status": "shipped", "eta": 2}))


def _optional(name, calls, rules="", **specialists):
    scripts = {"Triage": steps(*calls, "Done."), "Billing": _PROSE, "Orders": _PROSE}
    return Scenario(name, scripts | specialists, None, rules, shape=_OPTIONAL)


def _about(name, task):
    return ask(name, task, topic="support")


def _billing_with_an_id(prompt):
    return "I refunded it." if "4521" in prompt.task else contract("pending_info", "Which?", "id")


GUARDED = (
    *(
        replace(_BY_NAME[name], rules=None, by_version={})
        for name in (
            *("two-topics", "parallel", "items", "redirected", "both-reject", "ping-pong-ends"),
            *("retry-after-human", "repeated-delegation", "prose-reply", "truncated-reply"),
        )
    ),
    _optional("passed", [BILLING, ORDERS], Orders=_OWN_JSON),
    _optional("passed-like-an-error", [BILLING], Billing=steps("HTTP 404 means that it is gone.")),
    _optional(
        "passed-after-a-failed-tool", [BILLING], Billing=steps(look("Billing", "fail"), "No.")
    ),
    _optional("passed-again", [ORDERS, ORDERS], "repeated-call", Orders=_OWN_JSON),
    _optional("read-write-read", [ORDERS, BILLING, ORDERS]),
    _optional(
        "passed-after-a-rejection",
        [_about(name, "Explain the fee.") for name in ("Sales", "Billing")],
        Sales=_REJECTS,
    ),
    _optional(
        "gap-filled",
        [
            _about("Billing", "Refund the fee."),
            _about("Orders", "Find the order."),
            _about("Billing", "Refund the fee of order 4521."),
        ],
        Billing=_billing_with_an_id,
    ),
    _optional(
        "nothing-new",
        [_about("Billing", "Refund the fee."), _about("Billing", "Give the money back.")],
        "retry-after-terminal",
        Billing=_billing_with_an_id,
    ),
    replace(
        _optional(
            "two-parcels",
            [_about("Orders", f"Trace parcel ML-{number}.") for number in (1042, 2077)],
            "false-success",
            Orders=_ESCALATES,
        ),
        shape={},
    ),
    _optional("corrected-call", [ToolCall("Billing", {"topic": "fee"}), BILLING]),
    _optional(
        "cut-prose", [BILLING], "cut-off", Billing=steps(Reply("It co", finish_reason="length"))
    ),
    _optional(
        "broken-contract",
        [BILLING],
        "contract-violation",
        Billing=steps(contract("resolved")[:-12]),
    ),
    _optional(
        "optional-fails", [BILLING], "failed-run", Billing=steps(HttpError(400, "Too long."))
    ),
)
