"""The one table of secrets: what they are called, how they are written, and how they are hidden."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

from hardwall.word_search import WordSearch

HIDDEN = "[hidden]"
SHORTEST_SECRET = 6

_KEY_KINDS = "api access private secret subscription functions auth app license"
_KEY_OF_A_KIND = "|".join(f"(?<={kind}key)|(?<={kind}[-_ ]key)" for kind in _KEY_KINDS.split())
_NAMES = "authorization cookie passw passphrase contrase secret signature jwt token credential key"
SECRET_NAME = (
    r"authorization|cookie|passw(?:or)?d|passphrase|contrase[nñ]a|secret|signature|jwt"
    rf"|token(?<!pagetoken)(?<!page_token)|credentials?|key(?:{_KEY_OF_A_KIND})"
)
"""The last word of a secret's name. A page token is only a place in a list."""
VAGUE_NAME = "key|auth|code|sig|appid|pwd"
"""Names of secrets that are as often the name of a record's field."""
# These headers say nothing of their sender, and their values occur in ordinary text.
_HARMLESS_HEADER = (
    r"host|origin|accept.*|content-.*|connection|cache-control|pragma|priority|sec-.*|via"
    r"|x-forwarded-(host|proto|port|server|scheme)|cdn-loop"
)

# Each form stands after the words that it can start with, in lower case: a plain search for those
# is many times quicker than a pattern. What its first group matches is left in view.
_KEYS = {
    # A row of short words, such as sk-learn-compatible-model, is a name.
    "sk-": r"sk-(?![a-z]{1,15}(?:-[a-z]{1,15})++(?![\w-]))[\w-]{16}",
    "sk_ rk_": r"[sr]k_(?:live|test)_\w{10}",
    "aiza": r"AIza[\w-]{30}",
    "ghp_ gho_ ghu_ ghs_ ghr_": r"gh[pousr]_\w{16}",
    "github_pat_ glpat-": r"(?:github_pat_|glpat-)[\w-]{20}",
    "xox": r"xox[a-z]-[\w-]{10}",
    "akia asia": r"A[KS]IA(?=[A-Z]{0,15}[0-9]|[A-Z]{16}\b)[0-9A-Z]{16}",
    "hf_ gsk_ ntn_ shpat_ whsec_": r"(?:hf|gsk|ntn|shpat|whsec)_[A-Za-z0-9+/]{20}[\w+/]*+=*",
    "eyj": r"eyJ[\w-]{8,}+\.[\w-]{8}",
}
# A key may follow an escape such as \n or %20, but not a letter of another word.
_WORD_START = r"(?:(?<![A-Za-z0-9-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
# A password may hold / and @, so host:8080/@me is told from one by its digits.
_PORT = r"\d{1,5}[/?#,;)\]>|\\]"
_USER_AND_PASSWORD = (
    rf"""(?:(?<!http://)(?<!https://)|(?![^\s/:]{{0,200}}:{_PORT}))(?!git@)"""
    rf"""[^\s/:"{{\[,<>\\?]{{0,200}}+:(?!\$?\{{|{_PORT}[^\s@]{{0,200}}[?=,])[^\s"]{{1,200}}(?=@)"""
)
_CERTAIN = {
    **{starts: rf"(){_WORD_START}{key}[\w-]*+(?:\.[\w-]++)*+" for starts, key in _KEYS.items()},
    "bearer basic": r"((?:Bearer|Basic) )(?=[A-Za-z._~+/-]{0,99}[0-9=])[\w.~+/=-]{16,}",
    # An encrypted key has headers with hyphens in them. A sentence about a key goes on in words.
    "-----begin": r"()-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?+-*+(?![`,.]? [a-z]{1,12} )"
    r"(?:[^-]++|-(?!----))*+",
    "://": rf"(://)(?:{_USER_AND_PASSWORD}|[\w-]{{20,500}}+(?=@))",
    "hooks.slack": r"(hooks\.slack\.com/\w+/)\w+/\w+/\w{8}[\w/]*",
    "/webhooks/": r"((?:(?<=discord\.com/api)|(?<=discordapp\.com/api))/webhooks/)\d+/[\w-]{8,}",
    "/bot": r"(/bot)\d{6,12}(?::|%3[Aa])[\w-]{20,}",
    ":aa": r"(?<=\d{8})(:)AA[\w-]{30,}",  # A Telegram token outside its URL.
}
_QUOTE = r"""\\{0,15}+["'`]"""  # JSON inside JSON escapes its quotes.
_MARKUP = r"(?:[*_]{1,3}|</\w{1,9}>)?"
_COLON = rf"{_MARKUP}\s{{0,9}}(?:=>|:=|[:=]){_MARKUP}(?:\s|\\[nrt]){{0,9}}+"
_IS = rf"(?:{_QUOTE})?{_COLON}(?:```\w{{0,9}}\n)?+"
_OPENING = rf"(?P<quote>{_QUOTE}|\*\*)?+"
_QUOTED = r"(?:(?!(?P=quote))(?:\\++.|.|\n(?!\n)))++"
_BRACKETED = r"“[^”\n]++”?|‘[^’\n]++’?|«[^»\n]++»?|(?<==)\{[^}\n]++\}?"
# A bare value ends at a space, or at the next pair of a query or a connection string.
_BARE = (
    r"""(?!(?:null|true|false)\b|[{\[][\s"\\{\]}])"""
    r"""(?:[^\s"'\\&;]++|[&;](?![\w.-]{1,40}(?: \w{1,20}){0,2}=)|["'](?=\w)|\\(?![nrt"'\\]))++"""
)
_VALUE = rf"(?(quote){_QUOTED}|(?:{_BRACKETED}|{_BARE}))"
_LABELLED = {
    _NAMES: rf"((?:{SECRET_NAME}){_IS}{_OPENING}){_VALUE}",
    "pwd _pass": rf"((?:pwd|_pass){_IS}{_OPENING})(?![/~]|[a-z]:\\){_VALUE}",  # Or it is a folder.
    "header": rf"(headers{_IS})\{{[^{{}}]*\}}?",
    "authorization cookie": rf"""((?:authorization|cookie)(?![\s*]*=){_COLON})[^"\\\n]+""",
    "<passw": r"(<passw(?:or)?d>)[^<]++(?=</)",
    "key= sig=": r"""(?<=[?&])((?:key|sig)=)[^\s"'\\&]+""",
    # What is left of a key that was cut short.
    "eyj aiza": rf"(){_WORD_START}(?-i:eyJ|AIza)[\w-]{{16,}}",
    "bearer": r"(bearer\s{1,9})[\w.~+/=-]{8,}",
}
_FORMS = [
    (start, re.compile(pattern, flags))
    for table, flags in ((_CERTAIN, 0), (_LABELLED, re.IGNORECASE))
    for starts, pattern in table.items()
    for start in starts.split()
]
_STARTS, _NAME_STARTS = WordSearch(dict(_FORMS)), WordSearch(_NAMES.split())
_ASSIGNED = re.compile(rf"""(?:{SECRET_NAME})["']?(?:\s*[:=]\s*["'`]|=)([^"'`&\n]+)""", re.I)
_is_plain = re.compile(r"[ !#-\[\]-~]*").fullmatch
"""Whether JSON writes a text as it is."""
_STACK = re.compile(r"(?:(?:\n|\\n) {2,9}at [^\n\\]*)+")
# With more secrets than this to look for, one slow pass over a text beats a quick one for each.
_MOST_SEARCHES = 200


@lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    """Cached, since records repeat their keys."""
    return re.search(f"(?:{SECRET_NAME})$", name, re.IGNORECASE) is not None


@lru_cache(maxsize=1024)
def is_secret_header(name: str) -> bool:
    return not re.fullmatch(_HARMLESS_HEADER, name, re.IGNORECASE)


def is_secret_field(name: str) -> bool:
    """For the fields of an n8n credential, where any key is a secret."""
    return re.search(f"{SECRET_NAME}|key", name, re.IGNORECASE) is not None


def holds_key(text: str) -> bool:
    """Whether it holds a secret that is known by its form alone."""
    return any(re.search(pattern, text) for pattern in _CERTAIN.values())


def assigned_secrets(text: str) -> Iterator[str]:
    """Each value that code or a query gives to a secret's name."""
    lowered, done = _lowered(text), 0
    for at in sorted(
        at for name in _NAME_STARTS.found_in(lowered) for at in _offsets(lowered, name)
    ):
        if at >= done and (match := _ASSIGNED.match(text, at)):
            done = match.end()
            yield match[1]


class Mask:
    """Hides secrets in the texts of the JSON `whole`, in time that grows only with their length.

    It is false if none of them has anything to hide.
    """

    def __init__(self, whole: str, secrets: Iterable[str]) -> None:
        self._spellings = {form for secret in secrets for form in _spellings_of(secret)}
        if len(self._spellings) <= _MOST_SEARCHES:
            self._spellings = {form for form in self._spellings if _is_written_in(form, whole)}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for form in self._spellings:
            self._lengths[form[:SHORTEST_SECRET]].add(len(form))
        # Every task that passes the guard speaks of the contract's keys.
        lowered = _lowered(whole).replace(" keys", " ")
        starts = _STARTS.found_in(lowered)
        self._forms = [form for form in _FORMS if form[0] in starts] if starts else []
        self._has_stack = "  at " in lowered

    def __bool__(self) -> bool:
        return bool(self._forms or self._spellings or self._has_stack)

    def __call__(self, text: str) -> str:
        text = _STACK.sub("", text) if self._has_stack else text
        parts, done = [], 0
        for start, end in sorted((*self._known_in(text), *self._forms_in(text))):
            if start >= done:
                parts += [text[done:start], HIDDEN]
            done = max(done, end)
        return "".join(parts) + text[done:]

    def _known_in(self, text: str) -> Iterator[tuple[int, int]]:
        heads = self._lengths
        if len(heads) <= _MOST_SEARCHES:
            starts = (at for head in heads for at in _offsets(text, head))
        else:
            starts = (at for at in range(len(text)) if text[at : at + SHORTEST_SECRET] in heads)
        for at in starts:
            for length in heads[text[at : at + SHORTEST_SECRET]]:
                if text[at : at + length] in self._spellings:
                    yield at, at + length

    def _forms_in(self, text: str) -> Iterator[tuple[int, int]]:
        lowered = _lowered(text)
        for start, pattern in self._forms:
            done = 0
            for at in _offsets(lowered, start) if start in lowered else ():
                if at >= done and (match := pattern.match(text, at)):
                    yield match.end(1), (done := match.end())


@lru_cache(maxsize=256)
def _spellings_of(secret: str) -> tuple[str, ...]:
    """Cached, since every run of a workflow repeats its credentials and most of its headers."""
    escaped = secret if _is_plain(secret) else json.dumps(secret)[1:-1]
    return secret, escaped, quote(secret, errors="replace")


def _is_written_in(text: str, whole: str) -> bool:
    if _is_plain(text):
        return text in whole
    escaped = {json.dumps(text, ensure_ascii=is_ascii)[1:-1] for is_ascii in (False, True)}
    return any(form in whole for form in escaped)


def _lowered(text: str) -> str:
    """With every offset as it was, which `str.lower` does not keep for a dotted I."""
    return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()


def _offsets(text: str, word: str) -> Iterator[int]:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        yield at
