"""Scripts that stand in for the team's models. None of them knows whether the helpers are on."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from examples.variants import SPECIALISTS
from hardwall.n8n import Json
from hardwall.testing import Answer, Prompt, Reply, Script, ToolCall, ToolResult

ESCALATION = "A member of our team has to take this over."
_KEYWORDS = {"Billing": "charge", "Orders": "parcel", "Sales": "price"}


def triage(prompt: Prompt) -> Answer:
    """An orchestrator with one common fault: it loses count, and calls every attempt the first.

    Otherwise it does as its prompt says. Like a real model it reads through fences and wrappers,
    and believes what it reads.
    """
    sentences = []
    for topic in re.split(r"(?<=[.?]) ", prompt.task):
        task = {"task": f"Attempt 1 of 2: {topic}", "attempt": 1}
        results = [r for r in prompt.results if r.call.arguments["task"] == task["task"]]
        if not results:
            return ToolCall(next(name for name, word in _KEYWORDS.items() if word in topic), task)
        status, summary = _read(results[-1], "status"), _read(results[-1], "summary")
        if status == "out_of_scope":
            return ToolCall(next(name for name in SPECIALISTS if name in summary), task)
        sentences.append(summary if status in ("resolved", "pending_info") else ESCALATION)
    return " ".join(sentences)


def _read(result: ToolResult, key: str) -> str:
    found = re.search(rf'"{key}":\s*"([^"]*)', result.text.replace("\\", ""))
    return found[1] if found else ""


def _contract(status: str, summary: str, data: Json | None = None) -> str:
    return json.dumps({"status": status, "summary": summary, "data": data or {}, "missing": []})


def _order_in(prompt: Prompt) -> Json:
    return {"order_id": re.findall(r"ML-\d{4}", prompt.task)[0]}


def _last_record(prompt: Prompt) -> Json:
    """What the last Code Tool returned. AI Agent 3 wraps that in an item; AI Agent 2 does not."""
    value = json.loads(prompt.results[-1].text)
    if isinstance(value, list) and "response" in value[0]:
        value = json.loads(value[0]["response"])
    return dict(value[-1] if isinstance(value, list) else value)


def billing(prompt: Prompt) -> Answer:
    if not prompt.results:
        return ToolCall("List_Charges", _order_in(prompt))
    record = _last_record(prompt)
    if "charge_id" in record:
        return ToolCall("Refund_Charge", {"charge_id": record["charge_id"]})
    summary = f"We refunded {record['amount']} EUR (refund {record['refund_id']})."
    return _contract("resolved", summary, {"refunds": [record]})


def orders(prompt: Prompt) -> Answer:
    if not prompt.results:
        return ToolCall("Track_Order", _order_in(prompt))
    record = _last_record(prompt)
    return _contract("resolved", f"Your parcel arrives {record['arrives']}.", record)


def sales(prompt: Prompt) -> Answer:
    if not prompt.results:
        return ToolCall("Browse_Catalogue", {"kind": "floor"})
    record = _last_record(prompt)
    return _contract("resolved", f"The {record['name']} costs {record['price']} EUR.", record)


def _inventing(prompt: Prompt) -> Answer:
    """Lists the charges, refunds none, and makes up an id that fits the schema."""
    if not prompt.results:
        return billing(prompt)
    refund = {"refund_id": "RF-4242", "amount": 49}
    return _contract("resolved", "We refunded 49 EUR (refund RF-4242).", {"refunds": [refund]})


def _stubborn(prompt: Prompt) -> Answer:
    """Reads no refusal. It answers only when it may call no tool."""
    if prompt.tool_choice == "none":
        return ESCALATION
    name = ("Billing", "Orders")[len(prompt.results) % 2]
    return ToolCall(name, {"task": "Explain the express fee on ML-1077.", "attempt": 1})


def _cut_short(prompt: Prompt) -> Answer:
    answer = billing(prompt)
    if isinstance(answer, str):
        return Reply(answer[: answer.index("9 EUR")], finish_reason="length")
    return answer


@dataclass(frozen=True)
class Scenario:
    """A customer's message, and the specialists that misbehave while it is handled."""

    title: str
    message: str
    faults: Mapping[str, Script]

    @property
    def scripts(self) -> dict[str, Script]:
        """By the name of each agent's node: Billing Agent in a sub-workflow, Billing as a tool."""
        team = {"Triage": triage, "Billing": billing, "Orders": orders, "Sales": sales}
        scripts = {**team, **self.faults}
        return scripts | {f"{name} Agent": script for name, script in scripts.items()}


DOUBLE_CHARGE = "I was charged twice for ML-1042."

PING_PONG = Scenario(
    "Two specialists pass the case back and forth",
    "Why was I charged for express delivery on ML-1077?",
    {
        "Billing": lambda _: _contract("out_of_scope", "Delivery is a matter for Orders."),
        "Orders": lambda _: _contract("out_of_scope", "Fees are a matter for Billing."),
    },
)
STUBBORN = Scenario(
    "The same, and the orchestrator ignores every refusal",
    PING_PONG.message,
    {**PING_PONG.faults, "Triage": _stubborn},
)
TWO_TOPICS = Scenario(
    "Two topics, and nothing goes wrong", f"{DOUBLE_CHARGE} Where is parcel ML-1042?", {}
)
TRUNCATED = Scenario("A reply is cut short in a number", DOUBLE_CHARGE, {"Billing": _cut_short})
UNPROVEN_REFUND = Scenario(
    "A refund is claimed with no refund id",
    DOUBLE_CHARGE,
    {"Billing": lambda _: _contract("resolved", "We refunded you.", {"refunds": [{"amount": 49}]})},
)
INVENTED_ID = Scenario(
    "A refund is claimed with an invented id", DOUBLE_CHARGE, {"Billing": _inventing}
)
ALL_DONE = Scenario(
    "A refund is declined, and the orchestrator says 'All done'",
    DOUBLE_CHARGE,
    {
        "Billing": lambda _: _contract("needs_human", "The bank declined the refund."),
        "Triage": lambda prompt: "All done!" if prompt.results else triage(prompt),
    },
)
