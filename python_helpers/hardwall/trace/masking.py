"""Hides secrets in a text, in time that grows only with its length."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote

from hardwall.n8n.executions.secrets import KEY_KINDS, SECRET_NAME, SHORTEST_SECRET

HIDDEN = "[hidden]"
_Q = r"""(?:\\{0,15}["'])"""  # JSON inside JSON escapes its quotes.
_NAME = rf"(?:{SECRET_NAME})"
_FORMS = re.compile(
    "|".join(
        (
            rf"(?P<a>headers{_Q}?\s{{0,9}}[:=]\s{{0,9}})\{{[^{{}}]*\}}?",
            rf"""(?P<b>{_NAME}{_Q}\s{{0,9}}:\s{{0,9}}{_Q})[^"\\]+""",
            r"""(?P<c>(?:authorization|cookie)\s{0,9}:\s{0,9})[^"\\\n]+""",
            rf"""(?P<d>(?:{_NAME}\s{{0,9}}[:=]\s{{0,9}}{_Q}?|[?&](?:key|sig)=))[^\s"'\\&]+""",
            r"(?P<e>bearer\s{1,9})[\w.~+/=-]{8,}",
            r"""(?P<f>://)[^\s/:@"]{0,200}:[^\s/@"]{1,200}(?=@)""",
            r"(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|xox[a-z]-|gh[pousr]_|AIza|AKIA|eyJ)[\w.-]{16,}",
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*",
        )
    ),
    re.IGNORECASE,
)
# Each form holds one of these. Plain searches are many times quicker than the pattern.
_CLUES = (
    *("header", "authorization", "cookie", "pass", "contrase", "secret", "token", "sig", "jwt"),
    *("credential", "bearer", "://", "sk-", "k_", "xox", "aiza", "akia", "eyj", "key"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "  at "),
)
# A form starts with its clue, but for these.
_STARTS = {
    "key": (*KEY_KINDS, "?key", "&key", "-----begin"),
    "sig": ("signature", "?sig", "&sig"),
    "k_": ("sk_", "rk_"),
}
_STACK = re.compile(r"(?:(?:\n|\\n) {2,9}at [^\n\\]*)+")
# With more to look for, one slow pass over the text beats a quick one for each.
_MOST_SEARCHES = 200

_Match = Callable[[str, int], tuple[str, int] | None]
"""What to write for the secret that starts at an offset, and where that ends, if one does."""


class Mask:
    """For the texts in the JSON `whole`. It is false if none of them has anything to hide."""

    def __init__(self, whole: str, secrets: Iterable[str]) -> None:
        # Every task that passes the guard speaks of the contract's keys.
        lowered = _lowered(whole).replace(" keys", " s")
        self._clues = [clue for clue in _CLUES if clue in lowered]
        self._spellings = {
            form
            for secret in secrets
            for form in (secret, json.dumps(secret)[1:-1], quote(secret, errors="replace"))
        }
        if len(self._spellings) <= _MOST_SEARCHES:
            self._spellings = {form for form in self._spellings if _is_written_in(form, whole)}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for form in self._spellings:
            self._lengths[form[:SHORTEST_SECRET]].add(len(form))

    def __bool__(self) -> bool:
        return bool(self._clues or self._spellings)

    def __call__(self, text: str) -> str:
        if heads := self._lengths:
            if len(heads) <= _MOST_SEARCHES:
                starts: Iterable[int] = sorted(_offsets(text, heads))
            else:
                starts = (at for at in range(len(text)) if text[at : at + SHORTEST_SECRET] in heads)
            text = _replaced(text, starts, self._known_at, may_overlap=True)
        if "  at " in self._clues:
            text = _STACK.sub("", text)
        lowered = _lowered(text)
        clues = [clue for clue in self._clues if clue in lowered]
        words = [word for clue in clues for word in _STARTS.get(clue, [clue])]
        return _replaced(text, sorted(_offsets(lowered, words)), _form_at) if words else text

    def _known_at(self, text: str, at: int) -> tuple[str, int] | None:
        lengths = self._lengths[text[at : at + SHORTEST_SECRET]]
        found = [length for length in lengths if text[at : at + length] in self._spellings]
        return (HIDDEN, at + max(found)) if found else None


def _is_written_in(text: str, whole: str) -> bool:
    escaped = {json.dumps(text, ensure_ascii=is_ascii)[1:-1] for is_ascii in (False, True)}
    return any(form in whole for form in escaped)


def _lowered(text: str) -> str:
    """With every offset as it was, which `str.lower` does not keep for a dotted I."""
    return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()


def _offsets(text: str, words: Iterable[str]) -> Iterator[int]:
    for word in words:
        at = -1
        while (at := text.find(word, at + 1)) >= 0:
            yield at


def _form_at(text: str, at: int) -> tuple[str, int] | None:
    match = _FORMS.match(text, at)
    return match and ((match[match.lastgroup] if match.lastgroup else "") + HIDDEN, match.end())


def _replaced(text: str, starts: Iterable[int], match: _Match, *, may_overlap: bool = False) -> str:
    parts, done = [], 0
    for start in starts:
        if (may_overlap or start >= done) and (found := match(text, start)):
            if start >= done:
                parts += [text[done:start], found[0]]
            done = max(done, found[1])
    return "".join(parts) + text[done:]
