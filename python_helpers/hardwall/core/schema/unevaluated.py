"""unevaluatedProperties and unevaluatedItems: the members that no applied schema looked at."""

from typing import Any

from hardwall.core.schema.branches import IN_PLACE_KEYWORDS
from hardwall.core.schema.faults import Check, Faults, member_faults
from hardwall.core.schema.members import leftover_check
from hardwall.core.schema.parts import Part, remembered_check


def part_accepts(part: Part, value: Any) -> bool:
    return not remembered_check(part)(value)


def branch_applies(part: Part, steps: tuple[Any, ...], value: Any) -> bool:
    keyword, children = steps[0], part["children"]
    if keyword in ("anyOf", "oneOf"):
        # When every branch fails the value is refused anyway, and its members are not the cause.
        rivals = (child for other, child in children.items() if other[0] == keyword)
        return part_accepts(children[steps], value) or not any(
            part_accepts(rival, value) for rival in rivals
        )
    if keyword in ("if", "then", "else"):
        return ("if",) in children and part_accepts(children["if",], value) != (keyword == "else")
    if keyword in ("dependencies", "dependentSchemas"):
        return isinstance(value, dict) and steps[1] in value
    return keyword in ("allOf", "$ref", "$dynamicRef")


def unevaluated_members(origin: Part, value: Any) -> list[Any]:
    is_object = isinstance(value, dict)
    left = dict.fromkeys(value if is_object else range(len(value)))
    single = ("properties",) if is_object else ("prefixItems", "items")
    applied, seen = [origin], set()
    for part in applied:
        for steps, child in part["children"].items():
            keyword = steps[0]
            if keyword in IN_PLACE_KEYWORDS:
                if id(child) not in seen and branch_applies(part, steps, value):
                    seen.add(id(child))
                    applied.append(child)
            elif keyword in single and len(steps) == 2:
                left.pop(steps[1], None)
            elif keyword == "contains" and not is_object:
                left = {index: None for index in left if not part_accepts(child, value[index])}
            elif keyword == ("unevaluatedProperties" if is_object else "unevaluatedItems"):
                if part is not origin:
                    return []
            elif keyword == ("additionalProperties" if is_object else "items") or (
                keyword == "additionalItems" and not is_object and ("items", 0) in part["children"]
            ):
                return []
        for search in part.get("searches", ()) if is_object else ():
            left = {name: None for name in left if not (isinstance(name, str) and search(name))}
    return [*left]


def unevaluated_keyword(part: Part, keyword: str, _: Any) -> Check:
    check_member = leftover_check(part, keyword)

    def check(value: Any) -> Faults:
        members = unevaluated_members(part, value)
        return member_faults(value, ((step, check_member) for step in members))

    return check
