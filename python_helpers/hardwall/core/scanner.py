"""Splits a text into the JSON values in it and the prose around them, leaving out reasoning."""

from typing import Any

from hardwall.core.escapes import unescape
from hardwall.core.parser import ValueReader
from hardwall.core.quotes import QUOTES, SPACES, fold_quotes, next_quote
from hardwall.core.tables import MAX_ENCODINGS, REASONING_TAGS

Found = list[tuple[Any, dict[str, bool]]]

OPENING_TAGS = tuple(REASONING_TAGS)
CLOSING_TAGS = tuple(tag for tag in REASONING_TAGS.values() if tag != "```")
ALL_TAGS = OPENING_TAGS + CLOSING_TAGS


def may_open_value(text: str, position: int) -> bool:
    following = text[position + 1 : position + 2]
    if text[position] == "{":
        return following in QUOTES + SPACES + "}/\\_$\xa0" or following.isalnum()
    return text[position] == "[" and following in QUOTES + SPACES + "{[]/\\-0123456789tfnTFN"


def aside_end(text: str, start: int, failed_at: int, clues: tuple[str, ...]) -> int:
    """Where brackets that did not parse end, if they are part of the prose; otherwise -1.

    Brackets that may be a broken answer are never passed over: what lies in or beside them would
    be taken for the answer. `clues` are the words that give an answer away.
    """
    head = text[start + 1 : failed_at].strip()
    if not head or (text[start] == "{" and head[0] not in QUOTES and ":" not in head):
        return max(failed_at, start + 1)
    end = text.find("}" if text[start] == "{" else "]", failed_at) + 1
    aside = text[start:end].lower()
    if not end or "{" in aside[1:] or any(clue in aside for clue in clues):
        return -1
    return end


def opens_escaped_json(text: str, position: int) -> bool:
    """Whether JSON starts here that still has the backslashes of a text it was cut from."""
    head = text[position : position + 80].replace("\\n", "").replace("\\r", "").replace("\\t", "")
    head = head.lstrip(SPACES + "{[")
    return head.startswith("\\") and head.lstrip("\\").startswith('"')


def lower_in_place(text: str) -> str:
    """İ is the one character that would get longer, and so move what follows it."""
    return text.replace("İ", "I").lower()


def find_tag(text: str, tag: str, start: int) -> int:
    """Where the tag next stands, in any case. Windows spare it the rest of a long text."""
    width = 256
    while True:
        offset = lower_in_place(text[start : start + width]).find(tag)
        if offset >= 0 or start + width >= len(text):
            return start + offset if offset >= 0 else -1
        width *= 4


def broken_draft_end(text: str, start: int, failed_at: int) -> int:
    """The closing tag which shows that broken JSON was a draft inside reasoning; otherwise -1."""
    lower = lower_in_place(text)
    end = max(map(lower.rfind, CLOSING_TAGS))
    # Within a line of the broken JSON, the tag may be part of a text that the JSON quotes.
    return end if end >= failed_at or (end > start and lower[end - 1] == "\n") else -1


def scan_text(
    original: str, clues: tuple[str, ...], read: ValueReader, encodings: int
) -> tuple[Found, list[str], bool]:
    """The values with their repairs, the stretches of prose, and whether there was reasoning."""
    if encodings > MAX_ENCODINGS:
        raise ValueError("too_deep")
    text = fold_quotes(original)
    # One search in this copy finds the next place where a value or a tag can start.
    stops = text.replace("[", "{").replace("<", "{").replace("◁", "{").replace("```t", "{``t")
    found: Found = []
    prose: list[str] = []
    reasoned = False
    prose_start = 0
    position = stops.find("{")
    while position >= 0:
        end = position + 1
        head = "" if text[position] == "{" else text[position : position + 24].lower()
        if head and head.startswith(ALL_TAGS):
            reasoned = True
            tag = next(filter(head.startswith, ALL_TAGS))
            end = position + len(tag)
            if tag in REASONING_TAGS:
                prose.append(original[prose_start:position])
                end = find_tag(text, REASONING_TAGS[tag], end)
                if end < 0:
                    raise ValueError("truncated" if found else "reasoning_only")
                end += len(REASONING_TAGS[tag])
            else:
                # Some chat templates open the reasoning themselves, so only its end shows.
                found, prose = [], []
            prose_start = end
        elif may_open_value(text, position):
            try:
                value, end, repairs = read(original, text, position)
                values = [(value, repairs)]
            except ValueError as failure:
                reason, failed_at = failure.args
                values = []
                if opens_escaped_json(text, position):
                    end = next_quote(text, '"', position)
                    decoded = unescape(original[position:end], end, {})
                    inner, inner_prose, _ = scan_text(decoded, clues, read, encodings + 1)
                    values = [(value, {"double_encoded": True} | more) for value, more in inner]
                    prose.extend(inner_prose)
                else:
                    end = aside_end(text, position, failed_at, clues)
                    if end < 0 or reason != "malformed":
                        end = broken_draft_end(text, position, failed_at)
                    if end < 0:
                        raise ValueError(reason) from None
            if values:
                found += values
                prose.append(original[prose_start:position])
                prose_start = end
        position = stops.find("{", end)
    prose.append(original[prose_start:])
    return found, prose, reasoned
