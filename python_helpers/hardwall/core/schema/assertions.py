"""The keywords that judge a value by itself, with no schema inside them."""

from typing import Any

from hardwall.core.schema.faults import (
    MAX_VALUE_LEVELS,
    MAX_VIOLATIONS,
    Check,
    Faults,
    counted,
    first_few,
    json_kind,
    new_rule,
)
from hardwall.core.schema.parts import KNOWN_KEYWORDS, TYPE_WORDS, Part, keyword_error
from hardwall.core.values import same_json, show


def type_keyword(part: Part, keyword: str, names: Any) -> None:
    names = names if isinstance(names, list) and names else [names]
    for name in names:
        if not isinstance(name, str) or name not in TYPE_WORDS:
            raise keyword_error(
                part, keyword, f"one of {first_few([*TYPE_WORDS])}, or a list of them"
            )
    part["types"] = tuple(names)


def enum_keyword(part: Part, keyword: str, options: Any) -> Check:
    if not isinstance(options, list):
        raise keyword_error(part, keyword, 'a list of the allowed values, such as ["open", "shut"]')
    texts = {option for option in options if isinstance(option, str)}
    others = [option for option in options if not isinstance(option, str)]
    wholes = {option for option in others if json_kind(option) == "integer"}
    lead = "must be " if len(options) == 1 else "must be one of "
    rule = new_rule(keyword, lambda: lead + first_few(options) if options else "must be left out")

    def check(value: Any) -> Faults:
        if isinstance(value, str):
            return () if value in texts else (((), rule, value),)
        if isinstance(value, int) and value is not True and value is not False:
            return () if value in wholes else (((), rule, value),)
        for option in others:
            # `==` is quick, but takes true for 1.
            if value is option or (value == option and same_json(value, option)):
                return ()
        return (((), rule, value),)

    return check


def const_keyword(part: Part, keyword: str, option: Any) -> Check:
    return enum_keyword(part, keyword, [option])


def bound_keyword(part: Part, keyword: str, bound: Any) -> Check:
    if json_kind(bound) not in ("integer", "number"):
        raise keyword_error(part, keyword, "the limit itself, as a number")
    rule = new_rule(keyword, lambda: f"must be {BOUND_WORDS[keyword]} {show(bound)}")
    if keyword == "minimum":
        return lambda value: () if value >= bound else (((), rule, value),)
    if keyword == "maximum":
        return lambda value: () if value <= bound else (((), rule, value),)
    if keyword == "exclusiveMinimum":
        return lambda value: () if value > bound else (((), rule, value),)
    return lambda value: () if value < bound else (((), rule, value),)


BOUND_WORDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}


def decimal_parts(number: float) -> tuple[int, int]:
    """Digits and a power of ten, as the number was written: in binary, 0.01 divides no price."""
    if isinstance(number, int):
        return number, 0
    digits, _, exponent = repr(number).partition("e")
    whole, _, fraction = digits.partition(".")
    return int(whole + fraction), int(exponent or 0) - len(fraction)


def multiple_keyword(part: Part, keyword: str, unit: Any) -> Check:
    if json_kind(unit) not in ("integer", "number") or unit <= 0:
        raise keyword_error(part, keyword, "a number above 0")
    unit_digits, unit_power = decimal_parts(unit)
    rule = new_rule(keyword, lambda: f"must be a multiple of {show(unit)}")

    def check(value: Any) -> Faults:
        digits, power = decimal_parts(value)
        if power >= unit_power:
            remainder = digits * 10 ** (power - unit_power) % unit_digits
        else:
            remainder = digits % (unit_digits * 10 ** (unit_power - power))
        return (((), rule, value),) if remainder else ()

    return check


def stated_count(part: Part, keyword: str) -> int:
    count = part["schema"][keyword]
    if json_kind(count) != "integer" or count < 0:
        raise keyword_error(part, keyword, "a whole number, 0 or more")
    return int(count)


SIZE_NOUNS = {"string": "character", "array": "item", "object": "field"}


def size_keyword(part: Part, keyword: str, _: Any) -> Check:
    limit, noun = stated_count(part, keyword), SIZE_NOUNS[KNOWN_KEYWORDS[keyword]]
    least = keyword.startswith("min")
    rule = new_rule(
        keyword,
        lambda: f"must have at {'least' if least else 'most'} {counted(limit, noun)}",
        lambda value: f"it has {len(value)}: {show(value)}",
    )
    if least:
        return lambda value: () if len(value) >= limit else (((), rule, value),)
    return lambda value: () if len(value) <= limit else (((), rule, value),)


def hashable_json(value: Any, level: int) -> Any:
    """A key that equal JSON values share. Numbers become text, as their hashes collide at will."""
    if isinstance(value, str):
        return value
    kind = json_kind(value)
    if kind not in ("array", "object"):
        if kind == "integer":
            return kind, hex(int(value))
        return kind, value.hex() if kind == "number" else id(value)
    if level >= MAX_VALUE_LEVELS:
        raise RecursionError
    if kind == "array":
        return kind, *[hashable_json(member, level + 1) for member in value]
    return frozenset([(key, hashable_json(member, level + 1)) for key, member in value.items()])


def unique_keyword(part: Part, keyword: str, wanted: Any) -> Check | None:
    if not isinstance(wanted, bool):
        raise keyword_error(part, keyword, "true or false")
    rule = new_rule(
        keyword,
        lambda: "must not repeat an item",
        lambda repeat: f"[{repeat[0]}] and [{repeat[1]}] are both {show(repeat[2])}",
    )

    def check(value: Any) -> Faults:
        try:
            if len(value) < 50 and len({*value}) == len(value):
                return ()
        except TypeError:  # A list or an object is among the items.
            pass
        seen: dict[Any, int] = {}
        for index, member in enumerate(value):
            first = seen.setdefault(hashable_json(member, 1), index)
            if first != index:
                return (((), rule, (first, index, member)),)
        return ()

    return check if wanted else None


def is_name_list(names: Any) -> bool:
    return isinstance(names, list) and all(isinstance(name, str) for name in names)


def presence_check(keyword: str, names: list[str], condition: str) -> Check:
    rule = new_rule(keyword, lambda: "is required" + condition, lambda _: "it is missing")

    def check(value: Any) -> Faults:
        faults: Faults = ()
        for name in names:
            if name not in value and len(faults) < MAX_VIOLATIONS:
                faults += (((name,), rule, None),)
        return faults

    return check


def required_keyword(part: Part, keyword: str, names: Any) -> Check | None:
    if not is_name_list(names):
        wanted = 'a list of field names, such as ["id"], that stands beside properties'
        raise keyword_error(part, keyword, wanted)
    if "properties" not in part["schema"]:
        return presence_check(keyword, names, "")
    # The walk over the fields calls this check, and only when a field may be missing.
    part["required"] = presence_check(keyword, names, "")
    return None
