"""Finds keys and passwords, so that none is written into a build."""

import re
from collections.abc import Iterator
from typing import Any

from hardwall.n8n.executions.secrets import SECRET_NAME
from hardwall.team.document import KeyPath

_KNOWN_FORMS = re.compile(
    r"""(?<![\w-])(?:sk-[\w-]{20}|[sr]k_(?:live|test)_\w{10}|AIza[\w-]{30}|gh[pousr]_\w{20}
    |github_pat_\w{20}|glpat-[\w-]{20}|xox[abeprs]-[\w-]{10}|A[KS]IA[0-9A-Z]{16}
    |(?:hf|gsk|ntn|shpat|whsec)_[A-Za-z0-9]{20}|eyJ[\w-]{8,}+\.eyJ[\w-]{8}
    |(?:Bearer|Basic)\ (?=[A-Za-z._~+/-]{0,99}[0-9=])[\w.~+/=-]{16})
    |-----BEGIN\ [A-Z\ ]{0,20}PRIVATE\ KEY
    |://[^\s/@{}?\#]{1,500}@
    |hooks\.slack\.com/\w+/\w+/\w+/\w{8}|discord(?:app)?\.com/api/webhooks/\d+/[\w-]{8}
    |/bot\d{6,12}:[\w-]{20}""",
    re.VERBOSE,
)
# A page token is a place in a list.
_NAMES = rf"(?<!page)(?<!page_)(?:{SECRET_NAME})"
_NAME = re.compile(rf"{_NAMES}$", re.IGNORECASE)
# Often the name of a record's field, so only a long value that has digits counts.
_VAGUE_NAME = re.compile(r"(?:.*[-_])?(?:key|auth|code|sig|appid|pwd)", re.IGNORECASE)
_OPAQUE = re.compile(r"(?=\D*\d)[\w+/=%.-]{16,}")
# What a generated key has, and the name of a credential does not.
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{24}")
_IN_QUERY = re.compile(r"[?&]([\w-]{1,64})=([^&#\s]+)")
_IN_CODE = re.compile(rf"""{_NAMES}["']?\s{{0,9}}[:=]\s{{0,9}}["'`][^"'`\n${{]{{6,}}["'`]""", re.I)


def find_secrets(value: Any, place: KeyPath = (), *, settings: bool = False) -> Iterator[KeyPath]:
    """Where secrets stand. In `settings`, a name such as `password` gives its value away."""
    if isinstance(value, str):
        in_query = any(_is_secret(name, text) for name, text in _IN_QUERY.findall(value))
        in_code = settings and _IN_CODE.search(value)
        as_credential = "credential" in place[-2:] and _RANDOM.search(value)
        if in_query or in_code or as_credential or _KNOWN_FORMS.search(value):
            yield place
    elif isinstance(value, list):
        for index, entry in enumerate(value):
            yield from find_secrets(entry, (*place, index), settings=settings)
    elif isinstance(value, dict):
        for key, entry in value.items():
            # n8n stores a header or a query parameter as {"name": ..., "value": ...}.
            name = str(value.get("name")) if key == "value" else key
            if (settings and _is_secret(name, entry)) or _KNOWN_FORMS.search(key):
                yield (*place, key)
            else:
                yield from find_secrets(entry, (*place, key), settings=settings)


def is_secret_name(name: str) -> bool:
    return bool(_NAME.search(name))


def _is_secret(name: str, value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int):
        return False
    text = str(value).removeprefix("=").strip()
    is_supplied_later = re.search(r"\{\{[^{}]*\$|^\$?\{", text)
    if not text or is_supplied_later:
        return False
    return is_secret_name(name) or bool(_VAGUE_NAME.fullmatch(name) and _OPAQUE.fullmatch(text))
