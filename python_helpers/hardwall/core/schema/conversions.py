"""Converts a text that does not fit its schema, where exactly one lossless reading of it does."""

from typing import Any

from hardwall.core.parser import JSON_WORDS, ValueReader
from hardwall.core.quotes import fold_quotes
from hardwall.core.schema.faults import json_kind
from hardwall.core.schema.parts import Part
from hardwall.core.tables import CONVERSION_NAMES
from hardwall.core.values import same_json

# A value, and the repairs that made it.
Converted = tuple[Any, dict[str, bool]]

# A float holds this many decimal digits exactly.
EXACT_DIGITS = 15


def undecorated(text: str) -> str:
    """A label without its case, its closing stop and the marks around it: **In-Progress**."""
    label = text.lower().strip().rstrip(".!")
    for _ in range(4):
        if len(label) > 2 and label[0] == label[-1] and label[0] in "*_`\"'":
            label = label[1:-1].rstrip(".!")
    return label.replace(" ", "_").replace("-", "_")


def written_numbers(text: str) -> list[Any]:
    """The number in a text, unless it is a code such as 007, or may mean thousands as 1.500 may."""
    whole, point, fraction = text.removeprefix("-").partition(".")
    digits = whole + fraction
    if not (digits.isascii() and whole.isdigit() and (fraction.isdigit() or not point)):
        return []
    is_code = len(digits) > EXACT_DIGITS or (whole[0] == "0" and whole != "0")
    if is_code or (whole != "0" and len(whole) < 4 and fraction[2:] == "0"):
        return []
    return [float(text) if fraction.strip("0") else int(text.partition(".")[0])]


def text_readings(written: str, part: Part, read: ValueReader) -> list[Converted]:
    """What a text may stand for, at a part that asks for another type or for certain values."""
    schema, text = part["schema"], written.strip()
    options = [schema["const"]] if "const" in schema else schema.get("enum", [])
    if not options and "string" in (part["types"] or ["string"]):
        return []
    label = undecorated(text)
    values: list[Any] = [
        it for it in options if label and isinstance(it, str) and undecorated(it) == label
    ]
    values += [JSON_WORDS[label]] if label in JSON_WORDS else written_numbers(text)
    readings: list[Converted] = [(value, {}) for value in values]
    if text.startswith(("{", "[")):
        try:
            value, end, repairs = read(text + " ", fold_quotes(text) + " ", 0)
        except ValueError:
            return readings
        if end == len(text) and "last_brace" not in repairs:
            readings.append((value, repairs))
    return readings


def member_part(part: Part, step: str | int) -> Part | None:
    """The part that describes a field or an item."""
    places: list[tuple[Any, ...]] = [("properties", step)]
    if isinstance(step, int):
        places = [("prefixItems", step), ("items", step), ("items",)]
    elif "patternProperties" not in part["schema"]:
        places.append(("additionalProperties",))
    return next((part["children"][place] for place in places if place in part["children"]), None)


def converted(reply_value: Any, whole: Part, read: ValueReader) -> Converted:
    """A copy of the value with each text converted that can be. What is valid is left as it is."""
    # A schema can reach one part by many routes. Keeping each value keeps its id its own.
    known: dict[tuple[int, int], tuple[Any, Converted]] = {}

    def convert(value: Any, part: Part | None) -> Converted:
        if part is None or not isinstance(part["schema"], dict) or not part["check"](value):
            return value, {}
        if (id(value), id(part)) not in known:
            known[id(value), id(part)] = value, convert_invalid(value, part)
        return known[id(value), id(part)][1]

    def only_fit(value: Any, part: Part, readings: list[Converted]) -> Converted:
        fits = [reading for reading in readings if not part["check"](reading[0])]
        is_sole = fits and all(same_json(fit, fits[0][0]) for fit, _ in fits[1:])
        return fits[0] if is_sole else (value, {})

    def convert_invalid(value: Any, part: Part) -> Converted:
        repairs: dict[str, bool] = {}
        if isinstance(value, str):
            readings = []
            for meant, mended in text_readings(value, part, read):
                inner = (meant, {}) if isinstance(meant, str) else convert(meant, part)
                name = CONVERSION_NAMES[json_kind(meant)]
                readings.append((inner[0], {**mended, **inner[1], name: True}))
            value, repairs = only_fit(value, part, readings)
        elif isinstance(value, (dict, list)):
            value = value.copy()
            for step in [*value] if isinstance(value, dict) else range(len(value)):
                value[step], made = convert(value[step], member_part(part, step))
                repairs.update(made)
        branches = [(steps[0], child) for steps, child in part["children"].items()]
        for keyword, child in branches:
            if keyword in ("allOf", "$ref"):
                value, made = convert(value, child)
                repairs = repairs | made
        choices = [child for keyword, child in branches if keyword in ("anyOf", "oneOf")]
        if choices and part["check"](value):
            value, made = only_fit(value, part, [convert(value, child) for child in choices])
            repairs = repairs | made
        return value, repairs

    try:
        return convert(reply_value, whole)
    except RecursionError:
        return reply_value, {}
