"""What the scripted models do in each recorded run, and the findings that it should give."""

import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from hardwall.testing import Answer, HttpError, Prompt, Reply, Script, ToolCall
from tests.support.runs.teams import SPECIALISTS, Shape

SLOW_SECONDS = 4
MESSAGE = "Hi, I was charged twice for the shipping of order 4521, and where is it anyway?"
MARKUP = '<img src=x onerror="document.title=1"></details><script>alert(1)</script>[red]\x1b[2J'


def contract(status: str, summary: str = "Done.", *missing: str) -> str:
    return json.dumps({"status": status, "summary": summary, "data": {}, "missing": missing})


def ask(name: str, task: str, **more: str) -> ToolCall:
    return ToolCall(name, {"task": task, **more})


def look(name: str, record: str = "4521") -> ToolCall:
    return ToolCall(f"{name}_Lookup", {"id": record})


def steps(*answers: Answer) -> Script:
    """Gives the answers in turn, whatever it is told."""

    def script(prompt: Prompt) -> Answer:
        made = 0
        for answer in answers[:-1]:
            if made == len(prompt.results):
                return answer
            made += len(answer) if isinstance(answer, list) else 1
        return answers[-1]

    return script


def working(name: str, summary: str = "Done.") -> Script:
    return steps(look(name), contract("resolved", summary))


def endless(name: str) -> Script:
    return lambda prompt: look(name, f"page {len(prompt.results)}")


@dataclass(frozen=True)
class Scenario:
    """`rules` are the findings without a guard, and `guarded` those with one. None is not tried."""

    name: str
    scripts: Mapping[str, Script]
    rules: str | None = ""
    guarded: str | None = None
    messages: tuple[str, ...] = (MESSAGE,)
    shape: Mapping[str, Any] = field(default_factory=dict)
    mechanisms: tuple[str, ...] = ("tool", "workflow")
    versions: tuple[int, ...] = (2, 3)
    by_version: Mapping[int | tuple[int, str], str] = field(default_factory=dict)
    """The findings where a version or its mechanism has others, with a guard or without."""
    on_retry: Mapping[str, Script] | None = None
    """The scripts for a retry of the failed execution, which is then recorded after it."""

    @property
    def all_scripts(self) -> dict[str, Script]:
        return {name: working(name) for name in SPECIALISTS} | dict(self.scripts)

    def shapes(self) -> Iterator[Shape]:
        guards = [flag for flag in (False, True) if (self.rules, self.guarded)[flag] is not None]
        for version, mechanism, guarded in product(self.versions, self.mechanisms, guards):
            yield Shape(version, mechanism, guarded, **self.shape)

    def expected(self, shape: Shape) -> list[str]:
        for key in (shape.version, shape.mechanism), shape.version:
            if key in self.by_version:
                return sorted(self.by_version[key].split())
        return sorted(((self.guarded or "") if shape.guarded else self.rules).split())


_CHARGE = "Check order 4521 for a duplicate shipping charge."
_PARCEL = "Find the parcel of order 4521."
BILLING, ORDERS = ask("Billing", _CHARGE), ask("Orders", _PARCEL)
_TWO = {
    "Triage": steps(BILLING, ORDERS, "We refunded the charge, and the parcel comes on Friday."),
    "Billing": working("Billing", "Refunded 4.90 EUR."),
    "Orders": working("Orders", "It arrives on Friday."),
}
_ONE = {"Triage": steps(BILLING, "All done.")}
_REJECTING = {
    "Billing": steps(contract("out_of_scope", "Shipping is a matter for Orders.")),
    "Orders": steps(contract("out_of_scope", "A double charge is a matter for Billing.")),
}
_NO_ORDER = steps(contract("pending_info", "Which order is it?", "order_id"))
_TICKETS = ("Ticket A", "Ticket B", "Ticket A", "Ticket C")
_TOOL = ("tool",)


def _bouncing(prompt: Prompt) -> Answer:
    return ask(SPECIALISTS[len(prompt.results) % 2], _CHARGE)


def _by_ticket(prompt: Prompt) -> Answer:
    """Tickets take different numbers of steps, so that a mix-up between items shows."""
    calls = [ask(name, f"{name} part of {prompt.task}") for name in SPECIALISTS]
    return steps(*calls[: "ABC".index(prompt.task[-1]) + 1], f"Closed {prompt.task}")(prompt)


def _by_task(prompt: Prompt) -> Answer:
    count = int(prompt.task.split()[1])
    calls = [look("Billing", f"{count}-{number}") for number in range(count)]
    return steps(*calls, contract("resolved", f"Checked {count}."))(prompt)


def _restless(width: int) -> Script:
    def script(prompt: Prompt) -> Answer:
        return [ask("Billing", f"Check charge {len(prompt.results) + n}.") for n in range(width)]

    return script


def _slow(prompt: Prompt) -> Answer:
    time.sleep(SLOW_SECONDS * len(prompt.results))
    return steps(look("Billing"), HttpError(400, "It took too long."))(prompt)


HEALTHY = (
    Scenario("two-topics", _TWO, guarded=""),
    Scenario("greeting", {"Triage": steps("Hello!")}, messages=("Hi",), mechanisms=_TOOL),
    Scenario(
        "parallel",
        {
            "Triage": steps(
                [*(ask("Billing", f"Check {n} charges.") for n in (2, 1, 3)), ORDERS], "Done."
            ),
            "Billing": _by_task,
        },
        guarded="",
    ),
    Scenario("loop", {"Triage": _by_ticket}, "", "", _TICKETS, {"extra": "loop"}),
    Scenario("last-iteration", _TWO, shape={"limit": 3, "specialist_limit": 2}),
    Scenario(
        "redirected",
        {"Triage": steps(ask("Orders", _CHARGE), BILLING, "Done."), "Orders": _REJECTING["Orders"]},
        guarded="",
    ),
    Scenario(
        "pending-then-other-topic",
        {"Triage": steps(BILLING, ORDERS, "Which card was it?")}
        | {"Billing": steps(contract("pending_info", "Which card?", "card"))},
        guarded="",
    ),
    Scenario(
        "prose-team",
        _TWO | {"Billing": steps("I refunded it."), "Orders": steps("It comes on Friday.")},
        shape={"prompt": "Help."},
    ),
    Scenario(
        "fenced",
        _ONE | {"Billing": steps(f"Here it is:\n```json\n{contract('resolved')}\n```")},
        mechanisms=_TOOL,
    ),
    Scenario(
        "tool-recovers",
        _ONE | {"Billing": steps(look("Billing", "fail"), look("Billing"), contract("resolved"))},
    ),
    Scenario(
        "polling",
        _ONE | {"Billing": steps(*[look("Billing", "poll")] * 3, contract("resolved"))},
        mechanisms=_TOOL,
    ),
    Scenario(
        "chain",
        _TWO | {"Polish": steps("Dear customer.")},
        shape={"extra": "chain"},
        mechanisms=_TOOL,
    ),
    Scenario(
        "parser",
        {
            "Triage": steps(
                BILLING, ToolCall("format_final_json_response", {"output": {"answer": "Done."}})
            )
        },
        shape={"extra": "parser"},
        mechanisms=_TOOL,
    ),
    Scenario("shared-model", _TWO, guarded="", shape={"extra": "shared model"}, mechanisms=_TOOL),
    Scenario("model-selector", _TWO, shape={"extra": "model selector"}, mechanisms=_TOOL),
    Scenario(
        "fallback-model",
        _TWO | {"Triage": steps(HttpError(400, "No credit.")), "Fallback": _TWO["Triage"]},
        shape={"extra": "fallback model"},
        mechanisms=_TOOL,
    ),
    Scenario(
        "execute-workflow",
        {"Triage": steps("Noted.")},
        "",
        None,
        _TICKETS[:2],
        {"extra": "execute"},
        ("workflow",),
    ),
    Scenario("steps", _TWO, shape={"extra": "steps"}),
    Scenario("plain-guard", _TWO, shape={"extra": "plain guard"}),
    Scenario("waiting", _TWO, shape={"extra": "waits"}, mechanisms=_TOOL),
    Scenario(
        "sub-workflow-waits", _ONE, shape={"extra": "sub-workflow waits"}, mechanisms=("workflow",)
    ),
    Scenario("pruned", _TWO, shape={"extra": "unsaved"}, mechanisms=("workflow",)),
    Scenario(
        "markup",
        {"Triage": steps(ask("Billing", f"Check {MARKUP}"), MARKUP)}
        | {"Billing": steps(look("Billing", MARKUP), contract("resolved", MARKUP))},
        messages=(f"Hello {MARKUP}",),
        mechanisms=_TOOL,
    ),
)

_MIXED = {3: "mixed-items"}
FAULTY = (
    *(
        Scenario(
            name,
            {"Triage": _by_ticket},
            rules,
            rules,
            _TICKETS,
            {"extra": extra},
            by_version=_MIXED,
        )
        for name, extra, rules in (("items", "", ""), ("batches", "batches", "mixed-items"))
    ),
    Scenario(
        "third-level",
        {
            "Triage": steps([BILLING, ask("Billing", "Check the invoice address.")], "Done."),
            "Billing": lambda prompt: steps(
                [ask("Ledger", f"Read {n} for: {prompt.task[:20]}") for n in ("debits", "credits")],
                look("Billing"),
                contract("resolved"),
            )(prompt),
            "Ledger": steps(contract("resolved")),
        },
        guarded="",
        shape={"extra": "third level"},
        by_version={(2, "tool"): "mixed-items"},
    ),
    Scenario(
        "memory",
        _TWO,
        "",
        None,
        (MESSAGE, "And again?"),
        {"extra": "memory"},
        _TOOL,
        by_version=_MIXED,
    ),
    Scenario(
        "tool-error-admitted",
        _ONE | {"Billing": steps(look("Billing", "fail"), contract("needs_human", "It is down."))},
        "false-success",
    ),
    Scenario(
        "ping-pong", {"Triage": _bouncing} | _REJECTING, "cut-off ping-pong", "cut-off ping-pong"
    ),
    Scenario(
        "ping-pong-ends",
        {
            "Triage": steps(
                *(ask(name, _CHARGE) for name in ("Billing", "Orders", "Billing")), "Sorry."
            )
        }
        | _REJECTING,
        "ping-pong",
        "ping-pong",
    ),
    Scenario(
        "both-reject",
        {"Triage": steps(BILLING, ask("Orders", _CHARGE), "A person will help.")} | _REJECTING,
        guarded="",
    ),
    Scenario(
        "steps-ping-pong",
        {"Triage": steps(*[BILLING, ask("Orders", _CHARGE)] * 2, "Sorry.")} | _REJECTING,
        "ping-pong",
        shape={"extra": "steps"},
        mechanisms=_TOOL,
    ),
    Scenario(
        "third-topic-cut",
        {"Triage": steps(BILLING, ORDERS, ask("Sales", "Is compensation due?"), "Done.")},
        "cut-off",
        shape={"limit": 2},
    ),
    Scenario(
        "cut-off-continues",
        _TWO,
        "cut-off",
        shape={"limit": 2, "extra": "continue"},
        mechanisms=_TOOL,
    ),
    Scenario(
        "specialist-cut",
        _ONE | {"Billing": endless("Billing")},
        "cut-off",
        "cut-off",
        shape={"specialist_limit": 3},
    ),
    Scenario(
        "110-calls",
        {"Triage": _restless(1), "Billing": endless("Billing")},
        "cut-off",
        mechanisms=_TOOL,
    ),
    Scenario("310-calls", {"Triage": _restless(3), "Billing": endless("Billing")}, "cut-off"),
    Scenario(
        "retry-after-pending",
        {
            "Triage": steps(
                *(
                    ask(name, "Find the late parcel.")
                    for name in ("Orders", "Sales", "Orders", "Billing")
                ),
                "Sorry.",
            ),
            "Orders": _NO_ORDER,
            "Sales": steps(contract("out_of_scope", "Not a sale.")),
            "Billing": steps(contract("out_of_scope", "Not a charge.")),
        },
        "cut-off retry-after-terminal",
        shape={"limit": 4},
    ),
    Scenario(
        "retry-after-human",
        {
            "Triage": steps(
                BILLING,
                ask("Billing", "Please check order 4521 again for a duplicate charge."),
                "Sorry.",
            ),
            "Billing": steps(contract("needs_human", "A person must approve this refund.")),
        },
        "retry-after-terminal",
        "retry-after-terminal",
    ),
    Scenario(
        "repeated-delegation",
        {"Triage": steps(BILLING, BILLING, "Done.")},
        "repeated-call",
        "repeated-call",
    ),
    Scenario(
        "repeated-tool",
        _ONE | {"Billing": steps(*[look("Billing")] * 3, contract("resolved"))},
        "repeated-call",
    ),
    Scenario(
        "prose-reply",
        _TWO | {"Billing": steps("I refunded it.")},
        "contract-violation",
        "contract-violation",
    ),
    Scenario(
        "truncated-reply",
        _ONE
        | {
            "Billing": steps(
                Reply(contract("resolved", "Refunded 49 EUR.")[:44], finish_reason="length")
            )
        },
        "contract-violation",
        "contract-violation",
    ),
    Scenario(
        "truncated-answer",
        {"Triage": steps(BILLING, Reply("We refunded 4", finish_reason="length"))},
        "cut-off",
        mechanisms=_TOOL,
    ),
    Scenario(
        "one-item-cut",
        {"Triage": _by_ticket},
        "cut-off",
        None,
        _TICKETS,
        {"limit": 3},
        _TOOL,
        by_version={3: "cut-off mixed-items"},
    ),
    Scenario(
        "tool-error-ignored",
        _ONE | {"Billing": steps(look("Billing", "fail"), contract("resolved", "Refunded."))},
        "tool-error-ignored",
        "tool-error-ignored",
    ),
    Scenario("empty-reply", _ONE | {"Billing": steps("")}, "empty-result", "empty-result"),
    Scenario("empty-answer", {"Triage": steps(BILLING, "")}, "empty-result", mechanisms=_TOOL),
    Scenario(
        "echoed-task",
        {"Triage": steps(ask("Billing", MESSAGE), "Done.")},
        "echoed-task",
        "echoed-task",
    ),
    Scenario(
        "specialist-fails",
        _ONE | {"Billing": steps(HttpError(400, "The context is too long."))},
        "failed-run",
        "failed-run",
    ),
    Scenario(
        "orchestrator-fails",
        {"Triage": steps(BILLING, HttpError(400, "No credit."))},
        "failed-run",
        mechanisms=_TOOL,
    ),
    Scenario("time-out", _ONE | {"Billing": _slow}, "failed-run", shape={"extra": "time-out"}),
)


def with_secrets(url: str) -> Scenario:
    """Every secret starts with PLANTED, and all that the customer or a model says with PRIVATE."""
    fetch = ToolCall("Fetch", {"url": f"{url}/nowhere?api_key=PLANTED-query&order=PRIVATE-query"})
    arguments = {"id": "fail PRIVATE-argument Authorization: Bearer PLANTED-bearer-token"}
    quoted = "PRIVATE-summary PLANTED-webhook-header PLANTED-node-header"
    task = ask("Billing", "PRIVATE-task password=PLANTED-password", topic="PRIVATE-topic")
    scripts = {
        "Triage": steps(task, task, ask("Orders", "PRIVATE-second"), "PRIVATE-answer"),
        "Billing": steps(
            fetch, ToolCall("Billing_Lookup", arguments), contract("resolved", quoted)
        ),
        "Orders": steps(HttpError(400, "PRIVATE-error. Bad key: sk-PLANTED0123456789abcdefghij")),
    }
    rules = "failed-run repeated-call tool-error-ignored"
    return replace(
        Scenario("secrets", scripts, rules, rules, ("PRIVATE-message",)), shape={"extra": "http"}
    )
