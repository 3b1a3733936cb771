"""Finds which of many fixed words a text holds.

A pattern that opens with one rare sign skips through a text, where one of alternatives tries each
of them at every letter. So the words are grouped by such a sign, and a group takes one pass.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

_RARE_FIRST = "_k:-<[>jwbzxgach"


class WordSearch:
    def __init__(self, words: Iterable[str]) -> None:
        groups: dict[str, list[str]] = defaultdict(list)
        for word in words:
            groups[next((sign for sign in _RARE_FIRST if sign in word), word[0])].append(word)
        self._groups = [(_pattern(sign, own).search, own) for sign, own in groups.items()]

    def found_in(self, text: str) -> set[str]:
        found: set[str] = set()
        for search, words in self._groups:
            if search(text):
                found.update(filter(text.__contains__, words))
        return found


def _pattern(sign: str, words: list[str]) -> re.Pattern[str]:
    """The sign, what follows it in a word, and a look back over that whole word."""
    rests = (f"{re.escape(word.partition(sign)[2])}(?<={re.escape(word)})" for word in words)
    return re.compile(f"{re.escape(sign)}(?:{'|'.join(rests)})")
