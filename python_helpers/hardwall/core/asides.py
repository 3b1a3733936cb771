"""Finds the parts of a text that are not its answer: reasoning, and transcripts of tool calls."""

from hardwall.core.tables import AMBIGUOUS_CLOSERS, REASONING_OPENINGS, REASONING_TAGS

CLOSING_TAGS = tuple(tag for tag in REASONING_TAGS.values() if tag not in AMBIGUOUS_CLOSERS)
# n8n's memory stores a turn as "[Used tools: ...] answer", and models copy that.
TRANSCRIPT_TAG = "[used tools:"
ALL_TAGS = (*REASONING_TAGS, *CLOSING_TAGS, TRANSCRIPT_TAG)


def lower_in_place(text: str) -> str:
    """İ is the one character that would get longer, and so move what follows it."""
    return text.replace("İ", "I").lower()


def tag_at(text: str, position: int) -> tuple[str, str]:
    """The known tag that starts here, if any, and its namespace, as in <mm:think>."""
    head = text[position : position + 40].lower()
    space = ""
    if head[0] == "<" and ":" in head:
        name = head.partition(":")[0].lstrip("</")
        space = name + ":" if name.isalnum() else ""
        head = head.replace(space, "", 1)
    return next(filter(head.startswith, ALL_TAGS)) if head.startswith(ALL_TAGS) else "", space


def tag_end(text: str, position: int) -> int:
    """The end of a tag of which the start, up to `position`, has been read."""
    rest, bracket, _ = text[position : position + 20].partition(">")
    is_rest = bracket and not lower_in_place(rest).strip("abcdefghijklmnopqrstuvwxyz_| ")
    return position + len(rest) + 1 if is_rest else position


def reasoning_end(text: str, start: int, tag: str, space: str) -> int:
    """Where the reasoning that this tag opens ends, or -1. It looks no further than it must."""
    closer = REASONING_TAGS[tag].replace("/", "/" + space)
    width = 256
    while True:
        offset = lower_in_place(text[start : start + width]).find(closer, len(tag))
        if offset >= 0:
            return tag_end(text, start + offset + len(closer))
        if start + width >= len(text):
            return -1
        width *= 4


def leading_reasoning_end(text: str) -> int:
    """Where reasoning with no tags ends, or 0 if the text does not open with any."""
    for opening, closer in REASONING_OPENINGS.items():
        if text.startswith(opening) and closer in text:
            return text.find(closer) + len(closer)
    return 0


def transcript_end(text: str, start: int) -> int:
    depth = 0
    for position in range(start, len(text)):
        if text[position] in "[]":
            depth += 1 if text[position] == "[" else -1
            if not depth:
                return position + 1
    raise ValueError("tool_call")


def broken_draft_end(text: str, start: int, failed_at: int) -> int:
    """The closing tag which shows that broken JSON was a draft inside reasoning; otherwise -1."""
    end = max(map(lower_in_place(text).rfind, CLOSING_TAGS))
    # Within a line of the broken JSON, the tag may be part of a text that the JSON quotes.
    return end if end >= failed_at or (end > start and text[end - 1] == "\n") else -1
