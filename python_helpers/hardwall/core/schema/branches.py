"""The keywords that apply further schemas to the same value."""

from typing import Any

from hardwall.core.schema.assertions import is_name_list, presence_check
from hardwall.core.schema.faults import MAX_VIOLATIONS, Check, Fault, Faults, it_is, new_rule
from hardwall.core.schema.members import listed_checks
from hardwall.core.schema.parts import Part, child_part, keyword_error, schema_error
from hardwall.core.values import show

IN_PLACE_KEYWORDS = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"} | {
    "dependencies",
    "dependentSchemas",
    "$ref",
    "$dynamicRef",
}
# A branch that fails one of these asks for a different value, not for a correction to this one.
CHOICE_KEYWORDS = {"type", "const", "enum", "false", "anyOf", "oneOf"}


def all_of_keyword(part: Part, keyword: str, _: Any) -> Check:
    branches = listed_checks(part, keyword)

    def check(value: Any) -> Faults:
        faults: Faults = ()
        for branch in branches:
            faults += branch(value)
            if faults and len(faults) >= MAX_VIOLATIONS:
                break
        return faults

    return check


def merged_fault(keyword: str, faults: list[Fault]) -> Faults:
    """One fault that offers what each branch wants at the same place."""
    wants = tuple({want: None for _, rule, _ in faults for want in rule[1]})
    steps, (first, _, found), value = faults[0]
    alike = all(rule[0] == first for _, rule, _ in faults)
    return ((steps, (first if alike else keyword, wants, found), value),)


def branch_distance(faults: Faults) -> int:
    """A field outside its enum weighs more than other faults, as it may be the branch's tag."""
    return sum([3 if rule[0] == "enum" and len(steps) == 1 else 1 for steps, rule, _ in faults])


def closest_faults(keyword: str, failures: list[Faults]) -> Faults:
    """The faults of the branch that the value was most likely meant to fit."""
    # First set aside the branches for another type, then those for another tag field.
    for depth, telling in (0, CHOICE_KEYWORDS), (1, {"const"}):
        failures = [
            faults
            for faults in failures
            if not any(len(steps) == depth and rule[0] in telling for steps, rule, _ in faults)
        ] or failures
    if len(failures) == 1:
        return failures[0]
    choices = [
        {fault[0]: fault for fault in faults if len(faults) == 1 or fault[1][0] in CHOICE_KEYWORDS}
        for faults in failures
    ]
    for steps in choices[0]:
        if all(steps in choice for choice in choices):
            return merged_fault(keyword, [choice[steps] for choice in choices])
    lone = [faults[0] for faults in failures if len(faults) == 1]
    absent = [
        *{steps[0]: None for steps, rule, _ in lone if rule[0] == "required" and not steps[1:]}
    ]
    if len(absent) < 2:
        return min(failures, key=branch_distance)
    others = " or ".join(map(show, absent[1:]))
    return presence_check(keyword, absent[:1], f" unless {others} is given")({})


def any_of_keyword(part: Part, keyword: str, _: Any) -> Check:
    branches = listed_checks(part, keyword)

    def check(value: Any) -> Faults:
        failures = []
        for branch in branches:
            if not (faults := branch(value)):
                return ()
            failures.append(faults)
        return closest_faults(keyword, failures)

    return check


def one_of_keyword(part: Part, keyword: str, _: Any) -> Check:
    branches = listed_checks(part, keyword)

    def check(value: Any) -> Faults:
        results = [branch(value) for branch in branches]
        if (fits := results.count(())) < 2:
            return () if fits else closest_faults(keyword, results)
        fitting = " and ".join(str(n) for n, faults in enumerate(results, 1) if not faults)
        rule = new_rule(
            keyword,
            lambda: "must fit exactly one alternative",
            lambda _: f"{it_is(value)}, which fits alternatives {fitting}",
        )
        return (((), rule, value),)

    return check


def not_keyword(part: Part, keyword: str, schema: Any) -> Check:
    forbidden = child_part(part, keyword)["check"]
    rule = new_rule(keyword, lambda: f"must not fit {show(schema)}")
    return lambda value: () if forbidden(value) else (((), rule, value),)


def if_keyword(part: Part, keyword: str, _: Any) -> Check:
    condition, then, otherwise = (
        child_part(part, name)["check"] if name in part["schema"] else lambda _: ()
        for name in (keyword, "then", "else")
    )
    return lambda value: otherwise(value) if condition(value) else then(value)


def outcome_keyword(part: Part, keyword: str, _: Any) -> None:
    child_part(part, keyword)


def dependent_keyword(part: Part, keyword: str, entries: Any) -> Check:
    if not isinstance(entries, dict):
        raise keyword_error(part, keyword, "an object whose keys are field names")
    checks = {}
    for name, entry in entries.items():
        if keyword != "dependentSchemas" and is_name_list(entry):
            checks[name] = presence_check(keyword, entry, f" when {show(name)} is given")
        elif keyword == "dependentRequired":
            raise schema_error(part, f"must list field names, but {it_is(entry)}", keyword, name)
        else:
            checks[name] = child_part(part, keyword, name)["check"]

    def check(value: Any) -> Faults:
        faults: Faults = ()
        for name, dependent in checks.items():
            if name in value and len(faults) < MAX_VIOLATIONS:
                faults += dependent(value)
        return faults

    return check
