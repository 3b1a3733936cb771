"""Judges whether a value stands as the answer, or is only shown, quoted or taken back."""

from typing import Any

from hardwall.core.cues import doubt_in, holds, sentences
from hardwall.core.quotes import QUOTES, SPACES, fold_quotes
from hardwall.core.tables import (
    ARTICLE_LENGTH,
    ARTICLE_POINTERS,
    ENCLOSURES,
    LINKING_WORDS,
    REASONING_OPENINGS,
    SLOT_WORDS,
)


def is_article(prose: str, written: str) -> bool:
    """Whether the prose is the work itself. `written` is how the values beside it begin."""
    has_title = prose.lstrip().startswith(("# ", "<h1", "<!DOCTYPE"))
    return has_title or len(prose) >= ARTICLE_LENGTH or holds(written, *ARTICLE_POINTERS)


def is_set_apart(before: str, after: str) -> bool:
    """Whether the value is quoted, struck out, commented out, or part of code or of a sentence."""
    line = fold_quotes(before[before.rfind("\n") + 1 :]).strip(" \t`")
    for opener, closer in ENCLOSURES.items():
        if closer in after and before.rfind(opener) > before.rfind(closer):
            return True
    if line.startswith(("//", "~~")) or line.endswith(("=", "~~")) or line in ("#", "return"):
        return True
    goes_on = any(map(str.isalpha, after))
    is_block_quote = line.startswith(">") or ("\n" + before).endswith(("\n> \n", '"""\n'))
    is_reasoning = before.startswith(tuple(REASONING_OPENINGS)) and (goes_on or before[0].islower())
    if is_reasoning or (goes_on and is_block_quote):
        return True
    rest = after.partition("\n")[0].lstrip(" `*,")
    is_quoted = line[-1:] in QUOTES or (line.count('"') % 2 == 1 and '"' in rest)
    is_inside = is_quoted or rest[:1].islower() or (goes_on and runs_into_value(before))
    return is_inside and any(map(str.isalpha, line))


def runs_into_value(before: str) -> bool:
    """Whether a sentence reaches the value with no colon, and no word that presents it."""
    line = before[before.rfind("\n") + 1 :].rstrip(" `")
    return line[-1:].isalnum() and line.rpartition(" ")[2].lower() not in LINKING_WORDS


def doubt_about(written: str, before: str, after: str, in_article: bool, is_claim: bool) -> str:
    """The reason code if the prose on either side of a value casts doubt on it."""
    is_citation = written[1:2].isdecimal() and before.rstrip(" ").endswith((".", ",", ")"))
    is_mention = written[:1] == "[" and (is_citation or runs_into_value(before))
    is_sample = min(len(before), len(after)) > ARTICLE_LENGTH // 2
    line = before.rstrip(SPACES + "*_`;").rpartition("\n")[2]
    follows_call = line[-3:] == '"/>' or (line[-1:] == ")" and line.split("(")[0][-1:].isalnum())
    if is_mention or (is_sample if in_article else follows_call) or is_set_apart(before, after):
        return "not_the_answer"
    # An article's last line is its own, unless it is a label for what follows.
    earlier = sentences(before[-ARTICLE_LENGTH:])[-1 if in_article else 0 :]
    earlier = [] if in_article and line[-1:] != ":" else earlier
    is_remark = not in_article or len(after) <= ARTICLE_LENGTH // 2
    later = sentences(after[:ARTICLE_LENGTH]) if is_remark else []
    leads_in = line[-1:] not in ".!?}]" or holds(line, "following.", " below", "e.g.")
    return doubt_in(earlier, leads_in and bool(earlier), later, written[:ARTICLE_LENGTH], is_claim)


def holds_slot(text: str, key: str = "") -> bool:
    """Whether the text has brackets that were meant to be filled in, such as [ORDER_ID]."""
    for opener, closer in ("[", "]"), ("<", ">"), ("{", "}"):
        for piece in text.split(opener)[1:] if closer in text else ():
            name, closed, rest = piece.partition(closer)
            words = name.lower().replace("_", " ").split()
            is_label = closed and rest[:1] != "(" and "".join(words).isalpha() and len(words) < 6
            if is_label and (name.lower() == key or {words[0], words[-1]} & {*SLOT_WORDS}):
                return True
    return False


def holds_placeholder(fields: dict[str, Any]) -> bool:
    """Whether a field's whole value is still what a template shows in its place."""
    are_blank = []
    for key, text in fields.items():
        if isinstance(text, str):
            is_bracketed = text and text[0] in "<[{" and text[0] + text[-1] in ("<>", "[]", "{}")
            if text[-5:] == "_here" or (is_bracketed and holds_slot(text, key)):
                return True
            # "string" is a real value in a field that names a type.
            are_blank.append(text in ("string", "...") and "type" not in key.lower())
    return bool(are_blank) and all(are_blank)
