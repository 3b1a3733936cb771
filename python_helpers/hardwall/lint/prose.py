"""Reads prompts and descriptions, in English and Spanish only."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

# Frequent words, each of which belongs to only one of these languages or groups.
_MARKERS = {
    "en": "the and you your for with is are this that of to it not use when from about agent's "
    "handles handle answers answer finds writes creates gets call an",
    "es": "el los las y eres tus una con del cuando usa usalo uses lo al es su sus debes puedes "
    "resuelve maneja responde devuelve hay muy pero",
    "other": "der die das und ist nicht fur mit sie bist ein eine zu den "
    "les et est vous pour une des dans du au sur pas "
    "voce nao uma com os ao um em seu sua dos pelo "
    "il di che per sei della non gli het een van je bent voor niet "
    "yang dan untuk anda jest sie nie bir ve icin och att",
}
_LANGUAGE_OF = {word: code for code, words in _MARKERS.items() for word in words.split()}
_EXPRESSION = re.compile(r"\{\{(?:(?!\{\{|\}\}).)*+\}\}", re.DOTALL)
_CLOCK = re.compile(r"\{\{\s*(?=\$now\b|\$today\b|new Date\(|DateTime\.)")
_WORD = re.compile(r"[^\W_]+")
_SAMPLE = 1500


@lru_cache(maxsize=256)
def folded(text: str) -> str:
    """Lower case, with no accents and no expressions, and with single spaces."""
    text = _EXPRESSION.sub(" ", text.removeprefix("=")).replace("’", "'").lower()
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return " ".join(text.split())


def words(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def language(text: str) -> str | None:
    """The code `en` or `es`, or `other`. None if there is too little to tell by."""
    found = words(text[:_SAMPLE])
    if sum(len(word) for word in found if not word.isascii()) * 5 > sum(map(len, found)):
        return "other"
    votes = Counter(_LANGUAGE_OF[word] for word in found if word in _LANGUAGE_OF)
    if votes:
        return votes.most_common(1)[0][0]
    return "other" if len(found) > 12 else None


def is_readable(text: str) -> bool:
    return language(text) in ("en", "es")


def is_composed(text: str) -> bool:
    """Whether an expression supplies most of the text, which is then unknown until run time."""
    return text.startswith("=") and "{{" in _CLOCK.sub("", text) and len(folded(text)) < 200


def says(text: str, pattern: str) -> bool:
    """Whether `pattern`, written for `folded` text, occurs at the start of a word."""
    return re.search(rf"\b(?:{pattern})", folded(text)) is not None


def omits(prompt: str, pattern: str) -> bool:
    """Whether it is certain that the prompt lacks `pattern`."""
    if is_composed(prompt):
        return False
    return not prompt.strip() or (is_readable(prompt) and not says(prompt, pattern))
