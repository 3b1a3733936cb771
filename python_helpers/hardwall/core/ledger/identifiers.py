"""Finds what a task identifies, such as an order or an address, which keeps two cases apart."""

from collections.abc import Iterator

from hardwall.core.tables import COUNTING_WORDS

# Only identifiers of one kind can differ: "parcel 1" differs from "parcel 2", not from "ML-7".
Identifier = tuple[str, str]

MAX_IDENTIFIERS = 50
WORD_DIGITS = "0123456789"
WORD_LETTERS = "abcdefghijklmnopqrstuvwxyzàáâãäåæçèéêëìíîïðñòóôõö÷øùúûüýþÿ"
WORD_JOINERS = "_@./:-"


def words_after_labels(text: str) -> Iterator[tuple[str, str]]:
    """Each word, with the word just before it if only a space stands between the two."""
    edges, start, before, before_end = WORD_DIGITS + WORD_LETTERS, -1, "", 0
    for position, char in enumerate(text + " "):
        if start < 0:
            start = position if char in edges else -1
        elif char not in edges and char not in WORD_JOINERS:
            end = start + len(text[start:position].rstrip(WORD_JOINERS))
            if start and text[start - 1] in "#$€£":
                start -= 1
            yield text[start:end], before if text[before_end:start] == " " else ""
            start, before, before_end = -1, text[start:end], end


def is_digits(text: str) -> bool:
    return text != "" and not text.strip(WORD_DIGITS)


def is_quantity(word: str) -> bool:
    """Money, a decimal, a time of day or an ordinal."""
    whole, mark, part = word.replace(":", ".").partition(".")
    if mark and is_digits(whole) and is_digits(part):
        return True
    return word[0] in "$€£" or (is_digits(word[:-2]) and word[-2:] in ("st", "nd", "rd", "th"))


def identifier_in(word: str, label: str) -> Identifier | None:
    if word.isalpha() or is_quantity(word):
        return None
    parts = word[:10].split("-")
    if [len(part) for part in parts] == [4, 2, 2] and is_digits("".join(parts)):
        return "date", word
    if len(word) <= 2 and is_digits(word):
        is_label = label != "" and not label.strip(WORD_LETTERS) and label not in COUNTING_WORDS
        return (label, word) if is_label else None
    if "://" in word or any(char in word for char in WORD_DIGITS + "@"):
        return "", word.removeprefix("#")
    return None


def identifiers_in(task: str) -> set[Identifier]:
    found = set()
    for word, label in words_after_labels(task.lower()):
        if identifier := identifier_in(word, label):
            found.add(identifier)
        if len(found) == MAX_IDENTIFIERS:
            break
    return found


def identifiers_differ(one: set[Identifier], other: set[Identifier]) -> bool:
    """Whether each side names one that the other lacks. A task that only adds one goes on."""
    return bool({kind for kind, _ in one - other} & {kind for kind, _ in other - one})
