"""Finds a cut by the token limit in a reply's words, where the model's ending cannot be seen."""

from typing import Any

from hardwall.core.ledger.replies import ReplyReader
from hardwall.core.normalizer import refused_contract
from hardwall.core.tables import MAX_RAW_CHARACTERS

RESERVATIONS = ("however", "but", "although", "except", "pero", "aunque", "sin embargo", "salvo")
OPEN_ENDINGS = (
    *("the", "a", "an", "and", "or", "but", "of", "because", "was", "were", "has", "could", "your"),
    *(
        "el",
        "la",
        "los",
        "las",
        "un",
        "una",
        "y",
        "pero",
        "de",
        "del",
        "que",
        "porque",
        "fue",
        "su",
    ),
)


def breaks_off(text: str) -> bool:
    """Whether it stops inside a reservation, or on a word that ends no sentence.

    A missing full stop alone is a matter of style, as in a slogan, a list or a signature.
    """
    sentence = text.rstrip().rpartition("\n")[2].rpartition("}")[2].rpartition(". ")[2].strip()
    if not sentence[-1:].isalnum() and not sentence.endswith(","):
        return False
    openings = tuple(f"{word} " for word in RESERVATIONS)
    has_reservation = any(
        f"{part.strip()} ".startswith(openings) for part in sentence.lower().split(",")
    )
    return has_reservation or sentence.split()[-1] in OPEN_ENDINGS


def refusing_cuts(read: ReplyReader, language: str) -> ReplyReader:
    """A reader for which no `resolved` stands before words that may have gone on to disown it."""

    def read_unless_cut(reply: Any) -> dict[str, Any] | None:
        contract = read(reply)
        text = reply.get("output", reply.get("text")) if isinstance(reply, dict) else reply
        has_prose = contract and contract["status"] == "resolved" and "text" in contract["hardwall"]
        if not (has_prose and isinstance(text, str) and breaks_off(text)):
            return contract
        report = {"ok": False, "reason": "truncated", "violations": []}
        return refused_contract(report | {"raw": text[:MAX_RAW_CHARACTERS], "text": text}, language)

    return read_unless_cut
