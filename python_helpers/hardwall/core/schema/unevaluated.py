"""unevaluatedProperties and unevaluatedItems: the members that no applied schema looked at."""

from typing import Any

from hardwall.core.schema.branches import IN_PLACE_KEYWORDS
from hardwall.core.schema.faults import Check, Faults, member_faults
from hardwall.core.schema.members import leftover_check
from hardwall.core.schema.nodes import Node, remembered_check


def node_accepts(node: Node, value: Any) -> bool:
    return not remembered_check(node)(value)


def branch_applies(node: Node, steps: tuple[Any, ...], value: Any) -> bool:
    keyword, children = steps[0], node["children"]
    if keyword in ("anyOf", "oneOf"):
        # When every branch fails the value is refused anyway, and its members are not the cause.
        rivals = (child for other, child in children.items() if other[0] == keyword)
        return node_accepts(children[steps], value) or not any(
            node_accepts(rival, value) for rival in rivals
        )
    if keyword in ("if", "then", "else"):
        return ("if",) in children and node_accepts(children["if",], value) != (keyword == "else")
    if keyword in ("dependencies", "dependentSchemas"):
        return isinstance(value, dict) and steps[1] in value
    return keyword in ("allOf", "$ref", "$dynamicRef")


def unevaluated_members(origin: Node, value: Any) -> list[Any]:
    is_object = isinstance(value, dict)
    left = dict.fromkeys(value if is_object else range(len(value)))
    single = ("properties",) if is_object else ("prefixItems", "items")
    applied, seen = [origin], set()
    for node in applied:
        for steps, child in node["children"].items():
            keyword = steps[0]
            if keyword in IN_PLACE_KEYWORDS:
                if id(child) not in seen and branch_applies(node, steps, value):
                    seen.add(id(child))
                    applied.append(child)
            elif keyword in single and len(steps) == 2:
                left.pop(steps[1], None)
            elif keyword == "contains" and not is_object:
                left = {index: None for index in left if not node_accepts(child, value[index])}
            elif keyword == ("unevaluatedProperties" if is_object else "unevaluatedItems"):
                if node is not origin:
                    return []
            elif keyword == ("additionalProperties" if is_object else "items") or (
                keyword == "additionalItems" and not is_object and ("items", 0) in node["children"]
            ):
                return []
        for search in node.get("searches", ()) if is_object else ():
            left = {name: None for name in left if not (isinstance(name, str) and search(name))}
    return [*left]


def unevaluated_keyword(node: Node, keyword: str, _: Any) -> Check:
    check_member = leftover_check(node, keyword)

    def check(value: Any) -> Faults:
        members = unevaluated_members(node, value)
        return member_faults(value, ((step, check_member) for step in members))

    return check
