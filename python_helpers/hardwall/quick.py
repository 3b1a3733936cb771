"""Short cuts outside the sandbox, for valid JSON and plain replies. `core` judges the rest."""

import re
from itertools import pairwise
from typing import Any

import orjson

from hardwall.core.cues import sentences
from hardwall.core.parser import Parsed, read_value
from hardwall.core.prose import refuse_foreign_prose
from hardwall.core.quotes import SPACES, fold_quotes
from hardwall.core.reader import ENVELOPE, Reading, find_answers, read_answers
from hardwall.core.scanner import may_open_value
from hardwall.core.tables import CUES, MAX_REPLY_BYTES, MAX_REPLY_DEPTH, REASONING_OPENINGS

CLOSERS = {"{": "}", "[": "]"}
SHORT_TEXT = 2000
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


def find_quickly(reply: Any, reading: Reading) -> list[Any]:
    """As `read_answers`, with no search or weighing for one object among words that are no cue."""
    is_text = isinstance(reply, str) and len(reply) < MAX_REPLY_BYTES // 4
    if not is_text or not (reply.isascii() or _can_encode(reply)):
        return read_answers(reply, reading)
    start, end = reply.find("{"), reply.rfind("}") + 1
    sides = _plain_sides(reply[:start], reply[end:]) if end > start >= 0 else None
    if sides and may_open_value(folded := fold_quotes(reply), start):
        try:
            parsed = read_quickly(reply, folded, start)
        except ValueError:
            pass
        else:
            value, value_end, repairs = parsed
            is_whole = value_end == end and "last_brace" not in repairs
            if is_whole and reading["target"]["kind_of"](value, True) != ENVELOPE:
                reading["repairs"], reading["kept"] = repairs | sides[0], sides[1]
                return [value]
            # The search that follows would parse the same value again.
            known = (reply, folded, start)
            reading["target"] = reading["target"].copy()
            reading["target"]["read"] = lambda *at: parsed if at == known else read_quickly(*at)
    return find_answers(reply, False, reading, 0, 0)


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


def read_quickly(original: str, text: str, start: int) -> Parsed:
    opener = text[start]
    may_be_json = opener in CLOSERS and text[start + 1 : start + 2] not in "'“\\"
    # A try copies the rest of the text, so a long text gets one, at its first bracket.
    if may_be_json and (len(text) < SHORT_TEXT or text.rfind(opener, 0, start) < 0):
        end = text.rfind(CLOSERS[opener], start) + 1
        written = original[start:end].encode()
        try:
            value = orjson.loads(written) if end else None
            if end and _is_faithful(written, orjson.dumps(value, option=orjson.OPT_INDENT_2)):
                return value, end, {}
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            pass
    return read_value(original, text, start, in_n8n=False)


def _is_faithful(written: bytes, rewritten: bytes) -> bool:
    """Whether orjson dropped no repeated key, rounded no long integer and kept to our depth."""
    return (
        written.count(b":") == rewritten.count(b":")
        and b"\\u003" not in written
        and b"0" * 19 not in written.translate(DIGITS_AS_ZEROS)
        and DEEPEST_INDENT not in rewritten
    )
