"""Short cuts outside the sandbox, for valid JSON and plain replies. `core` judges the rest."""

import re
from functools import partial
from itertools import pairwise
from typing import Any

import orjson

from hardwall.core.cues import sentences
from hardwall.core.extractor import extractor
from hardwall.core.normalizer import normalizer
from hardwall.core.parser import Parsed, read_value
from hardwall.core.prose import refuse_foreign_prose
from hardwall.core.quotes import SPACES, fold_quotes
from hardwall.core.reader import ENVELOPE, Reading, find_answers, read_answers
from hardwall.core.scanner import may_open_value
from hardwall.core.tables import CUES, MAX_REPLY_BYTES, MAX_REPLY_DEPTH, REASONING_OPENINGS

CLOSERS = {"{": "}", "[": "]"}
JSON_OPENINGS = {"{": {*SPACES, *'"}'}, "[": {*SPACES, *'"{[]-0123456789tfn'}}
COLON, BACKSLASH = b":\\"
SHORT_TEXT = 2000
# Whatever its characters, such a text is within the limit for a reply.
LONGEST_TEXT = MAX_REPLY_BYTES // 4 - 10
DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
DEEPEST_INDENT = b"\n" + b"  " * MAX_REPLY_DEPTH

# Up to two short lines that open with a capital and hold no bracket, quote or markup.
PLAIN_LINES = r"(?:[¡¿]?[A-Z][\w ,.:!?¡¿']{0,120}+(?:\n++|\Z)){0,2}"
PLAIN_BEFORE = re.compile(
    rf"(<think>[^<]*</think>)?[\r\n]*+({PLAIN_LINES})(?<![^\n>])(```(?:json|JSON)?\r?\n)?"
)
PLAIN_AFTER = re.compile(rf"(\r?\n```)?(?:[\r\n]++({PLAIN_LINES}))?")
SOOTHING = ("own", "claim", "work", "success", "presenting", "label", "manner", "aside", "excuse")
DOUBTING_CUES = {
    tuple(cue.split()[:2]) if " " in cue else cue
    for name in CUES.keys() - {*SOOTHING, "pause", "filler"}
    for cue in CUES[name]
}


def _find_quickly(reply: Any, reading: Reading, keeps_prose: bool = True) -> list[Any]:
    """As `read_answers`, with no search or weighing for one object among words that are no cue.

    The object may be in a text, or in the `output` of an agent's item.
    """
    is_item = isinstance(reply, dict) and len(reply) == 1
    text = reply.get("output") if is_item else reply
    is_short = isinstance(text, str) and len(text) < LONGEST_TEXT
    if not is_short or not (text.isascii() or _can_encode(text)):
        return read_answers(reply, reading)
    start, end = text.find("{"), text.rfind("}") + 1
    sides = _plain_sides(text[:start], text[end:]) if end > start >= 0 else None
    if not sides or (sides[1] and not keeps_prose):
        return find_answers(reply, False, reading, 0, 0)
    folded, kind_of = fold_quotes(text), reading["target"]["kind_of"]
    if not may_open_value(folded, start) or (is_item and kind_of(reply, False) != ENVELOPE):
        return find_answers(reply, False, reading, 0, 0)
    reading["raw"] = text
    try:
        outcome: Parsed | ValueError = _read_quickly(text, folded, start)
    except ValueError as failure:
        outcome = failure.with_traceback(None)
    if isinstance(outcome, tuple):
        value, value_end, repairs = outcome
        if value_end == end and "last_brace" not in repairs and kind_of(value, True) != ENVELOPE:
            reading["repairs"], reading["kept"] = repairs | sides[0], sides[1]
            if is_item:
                reading["repairs"]["envelope"] = True
            return [value]
    reading["target"] = reading["target"].copy()
    reading["target"]["read"] = partial(_read_once, (text, folded, start), outcome)
    return find_answers(reply, False, reading, 0, 0)


def _read_once(known: tuple[str, str, int], outcome: Parsed | ValueError, *place: Any) -> Parsed:
    """The search that follows a failed short cut would parse the same value again."""
    if place != known:
        return _read_quickly(*place)
    if isinstance(outcome, ValueError):
        raise ValueError(*outcome.args)
    return outcome


def _can_encode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _plain_sides(before: str, after: str) -> tuple[dict[str, bool], list[str]] | None:
    """The repairs for what surrounds an object, and its prose. None if that may bear on it."""
    if not before and not after:
        return {}, []
    if after[:1] not in "\r\n":
        return None
    closing = PLAIN_AFTER.fullmatch(after)
    opening = closing and PLAIN_BEFORE.fullmatch(before)
    if not closing or not opening or bool(opening[3]) != bool(closing[1]):
        return None
    lead, remark = opening[2].strip(SPACES), (closing[2] or "").strip(SPACES)
    kept = [*filter(None, (lead, remark))]
    if kept and not _is_plain(lead, remark):
        return None
    met = {"reasoning": opening[1], "code_fence": opening[3], "surrounding_text": kept}
    return {repair: True for repair in met if met[repair]}, kept


def _is_plain(lead: str, remark: str) -> bool:
    """Whether nothing in this prose needs weighing."""
    prose = f"{lead}\n{remark}"
    words = " ".join(sentences(prose)).split()
    if not (DOUBTING_CUES.isdisjoint(words) and DOUBTING_CUES.isdisjoint(pairwise(words))):
        return False
    if "':" in lead or lead.startswith(tuple(REASONING_OPENINGS)):
        return False
    try:
        refuse_foreign_prose(prose)
    except ValueError:
        return False
    return True


def _read_quickly(original: str, text: str, start: int) -> Parsed:
    opener = text[start]
    may_be_json = text[start + 1 : start + 2] in JSON_OPENINGS.get(opener, ())
    # A try copies the rest of the text, so a long text gets one, at its first bracket.
    if may_be_json and (len(text) < SHORT_TEXT or text.rfind(opener, 0, start) < 0):
        end = text.rfind(CLOSERS[opener], start) + 1
        # More members after the last closer show a cut, and a failed try is slow.
        while end and not text.startswith((', "', ',"', ",\n", ", {"), end):
            written = original[start:end].encode()
            try:
                value = orjson.loads(written)
                if _is_faithful(written, orjson.dumps(value, option=orjson.OPT_INDENT_2)):
                    return value, end, {}
                break
            except orjson.JSONDecodeError as error:
                # More follows a whole value, such as a second one or a stray bracket.
                has_more = error.msg.endswith("after document") and start + error.pos < end
                end = text.rfind(CLOSERS[opener], start, start + error.pos) + 1 if has_more else 0
            except orjson.JSONEncodeError:
                break
    return read_value(original, text, start, in_n8n=False)


def _is_faithful(written: bytes, rewritten: bytes) -> bool:
    """Whether orjson dropped no repeated key, rounded no long integer and kept to our depth."""
    return (
        written.count(COLON) == rewritten.count(COLON)
        and (BACKSLASH not in written or written.find(b"\\u003") < 0)
        and written.translate(DIGITS_AS_ZEROS).find(b"0" * 19) < 0
        and rewritten.find(DEEPEST_INDENT) < 0
    )


quick_normalizer = partial(normalizer, read=_read_quickly, find=_find_quickly)
# The extractor weighs more of the prose than its cues.
quick_extractor = partial(
    extractor, read=_read_quickly, find=lambda reply, reading: _find_quickly(reply, reading, False)
)
