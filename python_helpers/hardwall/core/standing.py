"""Judges whether a value stands as the answer, or is only shown, quoted or taken back."""

from typing import Any

from hardwall.core.quotes import QUOTES, SPACES, fold_quotes
from hardwall.core.tables import (
    ARTICLE_LENGTH,
    ARTICLE_POINTERS,
    CUES,
    ENCLOSURES,
    LINKING_WORDS,
    REASONING_OPENINGS,
    SLOT_WORDS,
)

DOUBTING = ("introducing", "pretending", "retracting", "failing")
PADDED_CUES = {kind: [f" {cue} " for cue in cues] for kind, cues in CUES.items()}
# Most prose lacks the longest word of each cue that casts doubt, which is quick to see.
CUE_WORDS = {max(cue.split(), key=len) for kind in DOUBTING for cue in CUES[kind]}


def sentences(prose: str) -> list[str]:
    """Each sentence as its lower-case words between ^ and $, which is how cues are written."""
    text = prose.lower().replace("’", "'")
    for ending in (". ", "!", "?", ";"):
        text = text.replace(ending, "\n")
    text = "".join([char if char.isalnum() or char in "'.\n" else " " for char in text])
    lines = [" ".join(line.strip(". ").split()) for line in text.split("\n")]
    return [f" ^ {line} $ " for line in lines if line]


def cues_in(words: str, kind: str) -> list[str]:
    return [cue for cue in PADDED_CUES[kind] if cue in words]


def without_courtesy(sentence: str) -> str:
    for cue in cues_in(sentence, "courtesy"):
        sentence = sentence.partition(cue)[0].removesuffix("^")
    return sentence + " "


def is_article(prose: str, written: str) -> bool:
    """Whether the prose is the work itself. `written` is how the values beside it begin."""
    if len(prose) >= ARTICLE_LENGTH or prose.lstrip().startswith(("# ", "<h1", "<!DOCTYPE")):
        return True
    return any(map(written.count, ARTICLE_POINTERS))


def is_set_apart(before: str, after: str) -> bool:
    """Whether the value is quoted, struck out, commented out, or part of code or of a sentence."""
    line = fold_quotes(before[before.rfind("\n") + 1 :]).strip(" \t`")
    for opener, closer in ENCLOSURES.items():
        if closer in after and before.rfind(opener) > before.rfind(closer):
            return True
    if line.startswith(("//", "~~")) or line.endswith(("=", "~~")) or line in ("#", "return"):
        return True
    goes_on = any(map(str.isalpha, after))
    is_block_quote = line.startswith(">") or ("\n" + before).endswith("\n> \n")
    if goes_on and (is_block_quote or before.startswith(tuple(REASONING_OPENINGS))):
        return True
    if not any(map(str.isalpha, line)):
        return False
    rest = after.partition("\n")[0].lstrip(" `*,")
    is_quoted = line[-1] in QUOTES or (line.count('"') % 2 == 1 and '"' in rest)
    return is_quoted or rest[:1].islower() or (goes_on and runs_into_value(before))


def runs_into_value(before: str) -> bool:
    """Whether a sentence reaches the value with no colon, and no word that presents it."""
    line = before[before.rfind("\n") + 1 :].rstrip(" `")
    return line[-1:].isalnum() and line.rpartition(" ")[2].lower() not in LINKING_WORDS


def admits_failure(nearby: list[str], written: str) -> bool:
    """Whether the last word on the work is a failure of which the value itself says nothing."""
    words = "".join(map(without_courtesy, nearby))
    failures = [cue for cue in cues_in(words, "failing") if cue.strip(" $") not in written.lower()]
    last_failure = max(map(words.rfind, failures), default=-1)
    return last_failure > max(map(words.rfind, cues_in(words, "recovering")), default=-1)


def doubt_about(written: str, before: str, after: str, in_article: bool) -> str:
    """The reason code if the prose on either side of a value casts doubt on it."""
    is_mention = written[:1] == "[" and runs_into_value(before)
    is_sample = min(len(before), len(after)) > ARTICLE_LENGTH // 2
    last_line = before.rstrip(SPACES + "`").rpartition("\n")[2]
    follows_call = last_line[-1:] == ")" and last_line.split("(")[0].replace(".", "").isidentifier()
    if is_mention or (is_sample if in_article else follows_call) or is_set_apart(before, after):
        return "not_the_answer"
    # An article's last line is its own, unless it is a label for what follows.
    ending = before.rstrip(SPACES + "*_`")[-1:]
    leads_in = ending == ":" if in_article else ending not in ".!?}]"
    earlier = sentences(before[-ARTICLE_LENGTH:])
    lead = earlier[-1:] if leads_in else []
    is_remark = not in_article or len(after) <= ARTICLE_LENGTH // 2
    later = sentences(after[:ARTICLE_LENGTH]) if is_remark else []
    nearby = (lead if in_article else earlier) + later
    if CUE_WORDS.isdisjoint("".join(nearby).split()):
        return ""
    sides = {"introducing": lead, "retracting": later}
    is_cued = any(cues_in("".join(map(without_courtesy, sides[kind])), kind) for kind in sides)
    if is_cued or cues_in("".join(nearby), "pretending"):
        return "not_the_answer"
    return "contradicted" if admits_failure(nearby, written) else ""


def holds_slot(text: str, key: str = "") -> bool:
    """Whether the text has brackets that were meant to be filled in, such as [ORDER_ID]."""
    for opener, closer in ("[]", "<>", "{}"):
        for piece in text.split(opener)[1:] if closer in text else ():
            name, closed, rest = piece.partition(closer)
            words = name.lower().replace("_", " ").split()
            is_label = closed and rest[:1] != "(" and "".join(words).isalpha() and len(words) < 6
            if is_label and (name.lower() == key or {words[0], words[-1]} & {*SLOT_WORDS}):
                return True
    return False


def holds_placeholder(fields: dict[str, Any]) -> bool:
    """Whether a field's whole value is still what a template shows in its place."""
    blanks = 0
    texts = [(key, text) for key, text in fields.items() if isinstance(text, str)]
    for key, text in texts:
        if text[:1] + text[-1:] in ("<>", "[]") and holds_slot(text, key):
            return True
        # "string" is a real value in a field that names a type.
        blanks += text in ("string", "...") and "type" not in key.lower()
    return 0 < blanks == len(texts)
