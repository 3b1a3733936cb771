"""Finds the answers in a reply, through any mix of envelopes, lists, prose and encodings."""

from collections.abc import Callable
from typing import Any, TypedDict

from hardwall.core.envelopes import envelope_fault, is_text_block, looks_like_schema, marked_as
from hardwall.core.intake import take_in
from hardwall.core.parser import ValueReader
from hardwall.core.prose import (
    check_prose,
    engine_reason,
    refuse_foreign_prose,
    without_fences,
    without_quote_marks,
)
from hardwall.core.quotes import QUOTES, SPACES, fold_quotes
from hardwall.core.scanner import Found, scan_text
from hardwall.core.tables import (
    ERROR_OPENINGS,
    MAX_RAW_CHARACTERS,
    MAX_REPLY_DEPTH,
    PASSED_OVER,
    REASONING_KEYS,
    WRAPPER_KEYS,
)
from hardwall.core.values import show, whole_characters


class Target(TypedDict):
    """What is being looked for."""

    # Given a value and whether the model wrote just that value: ANSWER, DOUBTFUL or ENVELOPE.
    kind_of: Callable[[Any, bool], str]
    # Whether an answer has so much that nothing can be missing but its last brace.
    is_complete: Callable[[Any], bool]
    # Lower-case words that show broken JSON to be an attempt at the answer.
    clues: tuple[str, ...]
    # Whether the answer is itself a text, and so needs no quotes.
    is_text: bool
    read: ValueReader


class Reading(TypedDict):
    """What has been learned about one reply so far."""

    target: Target
    repairs: dict[str, bool]
    # The outermost text, which a refusal keeps.
    raw: str
    # The reason to give if no answer turns up.
    instead: str


ANSWER = "answer"
# Looks a little like an answer, as a quoted tool result or a repeated template does.
DOUBTFUL = "doubtful"
ENVELOPE = "envelope"


def new_reading(target: Target) -> Reading:
    return {"target": target, "repairs": {}, "raw": "", "instead": "empty"}


def whole_scalar(text: str, read: ValueReader) -> Found:
    """The text as one quoted text, number or literal, if that is all it is."""
    text = text.strip(SPACES + "\ufeff")
    if not text or text[0] not in QUOTES + "-0123456789tfnTFN":
        return []
    try:
        value, end, repairs = read(text + " ", fold_quotes(text) + " ", 0)
    except ValueError:
        return []
    return [(value, repairs)] if end == len(text) else []


def is_part_of_text(found: Found, reading: Reading) -> bool:
    """Whether a text is wanted, and these are only words of it, such as 28001, true or [1]."""
    target = reading["target"]
    return target["is_text"] and all(
        all(isinstance(part, (int, float)) for part in (it if isinstance(it, list) else [it]))
        and target["kind_of"](it, True) != ANSWER
        for it, _ in found
    )


def values_in_prose(prose: str, reading: Reading) -> Found:
    """What a text with no object or list in it may still hold."""
    refuse_foreign_prose(prose)
    if prose[:20].lower().startswith(tuple(ERROR_OPENINGS)):
        raise ValueError("agent_error")
    is_one_block = prose.startswith("```") and prose.find("```", 3) in (-1, len(prose) - 3)
    words = without_fences(prose) if is_one_block else prose
    found = whole_scalar(words, reading["target"]["read"])
    if words and is_part_of_text(found, reading):
        if words[0] == '"' and words.count('"') == 1:
            raise ValueError("truncated")
        found = [(words, {})]
    if found and is_one_block:
        reading["repairs"]["code_fence"] = True
    if words and reading["instead"] != "reasoning_only":
        reading["instead"] = "prose"
    return found


def values_in_text(text: str, reading: Reading, encodings: int) -> Found:
    clues, read = reading["target"]["clues"], reading["target"]["read"]
    if text[:1] != "{":
        found = whole_scalar(text, read)
        if found:
            return [(text.strip(), {})] if is_part_of_text(found, reading) else found
        unquoted = text if reading["target"]["is_text"] else without_quote_marks(text)
        if len(unquoted) < len(text):
            text, reading["repairs"]["surrounding_text"] = unquoted, True
    folded = fold_quotes(text)
    try:
        found, stretches, aside = scan_text(text, folded, clues, read, encodings)
    except ValueError as failure:
        # n8n's messages quote what they could not parse.
        reason = engine_reason(text[:200].partition("{")[0])
        if reason or failure.args[0] != "malformed" or "“" not in folded:
            raise ValueError(reason or failure.args[0]) from None
        # A text may open with a straight quote and close with a typographic one.
        found, stretches, aside = scan_text(text, folded.replace("“", '"'), clues, read, encodings)
        reading["repairs"]["smart_quotes"] = True
    if aside:
        reading["repairs"][aside] = True
        if aside == "tool_transcript" and not found:
            raise ValueError("tool_call")
        reading["instead"] = "reasoning_only" if aside == "reasoning" else "tool_call"
    if not found:
        return values_in_prose("".join(stretches).strip(), reading)
    if not aside and is_part_of_text(found, reading) and without_fences("".join(stretches)):
        return values_in_prose(text.strip(), reading)
    if any(stretches):
        check_prose(stretches, clues, reading["repairs"])
    return found


def without_quotations(found: Found, reading: Reading) -> Found:
    """What a model quotes on its way to the answer does not compete with it."""
    kinds = [reading["target"]["kind_of"](value, True) for value, _ in found]
    first = kinds.index(ANSWER) if ANSWER in kinds else 0
    kept = [
        (value, repairs)
        for (value, repairs), kind in zip(found[:first], kinds, strict=False)
        if kind != DOUBTFUL and not (isinstance(value, dict) and envelope_fault(value)[0])
    ]
    if len(kept) < first:
        reading["repairs"]["surrounding_text"] = True
    return kept + found[first:]


def answers_in_text(text: str, reading: Reading, depth: int, encodings: int) -> list[Any]:
    reading["raw"] = reading["raw"] or text
    target = reading["target"]
    found = values_in_text(text, reading, encodings)
    if len(found) > 1:
        found = without_quotations(found, reading)
    answers = []
    for value, repairs in found:
        inner = find_answers(value, True, reading, depth + 1, encodings + 1)
        if "last_brace" in repairs and not (inner and all(map(target["is_complete"], inner))):
            raise ValueError("truncated")
        reading["repairs"].update(repairs if inner else {"surrounding_text": True})
        answers += inner
    return answers


def answers_in_list(members: list[Any], reading: Reading, depth: int, encodings: int) -> list[Any]:
    answers = []
    pieces = []
    unanswered = False
    for member in members:
        if is_text_block(member) and "status" not in member:
            fault = envelope_fault(member)[0]
            if fault:
                raise ValueError(fault)
            pieces.append(member["text"])
        else:
            inner = find_answers(member, False, reading, depth + 1, encodings)
            answers += inner
            keys = member if isinstance(member, dict) else {}
            is_last_word = answers and keys.get("role") == "assistant"
            if not inner and (is_last_word or not ("type" in keys or "role" in keys)):
                unanswered = True
    if answers and unanswered:
        # One of several items has an answer and another has none: neither speaks for both.
        raise ValueError("conflicting")
    if pieces:
        answers += answers_in_text("".join(pieces), reading, depth + 1, encodings)
    return answers


def answers_in_envelope(
    envelope: dict[str, Any], reading: Reading, depth: int, encodings: int
) -> list[Any]:
    passed_over = marked_as(envelope, PASSED_OVER)
    if passed_over == "reasoning" or any(map(envelope.get, REASONING_KEYS)):
        reading["instead"] = "reasoning_only"
    if passed_over:
        return []
    fault, message = envelope_fault(envelope)
    if fault:
        reading["raw"] = reading["raw"] or message
        raise ValueError(fault)
    # Beside an agent's output, the other fields are the user's own and may hold anything.
    keys = ["output"] if "output" in envelope else WRAPPER_KEYS
    wrapped = [value for key, value in envelope.items() if key in keys]
    if not wrapped and any(envelope.values()) and reading["instead"] != "reasoning_only":
        reading["instead"] = "schema_echo" if looks_like_schema(envelope) else "wrong_shape"
    answers = []
    for value in wrapped:
        answers += find_answers(value, False, reading, depth + 1, encodings)
    return answers


def find_answers(
    value: Any, verbatim: bool, reading: Reading, depth: int, encodings: int
) -> list[Any]:
    """Every answer in a value. `verbatim` says that it is exactly what a text spelled out."""
    if reading["target"]["kind_of"](value, verbatim) != ENVELOPE:
        return [value]
    if depth > MAX_REPLY_DEPTH:
        raise ValueError("too_deep")
    if isinstance(value, str):
        repair = "double_encoded" if encodings else ""
        answers = answers_in_text(value, reading, depth, encodings)
    elif isinstance(value, list):
        repair, answers = "envelope", answers_in_list(value, reading, depth, encodings)
    elif isinstance(value, dict):
        repair, answers = "envelope", answers_in_envelope(value, reading, depth, encodings)
    else:
        if value is not None and reading["instead"] == "empty":
            reading["instead"] = "wrong_shape"
        return []
    if answers and repair:
        reading["repairs"][repair] = True
    return answers


def read_answers(reply: Any, reading: Reading) -> list[Any]:
    """Every answer in a reply. Raises `ValueError` with a reason code if none can be trusted."""
    if isinstance(reply, (bytes, bytearray)):
        try:
            reply = reply.decode()
        except UnicodeDecodeError:
            raise ValueError("malformed") from None
    return find_answers(take_in(reply, reading["repairs"]), False, reading, 0, 0)


def refusal_report(refusal: ValueError, reply: Any, reading: Reading) -> dict[str, Any]:
    """The `hardwall` key for a refusal, whose arguments are the reason and any violations."""
    text = reply if isinstance(reply, str) else reading["raw"] or show(reply, MAX_RAW_CHARACTERS)
    return {
        "ok": False,
        "reason": refusal.args[0],
        "violations": [found for found in refusal.args[1:] if isinstance(found, dict)],
        "raw": whole_characters(text[:MAX_RAW_CHARACTERS]),
    }
