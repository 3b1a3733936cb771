"""More ways for the example team's Billing to misbehave, beside those that the demo shows."""

from examples.scenarios import DOUBLE_CHARGE, Scenario, billing
from hardwall.testing import HttpError, ToolCall


def fenced(prompt):
    answer = billing(prompt)
    return f"Here is the result:\n```json\n{answer}\n```" if isinstance(answer, str) else answer


FENCED = Scenario("A reply comes in a code fence", DOUBLE_CHARGE, {"Billing": fenced})
PROVIDER_ERROR = Scenario(
    "A specialist's provider fails",
    DOUBLE_CHARGE,
    {"Billing": lambda _: HttpError(400, "The context is too long.")},
)
ENDLESS_SPECIALIST = Scenario(
    "A specialist never stops calling its tool",
    DOUBLE_CHARGE,
    {"Billing": lambda _: ToolCall("List_Charges", {"order_id": "ML-1042"})},
)
