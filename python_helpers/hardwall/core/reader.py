"""Finds the answers in a reply, through any mix of envelopes, lists, prose and encodings."""

from collections.abc import Callable
from typing import Any, TypedDict

from hardwall.core.cues import classes_of, only_shows, sentences
from hardwall.core.envelopes import (
    envelope_fault,
    is_json_call,
    is_text_block,
    looks_like_schema,
    marked_as,
    output_key,
)
from hardwall.core.intake import take_in
from hardwall.core.parser import ValueReader
from hardwall.core.prose import is_markup, refuse_foreign_prose, refuse_fragment, without_fence
from hardwall.core.quotes import QUOTES, SPACES, fold_quotes
from hardwall.core.scanner import Found, Scan, joined, scan_text
from hardwall.core.standing import doubt_about, is_article
from hardwall.core.tables import (
    ENDING_KEYS,
    ERROR_OPENINGS,
    MAX_ENCODINGS,
    MAX_RAW_CHARACTERS,
    MAX_REPLY_DEPTH,
    PASSED_OVER,
    REASONING_KEYS,
    WRAPPER_KEYS,
)
from hardwall.core.values import show, whole_characters


class Target(TypedDict):
    """What is being looked for."""

    # Given a value and whether the model wrote just that value: one of the kinds below.
    kind_of: Callable[[Any, bool], str]
    # Whether an answer has so much that nothing can be missing but its last brace.
    is_complete: Callable[[Any], bool]
    # Lower-case words that show broken JSON to be an attempt at the answer.
    clues: tuple[str, ...]
    # The text as the answer, if one is wanted and these values are only words of it, as 28001 is.
    as_wording: Callable[[str, list[Found]], list[Found]]
    read: ValueReader


class Reading(TypedDict):
    """What has been learned about one reply so far."""

    target: Target
    repairs: dict[str, bool]
    # The outermost text, which a refusal keeps.
    raw: str
    # The reason to give if no answer turns up.
    instead: str
    # Each answer in prose: its text, the prose on either side, and whether that is an article.
    sides: list[tuple[str, str, str, bool]]
    # The prose around the answer.
    kept: list[str]


AnswerFinder = Callable[[Any, Reading], list[Any]]

ANSWER = "answer"
# Has the answer's fields but cannot be one. Outside an article, it contradicts an answer.
RIVAL = "rival"
# Looks a little like an answer, as a quoted tool result or a repeated template does.
DOUBTFUL = "doubtful"
ENVELOPE = "envelope"


def new_reading(target: Target) -> Reading:
    return {"target": target, "repairs": {}, "raw": "", "instead": "empty", "sides": [], "kept": []}


def whole_value(text: str, read: ValueReader) -> list[Found]:
    """The text as one quoted text, number or literal, if that is all it is."""
    text = text.strip(SPACES + "\ufeff")
    if not text or text[0] not in QUOTES + "-0123456789tfnTFN":
        return []
    try:
        value, end, repairs = read(text + " ", fold_quotes(text) + " ", 0)
    except ValueError:
        return []
    return [(value, repairs, text)] if end == len(text) else []


def values_in_prose(prose: str, reading: Reading) -> list[Found]:
    """What a text with no object or list in it may still hold."""
    refuse_foreign_prose(prose)
    if prose[:20].lower().startswith(tuple(ERROR_OPENINGS)):
        raise ValueError("agent_error")
    is_one_block = prose.startswith("```") and prose.find("```", 3) in (-1, len(prose) - 3)
    words = prose.strip("`").removeprefix("json").strip() if is_one_block else prose
    found = whole_value(words, reading["target"]["read"])
    found = reading["target"]["as_wording"](words, found) or found
    if found and is_one_block:
        reading["repairs"]["code_fence"] = True
    if words and reading["instead"] != "reasoning_only":
        reading["instead"] = "prose"
    return found


def split_text(text: str, reading: Reading, encodings: int) -> Scan:
    """The values in a text, and the prose around them."""
    clues, read, repairs = reading["target"]["clues"], reading["target"]["read"], reading["repairs"]
    as_wording = reading["target"]["as_wording"]
    if encodings <= MAX_ENCODINGS and (found := whole_value(text, read)):
        return as_wording(text.strip(), found) or found, ["", ""]
    folded = fold_quotes(text)
    try:
        found, prose = scan_text(text, folded, clues, read, repairs, encodings)
    except ValueError as failure:
        # n8n's messages and written calls quote what cannot be parsed.
        refuse_foreign_prose(text[:200].partition("{")[0])
        if failure.args[0] != "malformed" or "“" not in folded:
            raise ValueError(failure.args[0]) from None
        # A text may open with a straight quote and close with a typographic one.
        found, prose = scan_text(text, folded.replace("“", '"'), clues, read, repairs, encodings)
        repairs["smart_quotes"] = True
    if "reasoning" in repairs:
        reading["instead"] = "reasoning_only"
    if not found or (as_wording(text, found) and not all(map(is_markup, prose))):
        return values_in_prose(joined(found, prose).strip(), reading), ["", ""]
    return found, prose


def is_shown(label: str) -> bool:
    """Whether a key or a label names what follows as an example, an input or a source."""
    classes = classes_of("".join(sentences(label[-200:])[-1:]))
    return "example" in classes or only_shows(classes, True)


def candidates(found: list[Found], prose: list[str], in_article: bool, target: Target) -> list[int]:
    """Which of several values to read: what a model only shows is no rival to its answer."""
    kinds = [target["kind_of"](value, True) for value, _, _ in found]
    answers = [index for index, kind in enumerate(kinds) if kind == ANSWER]
    if answers and in_article:
        sides = {i: (found[i][2], *without_fence(prose[i], prose[i + 1])) for i in answers}
        kept = [index for index in answers if not doubt_about(*sides[index], True, True)] or answers
        ends_in_rival = kinds[-1] == RIVAL and is_markup(prose[-1]) and kept[0] > 0
        return [*kept, len(found) - 1] if ends_in_rival else kept
    kept = []
    for index, (value, _, _) in enumerate(found):
        is_early = answers and index < answers[0] and kinds[index] != RIVAL
        fault = envelope_fault(value)[0] if is_early and isinstance(value, dict) else ""
        is_doubtful = kinds[index] == DOUBTFUL
        # No tool ran if the model wrote the call itself, and no word explains this error away.
        if is_early and is_json_call(value) and is_markup(prose[index + 1].partition("\n")[0]):
            raise ValueError("tool_call")
        if fault and is_markup(prose[index + 1]):
            raise ValueError(fault)
        is_list = isinstance(value, list) and answers not in ([], [index])
        is_citation = is_list and not value[1:] and (is_doubtful or is_shown(prose[index]))
        if not is_citation and not fault and not (is_early and is_doubtful):
            kept.append(index)
    return kept


def weigh_prose(scan: Scan, places: list[int], in_article: bool, reading: Reading) -> None:
    """Keep the prose around the answers at these places, and note how each stands in it."""
    (found, prose), repairs = scan, reading["repairs"]
    texts = [*prose]
    if len(places) < len(found):  # A value that is no answer is part of the prose.
        bounds = zip([-1, *places], [*places, len(found)], strict=True)
        texts = [joined(found[last + 1 : end], prose[last + 1 : end + 1]) for last, end in bounds]
    for index, place in enumerate(places):
        refuse_fragment(prose[place], prose[place + 1], reading["target"]["clues"])
        sides = without_fence(texts[index], texts[index + 1])
        if sides[0] != texts[index]:
            texts[index : index + 2], repairs["code_fence"] = sides, True
        if "".join(sides).strip(SPACES + "}]"):
            reading["sides"].append((found[place][2], *sides, in_article))
    if rest := "".join(texts).strip(SPACES + '"\ufeff'):
        repairs["surrounding_text" if rest.strip(SPACES + "}]") else "stray_closer"] = True
    reading["kept"] += [text.strip(SPACES) for text in texts if not is_markup(text)]


def answers_in_text(text: str, reading: Reading, depth: int, encodings: int) -> list[Any]:
    reading["raw"] = reading["raw"] or text
    target = reading["target"]
    found, prose = split_text(text, reading, encodings)
    words = "\n".join(prose).strip()
    if words and [*map(str.strip, prose)] == ["```json", "```"]:
        words, found[0][1]["code_fence"] = "", True  # The commonest reply needs no weighing.
    in_article = bool(words) and is_article(words, "".join([each[2][:300] for each in found]))
    # An article may show a call or an error as code.
    if plain := "".join("".join(words.split("```")[::2]).split("`")[::2]) if in_article else words:
        refuse_foreign_prose(plain)
    answers, places = [], []
    for place in candidates(found, prose, in_article, target) if found[1:] else range(len(found)):
        value, repairs, _ = found[place]
        inner = find_answers(value, True, reading, depth + 1, encodings + 1)
        if "last_brace" in repairs and not (inner and all(map(target["is_complete"], inner))):
            raise ValueError("truncated")
        if inner:
            reading["repairs"].update(repairs)
            answers += inner
            places.append(place)
        elif reading["instead"] == "prose" and isinstance(value, dict) and len(value) == 1:
            reading["instead"] = "wrong_shape"
    if places and (words or found[1:]):
        weigh_prose((found, prose), places, in_article, reading)
    return answers


def answers_in_list(members: list[Any], reading: Reading, depth: int, encodings: int) -> list[Any]:
    answers: list[Any] = []
    pieces, unanswered = [], False
    for member in members:
        if is_text_block(member) and "status" not in member:
            if fault := envelope_fault(member)[0]:
                raise ValueError(fault)
            pieces.append(member["text"])
        else:
            inner = find_answers(member, False, reading, depth + 1, encodings)
            answers += inner
            if isinstance(member, str) and reading["instead"] == "prose":
                reading["instead"] = "wrong_shape"
            keys = member if isinstance(member, dict) else {}
            is_last_word = answers and keys.get("role") == "assistant"
            is_item = is_last_word or not ("type" in keys or "role" in keys)
            unanswered = unanswered or bool(is_item and not inner)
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
    # Keys such as `content` and `reasoning` mean nothing in JSON of the model's own.
    is_from_model = envelope.get("role") in ("assistant", "model")
    is_message = is_from_model or envelope.keys() & {"output", *ENDING_KEYS}
    has_reasoning = (is_message or len(envelope) == 1) and any(map(envelope.get, REASONING_KEYS))
    if passed_over == "reasoning" or has_reasoning:
        reading["instead"] = "reasoning_only"
    if passed_over:
        return []
    fault, message = envelope_fault(envelope)
    if fault:
        reading["raw"] = reading["raw"] or message
        raise ValueError(fault)
    # Beside an agent's output, the other fields are the user's own and may hold anything.
    output = output_key(envelope)
    keys = [output] if output in envelope else [key for key in envelope if key in WRAPPER_KEYS]
    if len(envelope) == 1 and not keys:  # A key of the model's own may hold a whole answer.
        [(key, inner)] = envelope.items()
        is_whole = isinstance(inner, dict) and reading["target"]["is_complete"](inner)
        keys = [key] if is_whole and key != "data" and not is_shown(key) else []
    answers = []
    for key in keys:
        answers += find_answers(envelope[key], False, reading, depth + 1, encodings)
    is_flat = not any(isinstance(envelope[key], (dict, list)) for key in keys)
    is_own = is_flat and not is_message and [*envelope] not in (["text"], ["response"])
    if envelope and (not keys or is_own) and reading["instead"] != "reasoning_only":
        reading["instead"] = "schema_echo" if looks_like_schema(envelope) else "wrong_shape"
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
        answers = answers_in_text(value, reading, depth, encodings)
    elif isinstance(value, list):
        answers = answers_in_list(value, reading, depth, encodings)
    elif isinstance(value, dict):
        answers = answers_in_envelope(value, reading, depth, encodings)
    else:
        if value is not None and reading["instead"] == "empty":
            reading["instead"] = "wrong_shape"
        return []
    if answers and (encodings or not isinstance(value, str)):
        reading["repairs"]["double_encoded" if isinstance(value, str) else "envelope"] = True
    return answers


def read_answers(reply: Any, reading: Reading) -> list[Any]:
    """Every answer in a reply. Raises `ValueError` with a reason code if none can be trusted."""
    reply = reply.decode() if isinstance(reply, (bytes, bytearray)) else reply
    return find_answers(take_in(reply, reading["repairs"]), False, reading, 0, 0)


def with_text(report: dict[str, Any], reading: Reading) -> dict[str, Any]:
    """The report, with the prose that stood around the answer added to any that it has."""
    texts = reading["kept"] and dict.fromkeys(filter(None, [report.get("text"), *reading["kept"]]))
    return report | {"text": "\n\n".join(texts)} if texts else report


def refusal_report(refusal: ValueError, reply: Any, reading: Reading) -> dict[str, Any]:
    """The `hardwall` key for a refusal, whose arguments are the reason and any violations."""
    text = reply if isinstance(reply, str) else reading["raw"] or show(reply, MAX_RAW_CHARACTERS)
    violations = [found for found in refusal.args[1:] if isinstance(found, dict)]
    raw = text[:MAX_RAW_CHARACTERS]
    raw = raw if raw.isascii() else whole_characters(raw)
    reason = "malformed" if isinstance(refusal, UnicodeError) else refusal.args[0]
    return {"ok": False, "reason": reason, "violations": violations, "raw": raw}
