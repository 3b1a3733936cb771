"""What a failed check returns, and how it is put into words."""

from collections.abc import Callable, Iterable
from typing import Any

from hardwall.core.values import json_text, show

# The keyword, what it asks for (any one of several will do), and how to say what was found.
Rule = tuple[str, tuple[Callable[[], str], ...], Callable[[Any], str]]
# The steps to the value, the rule that it breaks, and the value.
Fault = tuple[tuple[Any, ...], Rule, Any]
Faults = tuple[Fault, ...]
Check = Callable[[Any], Faults]

MAX_VIOLATIONS = 100
MAX_VALUE_LEVELS = 100


def json_kind(value: Any) -> str:
    """The narrowest JSON Schema type of a value. NaN, a set and the like have none."""
    if value is None:
        return "null"
    if isinstance(value, str):
        return "string"
    if isinstance(value, int):
        return "boolean" if value is True or value is False else "integer"
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number" if value - value == 0 else "not finite"
    if isinstance(value, dict):
        return "object"
    return "array" if isinstance(value, list) else "not JSON"


FOUND_WORDS = {
    "object": "the object ",
    "array": "the list ",
    "integer": "the number ",
    "number": "the number ",
}


def it_is(value: Any) -> str:
    if value is None:
        return "it is null"
    if isinstance(value, str):
        return f"it is the text {show(value)}"
    if isinstance(value, int) and value is not True and value is not False:
        return f"it is the number {show(value)}"
    return f"it is {FOUND_WORDS.get(json_kind(value), '')}{show(value)}"


def counted(count: int, noun: str) -> str:
    return f"{show(count)} {noun}{'' if count == 1 else 's'}"


def first_few(values: list[Any]) -> str:
    more = f" and {len(values) - 10} more" if len(values) > 10 else ""
    return ", ".join(map(show, values[:10])) + more


def new_rule(keyword: str, wanted: Callable[[], str], found: Callable[[Any], str] = it_is) -> Rule:
    return keyword, (wanted,), found


def faults_under(step: Any, faults: Faults) -> Faults:
    if len(faults) == 1:  # One fault is the usual case, and needs no comprehension.
        [(steps, rule, value)] = faults
        return (((step,) + steps, rule, value),)  # noqa: RUF005  Unpacking is slower.
    return tuple([((step, *steps), rule, value) for steps, rule, value in faults])


def member_faults(value: Any, checks: Iterable[tuple[Any, Check]]) -> Faults:
    """The faults of the members of a list or object, given each member's key and check."""
    faults: Faults = ()
    for step, check in checks:
        if found := check(value[step]):
            faults += faults_under(step, found)
            if len(faults) >= MAX_VIOLATIONS:
                break
    return faults


def written_path(root: str, steps: tuple[Any, ...]) -> str:
    path = root
    for step in steps:
        if not isinstance(step, str):
            path += f"[{json_text(step, 200)}]"
        elif (step.isidentifier() or step.removeprefix("$").isidentifier()) and len(step) <= 200:
            path = f"{path}.{step}" if path else step
        else:
            path += f"[{show(step, 200)}]"
    return path


def written_wants(wants: tuple[Callable[[], str], ...]) -> str:
    first, *others = dict.fromkeys([want() for want in wants])
    lead = "must be " if first.startswith("must be ") else ""
    return " or ".join([first, *[other.removeprefix(lead) for other in others]])
