"""Seeded replies with the faults that models make."""

import json
import random
from collections.abc import Callable
from typing import Any

WORDS = "the order was sent again on Friday after a refund más envío número card fee".split()  # noqa: SIM905


def contract(seed: int, rows: int) -> dict[str, Any]:
    """A resolved contract of about 150 bytes plus 90 for each row."""
    draw = random.Random(seed)

    def sentence(words: int) -> str:
        return " ".join(draw.choices(WORDS, k=words))

    lines = [
        {
            "sku": f"A-{n}",
            "note": sentence(5),
            "price": draw.randrange(9999) / 100,
            "paid": n % 3 > 0,
        }
        for n in range(rows)
    ]
    data = {"order_id": f"{draw.randrange(10**5):05}", "lines": lines}
    return {"status": "resolved", "summary": sentence(12) + ".", "data": data, "missing": []}


def pretty(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def flat(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


FAULTS: dict[str, Callable[[Any], str]] = {
    "fence": lambda value: f"```json\n{pretty(value)}\n```",
    "prose around": lambda value: (
        f"I checked the order. Here it is:\n{flat(value)}\nAnything else?"
    ),
    "reasoning": lambda value: f"<think>The ledger agrees, so it is done.</think>\n{flat(value)}",
    "Python dict": repr,
    "trailing comma": lambda value: pretty(value)[:-2] + ",\n}",
    "comment": lambda value: pretty(value).replace('"resolved",', '"resolved", // done', 1),
    "unquoted keys": lambda value: (
        flat(value).replace('{"', "{").replace(', "', ", ").replace('":', ":")
    ),
    "raw line break": lambda value: flat(value).replace('.", "data"', '.\n", "data"'),
    "unescaped quotes": lambda value: flat(value).replace('.", "data"', ' in "Pro" plan.", "data"'),
    "last brace": lambda value: flat(value)[:-1],
    "cut short": lambda value: flat(value)[:-30],
}
