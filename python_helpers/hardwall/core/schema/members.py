"""The keywords that apply a schema to the fields of an object or the items of a list."""

from typing import Any

from hardwall.core.schema.assertions import stated_count
from hardwall.core.schema.faults import (
    MAX_VIOLATIONS,
    Check,
    Faults,
    counted,
    faults_under,
    first_few,
    member_faults,
    new_rule,
)
from hardwall.core.schema.parts import (
    Part,
    child_part,
    forbidding_check,
    keyword_error,
    schema_error,
)
from hardwall.core.values import show


def named_children(part: Part, keyword: str) -> dict[str, Part]:
    schemas = part["schema"][keyword]
    if not isinstance(schemas, dict) or not all(isinstance(name, str) for name in schemas):
        raise keyword_error(part, keyword, 'an object such as {"id": {"type": "string"}}')
    return {name: child_part(part, keyword, name) for name in schemas}


def listed_checks(part: Part, keyword: str) -> list[Check]:
    schemas = part["schema"][keyword]
    if not isinstance(schemas, list) or not schemas:
        raise keyword_error(part, keyword, 'a list of schemas, such as [{"type": "string"}]')
    return [child_part(part, keyword, index)["check"] for index in range(len(schemas))]


def leftover_check(part: Part, keyword: str) -> Check:
    """The check for members that nothing else covers. `false` is reported under its keyword."""
    check: Check = child_part(part, keyword)["check"]
    return forbidding_check(keyword) if part["schema"][keyword] is False else check


def walk_fields(part: Part, children: dict[str, Part]) -> None:
    """One walk over the fields, which also serves `required` and `additionalProperties`."""
    schema = part["schema"]
    fields = {name: (child["passes"], child["check"]) for name, child in children.items()}

    def walker(others: list[Check], not_an_object: Check) -> Check:
        unlisted = part.get("unlisted", ((str, int, float, dict, list), lambda _: ()))
        required, needed = part.get("required"), {*schema.get("required", ())}
        # An object with all the listed fields cannot lack a required one that is among them.
        complete = len(fields) if fields.keys() >= needed else float("inf")
        needs_all = fields.keys() == needed

        def check(value: Any) -> Faults:
            if not isinstance(value, dict):
                return not_an_object(value)
            faults: Faults = ()
            enough = complete
            for name in value:  # Quicker than items() on objects of a usual size.
                if name in fields:
                    passes, check_member = fields[name]
                else:
                    passes, check_member = unlisted
                    enough += 1
                member = value[name]
                if not isinstance(member, passes) and (found := check_member(member)):
                    faults += faults_under(name, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        return faults
            if required and len(value) < enough and (needs_all or not value.keys() >= needed):
                faults = required(value) + faults
            if others:
                for other in others:
                    faults += other(value)
            return faults

        return check

    part["walkers"]["object"] = walker


def properties_keyword(part: Part, keyword: str, _: Any) -> None:
    walk_fields(part, named_children(part, keyword))


def stray_field_check(keyword: str, names: list[str]) -> Check:
    rule = new_rule(keyword, lambda: f"must be left out (the fields are {first_few(names)})")
    return lambda member: (((), rule, member),)


def additional_properties_keyword(part: Part, keyword: str, schema: Any) -> Check | None:
    fields = named_children(part, "properties") if "properties" in part["schema"] else {}
    check_member = leftover_check(part, keyword)
    if "patternProperties" not in part["schema"]:
        if fields and schema is False:
            check_member = stray_field_check(keyword, [*fields])
        part["unlisted"] = child_part(part, keyword)["passes"], check_member
        walk_fields(part, fields)
        return None
    # patternProperties fills `searches`, so a snippet without that keyword needs no matcher.
    searches = part.setdefault("searches", [])

    def check(value: Any) -> Faults:
        extra = [name for name in value if name not in fields]
        for search in searches:
            extra = [name for name in extra if not (isinstance(name, str) and search(name))]
        return member_faults(value, ((name, check_member) for name in extra))

    return None if schema is True else check


def property_names_keyword(part: Part, keyword: str, _: Any) -> Check:
    check_name = child_part(part, keyword)["check"]

    def check(value: Any) -> Faults:
        faults: Faults = ()
        for name in value:
            for _, (_, wants, found), _ in check_name(name):
                faults += (((name,), (keyword, wants, found), name),)
            if len(faults) >= MAX_VIOLATIONS:
                break
        return faults

    return check


def prefix_items_keyword(part: Part, keyword: str, _: Any) -> Check:
    checks = listed_checks(part, keyword)
    return lambda value: member_faults(value, enumerate(checks[: len(value)]))


def walk_later_items(part: Part, keyword: str, start: int) -> None:
    passes, check_member = child_part(part, keyword)["passes"], leftover_check(part, keyword)

    def walker(others: list[Check], not_a_list: Check) -> Check:
        # A list whose size is from `least` to `most` passes `others` with no call.
        least, most = part["schema"].get("minItems", 0), part["schema"].get("maxItems", 2**30 - 1)
        if len(others) > len(part["schema"].keys() & {"minItems", "maxItems"}):
            most = -1

        def check(value: Any) -> Faults:
            if not isinstance(value, list):
                return not_a_list(value)
            faults: Faults = ()
            if others and not least <= len(value) <= most:
                for other in others:
                    faults += other(value)
            index = start  # Counting by hand is quicker than enumerate() on short lists.
            for member in value[start:] if start else value:
                if not isinstance(member, passes) and (found := check_member(member)):
                    faults += faults_under(index, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        break
                index += 1
            return faults

        return check

    part["walkers"]["array"] = walker


def items_keyword(part: Part, keyword: str, schema: Any) -> Check | None:
    prefix = listed_checks(part, "prefixItems") if "prefixItems" in part["schema"] else []
    if not isinstance(schema, list):
        walk_later_items(part, keyword, len(prefix))
        return None
    if prefix or part["draft"] == "2020-12":
        raise keyword_error(part, keyword, "one schema (a list of schemas goes in prefixItems)")
    return prefix_items_keyword(part, keyword, schema)


def additional_items_keyword(part: Part, keyword: str, _: Any) -> None:
    if "prefixItems" in part["schema"]:
        raise schema_error(part, "does not go with prefixItems. Rename it to items", keyword)
    child_part(part, keyword)
    if isinstance(prefix := part["schema"].get("items"), list):
        walk_later_items(part, keyword, len(prefix))


def contains_keyword(part: Part, keyword: str, schema: Any) -> Check:
    check_member = child_part(part, keyword)["check"]
    least = stated_count(part, "minContains") if "minContains" in part["schema"] else 1
    most = stated_count(part, "maxContains") if "maxContains" in part["schema"] else None

    def too(broken: str, words: str, limit: int, count: int) -> Faults:
        rule = new_rule(
            broken if broken in part["schema"] else keyword,
            lambda: f"must have {words} {counted(limit, 'item')} fitting {show(schema)}",
            lambda _: f"it has {count}",
        )
        return (((), rule, None),)

    def check(value: Any) -> Faults:
        count = 0
        for member in value:
            count += not check_member(member)
            if count >= least and most is None:
                return ()
        if most is not None and count > most:
            return too("maxContains", "at most", most, count)
        return too("minContains", "at least", least, count) if count < least else ()

    return check


def contains_limit_keyword(part: Part, keyword: str, _: Any) -> None:
    stated_count(part, keyword)
