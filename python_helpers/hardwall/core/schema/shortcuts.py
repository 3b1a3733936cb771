"""One-step tests for the commonest leaf schemas, which would otherwise cost a call a keyword.

A shortcut only ever says "valid". Whatever it is unsure of goes to the full check.
"""

from typing import Any

from hardwall.core.schema.faults import Check

# Finite, so that NaN and the infinities fall outside every range.
WIDEST_BOUND = 1e308


def shortcut_check(schema: Any, types: tuple[str, ...], keywords: set[str], full: Check) -> Check:
    if keywords == {"enum"} and (not types or "string" in types):
        texts = {option for option in schema["enum"] if isinstance(option, str)}
        return lambda value: () if isinstance(value, str) and value in texts else full(value)
    if "string" in types and (keywords or types[1:]) and keywords <= {"minLength", "maxLength"}:
        low, high = schema.get("minLength", 0), schema.get("maxLength", 2**30 - 1)
        return lambda value: (
            () if isinstance(value, str) and low <= len(value) <= high else full(value)
        )
    if ("number" in types or "integer" in types) and keywords <= {"minimum", "maximum"}:
        low, high = schema.get("minimum", -WIDEST_BOUND), schema.get("maximum", WIDEST_BOUND)
        classes: Any = (float, int) if "number" in types else int
        return lambda value: (
            ()
            if isinstance(value, classes)
            and low <= value <= high
            and value is not True
            and value is not False
            else full(value)
        )
    return full
