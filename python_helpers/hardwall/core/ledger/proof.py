"""Holds what a specialist claims against what its own run shows.

`evidence` is {"hasTools", "given", "calls"}: `given` is the specialist's task and prompt, and each
call, in the order made, is {"tool", "failed", "text"} with its result or its error as the text.
`demands` is {"dataSchema", "mustCall", "exempt"}: `exempt` names the fields whose identifiers the
specialist may make up. The keys are the nodes' own, so that both read the same cases.
"""

from collections.abc import Iterator
from typing import Any

from hardwall.core.tables import CODE_WORDS, IDENTIFIER_WORDS, LOOKUP_WORDS, NOTHING_FOUND

MAX_SCHEMA_HOPS = 8


def found_nothing(error: str) -> bool:
    """Whether a tool's error only says that there was nothing to find."""
    text = " " + error.lower()
    return any(words in text for words in NOTHING_FOUND)


def text_pieces(text: str) -> str:
    """Runs of letters and of digits, so that "rf7" is found in "RF-7", and not in "RF-70"."""
    text = text.replace("\\n", " ").replace("\\r", " ").replace("\\t", " ").lower()
    # Each digit gets brackets, and those between two digits go: a loop over the text is far slower.
    marks = {
        ord(char): char if char.isalpha() else f"<{char}>" if char.isdecimal() else " "
        for char in set(text)
    }
    found = text.translate(marks).replace("><", "").replace("<", " ").replace(">", " ").split()
    return " " + " ".join(found) + " " if found else ""


def words_of_name(name: str) -> list[str]:
    """The words of a name such as `orderId` or `Order_ID`, in lower case."""
    pairs = zip(f" {name}", name, strict=False)
    spaced = "".join(f" {now}" if last.islower() and now.isupper() else now for last, now in pairs)
    return "".join(char if char.isalpha() else " " for char in spaced.lower()).split()


def has_worked(call: dict[str, Any]) -> bool:
    """A lookup that finds nothing has done its work, but a refund that finds no charge has not."""
    is_lookup = any(word in LOOKUP_WORDS for word in words_of_name(call["tool"])[:1])
    return not call["failed"] or (is_lookup and found_nothing(call["text"]))


def looks_like_code(value: str) -> bool:
    """One word, with a letter and a digit or with five digits in a row."""
    shape = "".join(
        "9" if char in "0123456789" else "a" if char.isalpha() else "-" for char in value[:200]
    )
    return value.split() == [value] and ("99999" in shape or ("9" in shape and "a" in shape))


def holds_identifier(field: str, value: str) -> bool:
    words = words_of_name(field)
    ends = words[:1] + words[-1:]
    if any(word in IDENTIFIER_WORDS for word in ends):
        return True
    return any(word in CODE_WORDS for word in ends) and looks_like_code(value)


def applied_schemas(schema: Any, root: Any, hops: int = 0) -> list[dict[str, Any]]:
    """The schema, and those that it always applies with it: its `allOf` and a `$ref` within it."""
    if not isinstance(schema, dict) or hops > MAX_SCHEMA_HOPS:
        return []
    address, target = schema.get("$ref"), None
    if isinstance(address, str) and address.startswith("#"):
        target = root
        for step in address.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
    others = [target, *(schema["allOf"] if isinstance(schema.get("allOf"), list) else [])]
    return [schema, *(part for other in others for part in applied_schemas(other, root, hops + 1))]


def required_identifiers(
    value: Any, field: str, schemas: list[Any], root: Any
) -> Iterator[tuple[str, str]]:
    """Each identifier in a value that its schema requires, with the name of its field."""
    parts = [part for schema in schemas for part in applied_schemas(schema, root)]
    if isinstance(value, list):
        members = [part.get("items") for part in parts]
        for member in value:
            yield from required_identifiers(member, field, members, root)
    elif isinstance(value, dict):
        lists = [part["required"] for part in parts if isinstance(part.get("required"), list)]
        fields = [part["properties"] for part in parts if isinstance(part.get("properties"), dict)]
        for name, member in value.items():
            if any(name in required for required in lists):
                own = [properties.get(name) for properties in fields]
                yield from required_identifiers(member, name, own, root)
    elif isinstance(value, (str, int, float)) and not isinstance(value, bool):
        written = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
        if holds_identifier(field, written):
            yield field, written


def is_same_tool(one: str, other: str) -> bool:
    """Whether two spellings name one tool: n8n offers "Ver Envío" to a model as Ver_Env_o."""
    plain = ["".join(char if char.isascii() else " " for char in name) for name in (one, other)]
    return (text_pieces(plain[0]) or one) == (text_pieces(plain[1]) or other)


def find_doubt(
    data: Any, evidence: dict[str, Any], demands: dict[str, Any]
) -> dict[str, str] | None:
    """The first thing in the run that speaks against an answer with this `data`, if any.

    The doubt is {"reason", "subject"}, and its subject is the tool or the field.
    """
    calls, schema = evidence["calls"], demands.get("dataSchema")
    if calls and calls[-1]["failed"] and not found_nothing(calls[-1]["text"]):
        return {"reason": "tool_failed", "subject": calls[-1]["tool"]}
    claimed = list(required_identifiers(data, "", [schema], schema)) if evidence["hasTools"] else []
    if claimed:
        # An error often repeats what it was asked for.
        results = [call["text"] for call in calls if not call["failed"]]
        seen = text_pieces("\n".join([evidence["given"], *results]))
        for field, value in claimed:
            if field not in demands["exempt"] and text_pieces(value) not in seen:
                return {"reason": "unproven_id", "subject": field}
    for tool in demands["mustCall"]:
        if not any(is_same_tool(call["tool"], tool) and has_worked(call) for call in calls):
            return {"reason": "call_missing", "subject": tool}
    return None
