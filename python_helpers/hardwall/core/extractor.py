"""Finds a value of any schema in a reply."""

from collections.abc import Callable
from typing import Any

from hardwall.core.cues import classes_of, holds, sentences
from hardwall.core.envelopes import is_json_call, is_text_block, looks_like_schema, output_key
from hardwall.core.parser import ValueReader, read_value
from hardwall.core.reader import (
    ANSWER,
    DOUBTFUL,
    ENVELOPE,
    AnswerFinder,
    Reading,
    Target,
    new_reading,
    read_answers,
    refusal_report,
    split_text,
    with_text,
)
from hardwall.core.scanner import Found
from hardwall.core.schema.conversions import converted
from hardwall.core.schema.faults import json_kind
from hardwall.core.standing import doubt_about, holds_placeholder
from hardwall.core.tables import (
    ARTICLE_LENGTH,
    DISOWNING_STEMS,
    ENDING_KEYS,
    ITEM_KEYS,
    UNREAD_CUES,
    WRAPPER_KEYS,
)
from hardwall.core.validator import SchemaCheck, compile_whole, violation_lister
from hardwall.core.values import same_json

Violations = list[dict[str, str]]
# A value after any conversions, their names, and the violations that are left.
Fit = tuple[Any, dict[str, bool], Violations]

WRAPPING_KEYS = {*WRAPPER_KEYS, "error"}
UNREAD_WORDS = {
    kind: [f" {cue} ".replace("n't", " not") for cue in cues] for kind, cues in UNREAD_CUES.items()
}


def root_schemas(schema: Any, starts: list[Any] | None = None) -> list[dict[str, Any]]:
    """The schema, or these parts of it, and the parts within that describe the same value."""
    roots = [start for start in ([schema] if starts is None else starts) if isinstance(start, dict)]
    seen = set()
    for root in roots:
        parts = [*root.get("allOf", ()), *root.get("anyOf", ()), *root.get("oneOf", ())]
        parts += [root.get("then"), root.get("else")]
        if root.get("$ref", "")[:2] == "#/":
            part = schema
            for key in root["$ref"].split("/")[1:]:
                part = part.get(key) if isinstance(part, dict) else None
            parts.append(part)
        for part in parts:
            if isinstance(part, dict) and id(part) not in seen:
                seen.add(id(part))
                roots.append(part)
    return roots


def field_names(roots: list[dict[str, Any]]) -> set[str]:
    keys = ("properties", "required")
    return {name for root in roots for key in keys for name in root.get(key, [])}


def describes_map(root: dict[str, Any]) -> bool:
    """In a map, any key is one of the schema's fields."""
    return "patternProperties" in root or isinstance(root.get("additionalProperties"), dict)


def lists_unrelated(values: list[Any], roots: list[dict[str, Any]], schema: Any) -> bool:
    """Whether a list within these values has an object with none of its members' fields."""
    members: list[Any] = []
    fields: dict[str, list[Any]] = {}
    for value in values:
        if isinstance(value, list):
            members += [member for member in value if isinstance(member, (dict, list))]
        for name, member in value.items() if isinstance(value, dict) else ():
            if isinstance(member, (dict, list)):
                fields.setdefault(name, []).append(member)
    if members and (parts := root_schemas(schema, [root.get("items") for root in roots])):
        names = set() if any(map(describes_map, parts)) else field_names(parts)
        if names and any(it and isinstance(it, dict) and names.isdisjoint(it) for it in members):
            return True
        if lists_unrelated(members, parts, schema):
            return True
    for name, inner in fields.items():
        parts = root_schemas(schema, [root.get("properties", {}).get(name) for root in roots])
        if parts and lists_unrelated(inner, parts, schema):
            return True
    return False


def describes_text(root: dict[str, Any]) -> bool:
    choices = root.get("enum", [])
    return root.get("type") == "string" or any(isinstance(choice, str) for choice in choices)


def is_sure_envelope(value: Any, names: set[str]) -> bool:
    """Whether n8n or a provider made this object, even if a loose schema would allow it."""
    if not isinstance(value, dict):
        return False
    foreign = {key: member for key, member in value.items() if key not in names}
    if "output" in foreign or foreign.get("error") or is_provider_message(foreign):
        return True
    if len(value) == 1 and ("text" in foreign or "response" in foreign):
        return True
    return is_completion(foreign) or ("type" in foreign and is_text_block(value))


def is_provider_message(value: dict[str, Any]) -> bool:
    message = value["message"] if isinstance(value.get("message"), dict) else value
    return message.get("role") in ("assistant", "model") or bool(value.keys() & ENDING_KEYS)


def is_completion(value: dict[str, Any]) -> bool:
    choices = value.get("choices") or value.get("candidates")
    first = choices[0] if isinstance(choices, list) and choices else None
    return isinstance(first, dict) and is_provider_message(first)


def is_quoted_envelope(value: dict[str, Any]) -> bool:
    """Whether JSON that a text spells out is an envelope, though the schema names no field."""
    only = value.get("output", value.get("error")) if len(value) == 1 else None
    return isinstance(only, (str, dict)) or is_completion(value)


def holds_raw_reply(value: dict[str, Any], names: set[str], target: Target) -> bool:
    """Whether the one field that the schema knows is n8n's own, with more than words in it."""
    known = [key for key in value if key in names]
    text = value[known[0]] if known in (["output"], ["text"], ["response"]) else None
    if not isinstance(text, str):
        return False
    trial = new_reading(target)
    try:
        found, _ = split_text(text, trial, 0)
    except ValueError:
        return True
    has_object = any(isinstance(each, dict) for each, _, _ in found)
    return has_object or "reasoning" in trial["repairs"] or not text.strip()


def is_tool_call(value: dict[str, Any], names: set[str]) -> bool:
    """Whether only the name of a tool makes this look like the answer."""
    if "name" not in names or "name" not in value:
        return False
    others = [key for key in value if key not in ("name", "type", "id")]
    is_call = others in (["arguments"], ["parameters"], ["args"], ["input"])
    return is_call and others[0] not in names and isinstance(value[others[0]], (dict, str))


def is_item_around_reply(value: dict[str, Any], names: set[str]) -> bool:
    """Whether n8n's field for a reply is no part of the schema, or all that the two share."""
    fields = value.keys() & ITEM_KEYS
    return bool(fields) and (not fields <= names or value.keys() & names <= fields)


def wrapped_answers(value: Any, names: set[str], check: SchemaCheck) -> list[Any]:
    """The answer that a model put under one key of its own, as in {"tags": [...]}, if any."""
    if not isinstance(value, dict):
        return []
    # Small models repeat the schema, with the values filled in under `properties`.
    is_filled_in = looks_like_schema(value) and names.isdisjoint(value)
    if len(value) != 1 and not is_filled_in:
        return []
    key = "properties" if is_filled_in else min(value)
    inner = value[key]
    if key in names or key in WRAPPER_KEYS:
        return []
    words = key.lower().replace("_", " ").replace("-", " ").split(" ")
    if any(word.startswith(tuple(DISOWNING_STEMS)) for word in words):
        return []
    if isinstance(inner, dict):
        is_echo = key == "properties" and all(isinstance(it, dict) for it in inner.values())
        is_meant = bool(inner) and inner.keys() <= names and not is_echo
    else:
        is_meant = isinstance(inner, list) and bool(check(value))
    return [inner] if is_meant and not check(inner) else []


def schema_kind(
    value: Any, verbatim: bool, is_item: bool, names: set[str], check: SchemaCheck
) -> str:
    """Whether a value is meant as the answer, be it valid or not. `names` are the schema's keys."""
    if isinstance(value, dict):
        if not verbatim and is_sure_envelope(value, names):
            return ENVELOPE
        if names and "properties" not in names and looks_like_schema(value):
            return ENVELOPE
        related = not names or not names.isdisjoint(value)
        if WRAPPING_KEYS.isdisjoint(value):
            return ANSWER if related else DOUBTFUL
        if not related:
            return ENVELOPE
        faults = check(value)
        # An invalid answer is never searched for a valid one inside it.
        is_wrapper = faults and (
            value.get("error")
            or is_provider_message(value)
            or is_completion(value)
            or (is_item and is_item_around_reply(value, names))
            or (not names and (is_item or len(value) == 1 or not faults[0]["path"]))
        )
        return ENVELOPE if is_wrapper else ANSWER
    if not verbatim and (value is None or isinstance(value, str)):
        return ENVELOPE
    faults = check(value)
    if isinstance(value, list):
        if (faults or not verbatim) and any(is_sure_envelope(member, names) for member in value):
            return ENVELOPE
        if any(
            not fault["path"] and fault["keyword"] in ("type", "anyOf", "oneOf") for fault in faults
        ):
            return ENVELOPE
        # A citation such as [1] is a list too.
        return DOUBTFUL if faults and len(value) == 1 else ANSWER
    return ENVELOPE if faults else ANSWER


def opening_of(reading: Reading) -> str:
    """The prose just before the answer."""
    return reading["sides"][0][1].strip()[-ARTICLE_LENGTH:] if reading["sides"] else ""


def says(prose: str, kind: str) -> bool:
    words = " ".join(["", *" ".join(sentences(prose)).split(), ""])
    return holds(words, *UNREAD_WORDS[kind])


def is_invented(answer: Any, reading: Reading) -> bool:
    """Whether every field is filled in, by a model that says its source was unread or bare."""
    members = [*answer.values()] if isinstance(answer, dict) else answer
    is_remark = reading["sides"] and not reading["sides"][0][3]
    if not (is_remark and isinstance(members, list) and members and all(members)):
        return False
    words = "\n".join(reading["kept"])
    # After the value, "there is no" speaks of one field.
    is_bare = says(words, "unread") or says(opening_of(reading), "absent")
    return is_bare and not says(words, "partly")


def doubt_on(answer: Any, names: set[str], is_map: bool, reading: Reading) -> str:
    """The reason code if a valid value is still no answer, such as a citation or a template."""
    repairs = reading["repairs"]
    in_prose = "surrounding_text" in repairs and "code_fence" not in repairs
    if isinstance(answer, list) and in_prose and len(answer) < 2:
        label = opening_of(reading)
        is_denied = bool(answer) and "negation" in classes_of("".join(sentences(label)[-1:]))
        is_labelled = label.endswith(":") and not is_denied
        if not is_labelled and all(json_kind(it) in ("integer", "number") for it in answer):
            return "prose"
    has_fields = isinstance(answer, dict) and bool(names)
    if has_fields and names.isdisjoint(answer) and (in_prose or (answer and not is_map)):
        return "prose" if in_prose else "wrong_shape"
    doubts = [doubt_about(*sides, False) for sides in reading["sides"]]
    if "not_the_answer" in doubts or is_invented(answer, reading):
        return "not_the_answer"
    return "schema_echo" if has_fields and holds_placeholder(answer) else ""


def extractor(
    schema: Any,
    *,
    formats: bool = False,
    read: ValueReader = read_value,
    find: AnswerFinder = read_answers,
) -> Callable[[Any], dict[str, Any]]:
    """Compile the schema once, and return a function that finds its value in a reply."""
    whole = compile_whole(schema, formats)
    check_as_given = violation_lister(whole, "")
    roots = root_schemas(schema)
    names = field_names(roots)
    is_text = any(map(describes_text, roots))
    is_loose = not names and any("type" in root for root in roots)
    clues = tuple(name.lower() for name in names) or ("",)
    is_map = any(map(describes_map, roots))

    # Annotations within are quoted, or each reply would build them anew.
    def extract_from(reply: Any) -> dict[str, Any]:
        # Invalid values that were searched in vain, which explain more than "wrong shape" does.
        near_misses = []
        # An object under `output` is the work of an output parser, and no item of n8n's.
        parsed: Any = None
        # A value is weighed more than once. Keeping it keeps its id its own.
        fits: dict[int, tuple[Any, Fit]] = {}

        def fitted(given: Any) -> Fit:
            if id(given) not in fits:
                violations = check_as_given(given)
                value, repairs = converted(given, whole, read) if violations else (given, {})
                fit = value, repairs, check_as_given(value) if repairs else violations
                fits[id(given)] = given, fit
            return fits[id(given)][1]

        def check(value: Any) -> Violations:
            return fitted(value)[2]

        def unwrapped(value: Any) -> "list[Any]":
            return [] if is_map else wrapped_answers(value, names, check)

        def kind_of(value: Any, verbatim: bool) -> str:
            nonlocal parsed
            if is_text and verbatim and isinstance(value, str):
                return ANSWER
            is_item = not verbatim and value is not parsed
            if isinstance(value, dict):
                if is_tool_call(value, names):
                    raise ValueError("tool_call")
                if unwrapped(value):
                    return ANSWER
                parsed = value.get(output_key(value))
                if is_loose and is_quoted_envelope(value):
                    return ENVELOPE
                if is_item and holds_raw_reply(value, names, target):
                    return ENVELOPE
            kind = schema_kind(value, verbatim, is_item, names, check)
            # Where a text is wanted, an object in a sentence is only some of its words.
            is_object = kind == ANSWER and isinstance(value, dict)
            if is_text and is_object and check(value) and not is_json_call(value):
                return DOUBTFUL
            is_related = isinstance(value, dict) and not names.isdisjoint(value)
            if kind == ENVELOPE and (is_related or (verbatim and not isinstance(value, dict))):
                near_misses.append(value)
            return kind

        def is_word(value: Any) -> bool:
            kind = kind_of(value, True)
            return kind == DOUBTFUL or (isinstance(value, (int, float, list)) and kind != ANSWER)

        def as_wording(text: str, found: "list[Found]") -> "list[Found]":
            if not (is_text and text and all(is_word(value) for value, _, _ in found)):
                return []
            if text[0] == '"' and text.count('"') == 1:
                raise ValueError("truncated")
            return [(text, {}, text)]

        target: Target = {
            "kind_of": kind_of,
            "is_complete": lambda _: False,
            "clues": clues,
            "as_wording": as_wording,
            "read": read,
        }
        reading = new_reading(target)
        try:
            answers = find(reply, reading)
            if not answers:
                violations = check(near_misses[-1]) if near_misses else []
                if violations and reading["instead"] != "schema_echo":
                    raise ValueError("invalid_data", *violations)
                raise ValueError(reading["instead"])
            if answers[1:] and not all(same_json(answer, answers[0]) for answer in answers):
                raise ValueError("conflicting")
            inside = unwrapped(answers[0])
            output, conversions, violations = fitted((inside or answers)[0])
            if violations:
                raise ValueError("invalid_data", *violations)
            if doubt := doubt_on(output, names, is_map, reading):
                raise ValueError(doubt)
            if lists_unrelated([output], roots, schema):
                raise ValueError("wrong_shape")
        except ValueError as refusal:
            return {"output": None, "hardwall": refusal_report(refusal, reply, reading)}
        repairs = reading["repairs"] | conversions
        if inside:
            repairs["envelope"] = True
        if len(answers) > 1:
            repairs["repeated_answer"] = True
        return {
            "output": output,
            "hardwall": with_text({"ok": True, "repairs": sorted(repairs)}, reading),
        }

    return extract_from
