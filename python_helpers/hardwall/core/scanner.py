"""Splits a text into the JSON values in it and the prose around them, leaving out asides."""

from typing import Any

from hardwall.core.asides import (
    TRANSCRIPT_TAG,
    broken_draft_end,
    leading_reasoning_end,
    reasoning_end,
    tag_at,
    tag_end,
    transcript_end,
)
from hardwall.core.escapes import unescape
from hardwall.core.parser import ValueReader
from hardwall.core.quotes import QUOTES, SPACES, fold_quotes, next_quote
from hardwall.core.tables import MAX_ENCODINGS, REASONING_TAGS

Found = list[tuple[Any, dict[str, bool]]]


def may_open_value(text: str, position: int) -> bool:
    following = text[position + 1 : position + 2]
    if text[position] == "{":
        return following in QUOTES + SPACES + "}/\\_$\xa0" or following.isalnum()
    return text[position] == "[" and following in QUOTES + SPACES + "{[]/\\-0123456789tfnTFN"


def mention_end(text: str, start: int, failed_at: int, clues: tuple[str, ...]) -> int:
    """Where brackets that did not parse end, if they are part of the prose; otherwise -1.

    Brackets that may be a broken answer are never passed over: what lies in or beside them would
    be taken for the answer. `clues` are the words that give an answer away.
    """
    head = text[start + 1 : failed_at].strip()
    if not head or (text[start] == "{" and head[0] not in QUOTES and ":" not in head):
        return max(failed_at, start + 1)
    if text[start] == "[" and clues[0] and not head.strip("0123456789.,- "):
        return failed_at
    end = text.find("}" if text[start] == "{" else "]", failed_at) + 1
    mention = text[start:end].lower()
    if not end or "{" in mention[1:] or any(clue in mention for clue in clues):
        return -1
    return end


def opens_escaped_json(text: str, position: int) -> bool:
    """Whether JSON starts here that still has the backslashes of a text it was cut from."""
    head = text[position : position + 80].replace("\\n", "").replace("\\r", "").replace("\\t", "")
    head = head.lstrip(SPACES + "{[")
    return head.startswith("\\") and head.lstrip("\\").startswith('"')


def scan_text(
    original: str, text: str, clues: tuple[str, ...], read: ValueReader, encodings: int
) -> tuple[Found, list[str], str]:
    """The values with their repairs, the stretches of prose, and the last kind of aside met.

    `text` is `original` with its quotes folded.
    """
    if encodings > MAX_ENCODINGS:
        raise ValueError("too_deep")
    # One search in this copy finds the next place where a value or a tag can start.
    stops = text.replace("[", "{").replace("<", "{").replace("◁", "{").replace("```t", "{``t")
    found: Found = []
    prose: list[str] = []
    prose_start = leading_reasoning_end(text)
    aside = "reasoning" if prose_start else ""
    position = stops.find("{", prose_start)
    while position >= 0:
        end = position + 1
        tag, space = ("", "") if text[position] == "{" else tag_at(text, position)
        if tag:
            prose.append(original[prose_start:position])
            aside = "tool_transcript" if tag == TRANSCRIPT_TAG else "reasoning"
            if tag == TRANSCRIPT_TAG:
                end = transcript_end(text, position)
            elif tag in REASONING_TAGS:
                end = reasoning_end(text, position, tag, space)
                if end < 0:
                    raise ValueError("truncated" if found else "reasoning_only")
            else:
                # Some chat templates open the reasoning themselves, so only its end shows.
                found, prose, end = [], [], tag_end(text, position + len(tag + space))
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
                    inner = scan_text(decoded, fold_quotes(decoded), clues, read, encodings + 1)
                    values = [(value, {"double_encoded": True} | more) for value, more in inner[0]]
                    prose += inner[1]
                else:
                    end = mention_end(text, position, failed_at, clues)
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
    return found, prose, aside
