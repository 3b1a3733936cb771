"""Runs modelled on the faults that users report, and the healthy runs that look like them."""

import time
from dataclasses import replace
from itertools import count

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
_TOOL, _WORKFLOW = ("tool",), ("workflow",)
_OPTIONAL = {"contract": "optional", "prompt": "Help."}
_ESCALATES = steps(contract("needs_human", "A person must approve this refund."))
_LOG = '[Used tools: Tool: Billing, Input: {"task":"Refund"}, Result: [{"ref":"RF-9"}]] Refunded.'
_REFUNDS = ToolCall("Refunds", {"order": "4521"})
_FIVE = [ask("Billing", f"Refund order {4521 + number}.") for number in range(5)]
_NO_TASK = {"Triage": steps(ToolCall("Billing", {"order": "4521"}), "Sorry.")}
_CUT = {"Triage": steps(BILLING, Reply("We ref", finish_reason="length"))}
_LEDGER_CALLS = count()
FORMATS = ("openai", "responses", "anthropic", "gemini", "ollama")


def _in_turn(*answers):
    """For a model whose mistake n8n hides from it, so that it is sent one prompt twice."""
    given = []

    def script(_):
        given.append(answers[len(given) % len(answers)])
        return given[-1]

    return script


def _one(name, scripts, rules="", by_version=None, **shape):
    return Scenario(
        name, scripts, rules, shape=shape, mechanisms=_TOOL, by_version=by_version or {}
    )


def _fetches(answer):
    return steps(ToolCall("Fetch", {"url": "no address"}), answer)


def _billing(*calls):
    return {"Triage": steps(BILLING, "Sorry."), "Billing": steps(*calls, "I found nothing.")}


def _in_order(_):
    """Calls that overlap end in the order in which they began."""
    time.sleep(0.3 + 0.3 * (next(_LEDGER_CALLS) % 2))
    return contract("resolved")


def _through_ledger(name):
    return {name: steps(ask("Ledger", "List the entries of order 4521."), contract("resolved"))}


REPORTED = (
    _one("empty-list", _billing(look("Billing", "none")), prompt="Help."),
    _one("chat-log", _billing([look("Billing", "chat"), look("Billing")]), prompt="Help."),
    _one(
        "silent-failure-and-chat-log",
        _billing(ToolCall("Fetch", {"url": "no address"}), look("Billing", "chat")),
        "lost-result",
        {3: ""},
        extra="http",
        prompt="Help.",
    ),
    Scenario(
        "batch-of-chats",
        {"Triage": lambda p: steps(ask("Billing", f"Check {p.task[-1]}"), "Fine.")(p)},
        messages=tuple(f"Review this chat:\nAI: Hello.\nUser: Order {n}" for n in (1, 2, 3)),
        mechanisms=_TOOL,
    ),
    _one(
        "shared-specialist",
        {"Triage": steps([BILLING, ORDERS], "Done."), "Ledger": _in_order}
        | _through_ledger("Billing")
        | _through_ledger("Orders"),
        extra="shared ledger",
    ),
    _one(
        "asked-twice-at-once",
        {
            "Triage": steps(BILLING, "Done."),
            "Billing": steps([ask("Ledger", "Book the refund.")] * 2, contract("resolved")),
            "Ledger": _in_order,
        },
        "repeated-call",
        extra="third level",
    ),
    _one(
        "parser-gives-up",
        {"Triage": steps("Hello."), "Parser": steps("Hello.")},
        "failed-run",
        extra="fixing parser",
    ),
    Scenario(
        "all-done",
        {"Triage": steps(BILLING, "All done, the fee is refunded."), "Billing": _ESCALATES},
        "false-success",
        "false-success",
    ),
    Scenario(
        "handed-over",
        {"Triage": steps(BILLING, "I have passed it to a colleague."), "Billing": _ESCALATES},
        guarded="",
    ),
    _one(
        "done-after-a-failed-tool",
        {
            "Triage": steps(BILLING, "Thank you."),
            "Billing": steps(look("Billing", "fail"), "I have refunded the fee."),
        },
        "false-success",
        prompt="Help.",
    ),
    _one("tool-log", {"Triage": steps(_LOG)}, "tool-call-as-text"),
    _one("unknown-tool", {"Triage": _in_turn(_REFUNDS, "Sorry.")}, "bad-call"),
    _one("unknown-then-known", {"Triage": _in_turn(_REFUNDS, BILLING, "Done.")}, "bad-call"),
    # AI Agent 3 leaves no sign of this one.
    _one(
        "unknown-beside-known",
        {"Triage": _in_turn([_REFUNDS, BILLING], "Done.")},
        "bad-call",
        {3: ""},
    ),
    _one("unknown-without-end", {"Triage": steps(_REFUNDS)}, "bad-call cut-off", limit=3),
    Scenario("no-task", _NO_TASK, "bad-call", by_version={2: "bad-call failed-run"}),
    Scenario("no-task-guarded", _NO_TASK, None, "bad-call"),
    _one(
        "wrong-type",
        {
            "Triage": steps(BILLING, "Thank you."),
            "Billing": steps(
                ToolCall("Billing_Lookup", {"id": [4521]}), look("Billing"), contract("resolved")
            ),
        },
        "bad-call",
        {2: "bad-call failed-run"},
    ),
    _one("order-v0", _BY_NAME["two-topics"].scripts, "lost-result", {2: ""}, extra="order v0"),
    _one(
        "silent-failure",
        {"Triage": steps(BILLING, "Sorry."), "Billing": _fetches("I found nothing.")},
        "lost-result",
        {3: ""},
        extra="http",
        prompt="Help.",
    ),
    Scenario(
        "side-branch",
        {"Triage": steps(BILLING, "Thank you.")},
        "lost-result",
        "lost-result",
        shape={"extra": "side branch"},
        mechanisms=_WORKFLOW,
    ),
    Scenario(
        "limit-refuses",
        {"Triage": steps(*_FIVE, "Two refunds must wait.")},
        None,
        "refused-work",
        shape={"max_delegations": 3},
    ),
    replace(_BY_NAME["ping-pong"], rules=None),
    _one("read-write-read", {"Triage": steps(ORDERS, BILLING, ORDERS, "Done.")}),
    Scenario(
        "one-round-batch",
        {"Triage": lambda p: steps(ask("Billing", f"Check {p.task}"), f"Closed {p.task}")(p)},
        messages=("Ticket A", "Ticket B", "Ticket C"),
        mechanisms=_TOOL,
    ),
    Scenario(
        "retried",
        {"Triage": steps(BILLING, HttpError(400, "No credit."))},
        "failed-run",
        on_retry=_BY_NAME["two-topics"].scripts,
    ),
    Scenario(
        "retried-after-the-agent",
        {"Triage": steps(BILLING, "Done."), "Polish": steps(HttpError(400, "No credit."))},
        "failed-run",
        shape={"extra": "chain"},
        on_retry={"Polish": steps("Dear customer.")},
    ),
    *(
        Scenario(
            f"message-a-model-{format}",
            {"Triage": steps("Hello."), "Polish": steps("Dear customer.")},
            shape={"extra": "message a model", "format": format},
            mechanisms=_TOOL,
            versions=(3,),
        )
        for format in ("openai", "responses", "anthropic", "ollama")
    ),
)

ON_EACH_FORMAT = tuple(
    Scenario(
        f"{format}-{name}{'-streamed' * bool(extra)}",
        scripts,
        shape={"format": format, "extra": extra},
        mechanisms=_TOOL,
        # AI Agent 2 cannot use the Responses API at all.
        versions=(3,) if format == "responses" else (2, 3),
    )
    for format in FORMATS
    for extra in ("", "streaming")
    for name, scripts in (
        ("healthy", {"Triage": steps([BILLING, ORDERS], "Done.")}),
        ("cut", _CUT),
        ("unknown", {"Triage": _in_turn(_REFUNDS, "Sorry.")}),
    )
)


def _on_cloud(scenario, rules, **shape):
    shape = {**scenario.shape, **shape}
    return replace(scenario, rules=rules, guarded=None, shape=shape, mechanisms=("cloud",))


_REPORTED = {scenario.name: scenario for scenario in REPORTED}
ON_CLOUD = (
    *(
        _on_cloud(_BY_NAME[name], _BY_NAME[name].guarded)
        for name in (
            *("two-topics", "ping-pong-ends", "repeated-delegation", "prose-reply"),
            *("specialist-fails", "tool-error-ignored"),
        )
    ),
    _on_cloud(_BY_NAME["ping-pong"], "cut-off ping-pong", limit=4),
    _on_cloud(replace(_BY_NAME["both-reject"], name="outcome"), "", extra="cloud outcome"),
    _on_cloud(_BY_NAME["specialist-cut"], "cut-off"),
    _on_cloud(_BY_NAME["prose-team"], "", **_OPTIONAL),
    _on_cloud(_REPORTED["limit-refuses"], "refused-work"),
    _on_cloud(replace(_REPORTED["one-round-batch"], name="batch"), "failed-run"),
)
