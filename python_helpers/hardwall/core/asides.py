"""Finds the parts of a text that cannot hold its answer: reasoning, and blocks of code."""

from hardwall.core.prose import refuse_foreign_prose
from hardwall.core.tables import AMBIGUOUS_CLOSERS, REASONING_OPENINGS, REASONING_TAGS

CLOSING_TAGS = tuple(tag for tag in REASONING_TAGS.values() if tag not in AMBIGUOUS_CLOSERS)
ALL_TAGS = (*REASONING_TAGS, *CLOSING_TAGS)


def lower_in_place(text: str) -> str:
    """İ is the one character that would get longer, and so move what follows it."""
    return text.replace("İ", "I").lower()


def tag_end(text: str, position: int) -> int:
    """The end of a tag of which the start, up to `position`, has been read."""
    rest, bracket, _ = lower_in_place(text[position : position + 20]).partition(">")
    is_rest = bracket and not rest.strip("abcdefghijklmnopqrstuvwxyz_| ")
    return position + len(rest) + 1 if is_rest else position


def aside_at(text: str, position: int) -> tuple[int, bool]:
    """Where reasoning here ends (0: there is none, -1: never), and whether its start is unseen."""
    head = lower_in_place(text[position : position + 40])
    name = head.partition(":")[0].lstrip("</") if head[0] == "<" and ":" in head else ""
    namespace = name + ":" if name.isalnum() else ""
    head = head.replace(namespace, "", 1)
    before = text[max(position - 2, 0) : position]
    if not head.startswith(ALL_TAGS) or before.endswith("`"):
        return 0, False
    tag = next(filter(head.startswith, ALL_TAGS))
    after = tag_end(text, position + len(tag + namespace))
    if before[:1].isalnum() and before[1:] == " " and text[after : after + 1] in (" ", ".", ","):
        return 0, False  # The tag is a word of a sentence.
    if tag not in REASONING_TAGS:
        return after, True  # Some chat templates open the reasoning themselves.
    closer = REASONING_TAGS[tag].replace("/", "/" + namespace)
    for width in (256, 4096, 65536, 2**20, len(text)):  # Most reasoning is short.
        length = lower_in_place(text[position : position + width]).find(closer, len(tag))
        if length >= 0:
            return tag_end(text, position + length + len(closer)), False
    return -1, False


def leading_reasoning_end(text: str, repairs: dict[str, bool]) -> int:
    """Where reasoning with no tags ends, or 0 if the text does not open with any."""
    for opening, closer in REASONING_OPENINGS.items():
        if closer in text and text.startswith(opening):
            refuse_foreign_prose(text.partition(closer)[0] + closer)
            repairs["reasoning"] = True
            return text.find(closer) + len(closer)
    return 0


def code_end(text: str, position: int) -> int:
    """The end of the block of a programming language that opens here, or else the next position."""
    language, _, code = text[position + 3 : position + 60].lower().partition("\n")
    is_code = text[position] == "`" and language.strip().isalpha()
    is_data = language.startswith(("json", "text", "plain", "mark")) or code.lstrip()[:1] in "{["
    end = text.find("```", position + 3) if is_code and not is_data else -1
    return position + 1 if end < 0 else end + 3


def broken_draft_end(text: str, start: int, failed_at: int) -> int:
    """The closing tag which shows that broken JSON was a draft inside reasoning; otherwise -1."""
    lower = lower_in_place(text)
    end = max([lower.rfind(tag) for tag in CLOSING_TAGS if tag[0] in lower] or [-1])
    # Within a line of the broken JSON, the tag may be part of a text that the JSON quotes.
    return end if end >= failed_at or (end > start and text[end - 1] == "\n") else -1
