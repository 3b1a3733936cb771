"""Splits a text into the JSON values in it and the prose around them, leaving out reasoning."""

from typing import Any

from hardwall.core.asides import (
    aside_at,
    broken_draft_end,
    code_end,
    leading_reasoning_end,
)
from hardwall.core.escapes import unescape
from hardwall.core.parser import ValueReader
from hardwall.core.quotes import ODD_SPACES, QUOTES, SPACES, fold_quotes, next_quote
from hardwall.core.tables import MAX_ENCODINGS

# A value, the repairs that it needed, and its text.
Found = tuple[Any, dict[str, bool], str]
# The values, and the prose before each of them and after the last.
Scan = tuple[list[Found], list[str]]
OBJECT_STARTS = QUOTES + SPACES + ODD_SPACES + "{}/\\_$"


def joined(found: list[Found], prose: list[str]) -> str:
    """The text that these were split from, without its reasoning."""
    return "".join([prose[n] + each[2] for n, each in enumerate(found)]) + prose[-1]


def may_open_value(text: str, position: int) -> bool:
    following = text[position + 1 : position + 2]
    line = text[max(position - 40, 0) : position].rpartition("\n")[2] if position else ""
    if following in QUOTES and following in line and text[position + 2 : position + 3] in " .,":
        return False  # The bracket ends a quotation.
    if text[position] == "{":
        return following in OBJECT_STARTS or following.isalnum()
    is_check_box = text.startswith("[ ]", position) and line.endswith(("- ", "* "))
    may_be_list = following in QUOTES + SPACES + "{[]/\\-0123456789tfnTFN" and not is_check_box
    return text[position] == "[" and may_be_list


def brackets_end(text: str, start: int) -> int:
    """Where the bracket at `start` is closed, or else where its paragraph or code block ends."""
    depth = 0
    for position in range(start, len(text)):
        char = text[position]
        depth += (char in "{[") - (char in "}]")
        if not depth or (char == "\n" and text.startswith(("\n", "\r\n", "```"), position + 1)):
            return position + 1
    return len(text)


def mention_end(text: str, start: int, failed_at: int, clues: tuple[str, ...]) -> int:
    """Where brackets that did not parse end, or -1 if the `clues` show a broken answer in them."""
    head = text[start + 1 : failed_at].strip().lstrip("{ ")
    opens_text = start < 20 and not text[:start].lower().strip(SPACES + '\ufeff`~json"')
    if failed_at < len(text):
        if not head or (text[start] == "{" and head[0] not in QUOTES and ":" not in head):
            return max(failed_at, start + 1)
        if text[start] == "[" and clues[0] and not head.strip("0123456789.,- "):
            return failed_at
    elif opens_text:
        return -1
    end = brackets_end(text, start)
    mention = text[start:end].lower()
    ends_text = end + 20 > len(text) and not text[end:].strip(SPACES + "`~.")
    # What stands at either end of a text is more likely to be its answer than a sample.
    needed = 1 if opens_text or ends_text else min(2, len(clues))
    is_attempt = sum(clue in mention for clue in clues) >= needed
    return -1 if is_attempt or (opens_text and ends_text) else end


def escaped_end(text: str, position: int) -> int:
    """Where an answer ends that still has the backslashes of a text it was cut from, or 0."""
    head = text[position : position + 80].replace("\\n", "").replace("\\r", "").replace("\\t", "")
    head = head.lstrip(SPACES + "{[")
    is_escaped = head.startswith("\\") and head.lstrip("\\").startswith('"')
    return next_quote(text, '"', position) if is_escaped else 0


def scan_text(
    original: str,
    text: str,
    clues: tuple[str, ...],
    read: ValueReader,
    repairs: dict[str, bool],
    encodings: int,
) -> Scan:
    """`text` is `original` with its quotes folded. Reasoning that is met is noted in `repairs`."""
    if encodings > MAX_ENCODINGS:
        raise ValueError("too_deep")
    # One search in this copy finds the next place where a value, a tag or code can start.
    stops = text.replace("[", "{").replace("<", "{").replace("◁", "{").replace("```", "{``")
    found: list[Found] = []
    prose: list[list[str]] = [[]]
    end = prose_start = leading_reasoning_end(text, repairs)
    # How far parsing may run past mentions in all, so that many of them cannot take for ever.
    patience = 10 * len(text)
    while (position := stops.find("{", end)) >= 0:
        end, is_all_reasoning = (0, False) if text[position] == "{" else aside_at(text, position)
        if end < 0:
            raise ValueError("truncated" if found else "reasoning_only")
        if end:
            prose[-1].append(original[prose_start:position])
            if is_all_reasoning:
                found, prose = [], [[]]
            prose_start, repairs["reasoning"] = end, True
        elif not may_open_value(text, position):
            end = code_end(text, position)
        else:
            try:
                value, end, needed = read(original, text, position)
                values, between = [(value, needed, original[position:end])], ["", ""]
            except ValueError as failure:
                reason, failed_at = failure.args
                values, end = [], escaped_end(text, position)
                if end and any(map(text[position:end].lower().count, clues)):
                    inner = unescape(original[position:end], end, {})
                    folded = fold_quotes(inner)
                    values, between = scan_text(inner, folded, clues, read, repairs, encodings + 1)
                    repairs["double_encoded"] = True
                elif not end:
                    end = mention_end(text, position, failed_at, clues)
                    patience -= max(failed_at - end, 0)
                    if end < 0 or patience < 0 or reason == "too_deep":
                        end = broken_draft_end(text, position, failed_at)
                    if end < 0:
                        raise ValueError(reason) from None
            if values:
                found += values
                prose[-1] += [original[prose_start:position], between[0]]
                prose += [[stretch] for stretch in between[1:]]
                prose_start = end
    prose[-1].append(original[prose_start:])
    return found, [*map("".join, prose)]
