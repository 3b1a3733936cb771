"""Finds keys and passwords, so that none is written into a build."""

import re
from collections.abc import Iterator
from typing import Any

from hardwall.secrets import SECRET_NAME, VAGUE_NAME, holds_key, is_secret_name
from hardwall.team.document import KeyPath, Objections

_USER_IN_URL = re.compile(r"://[^\s/@{}?#]{1,500}@")
# Under a vague name, only a long value that has digits counts.
_VAGUE_NAME = re.compile(rf"(?:.*[-_])?(?:{VAGUE_NAME})", re.IGNORECASE)
_OPAQUE = re.compile(r"(?=\D*\d)[\w+/=%.-]{16,}")
# A generated key has a long run of letters and digits, and the name of a credential has none.
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{24}")
_IN_QUERY = re.compile(r"[?&]([\w-]{1,64})=([^&#\s]+)")
_IN_CODE = re.compile(
    rf"""(?:{SECRET_NAME})["']?\s{{0,9}}[:=]\s{{0,9}}["'`][^"'`\n${{]{{6,}}["'`]""", re.I
)
_ADVICE = (
    "This looks like a key or password, and a build holds none. "
    "Store it as a credential in n8n, and give that credential's name."
)


def secret_faults(value: Any, place: KeyPath = (), *, settings: bool = False) -> Objections:
    return ((at, _ADVICE) for at in find_secrets(value, place, settings=settings))


def find_secrets(value: Any, place: KeyPath = (), *, settings: bool = False) -> Iterator[KeyPath]:
    """Where secrets stand. In `settings`, a name such as `password` gives its value away."""
    if isinstance(value, str):
        in_query = any(_is_secret(name, text) for name, text in _IN_QUERY.findall(value))
        in_code = settings and _IN_CODE.search(value)
        as_credential = "credential" in place[-2:] and _RANDOM.search(value)
        if in_query or in_code or as_credential or holds_key(value) or _USER_IN_URL.search(value):
            yield place
    elif isinstance(value, list):
        for index, entry in enumerate(value):
            yield from find_secrets(entry, (*place, index), settings=settings)
    elif isinstance(value, dict):
        for key, entry in value.items():
            # n8n stores a header or a query parameter as {"name": ..., "value": ...}.
            name = str(value.get("name")) if key == "value" else key
            if (settings and _is_secret(name, entry)) or holds_key(key):
                yield (*place, key)
            else:
                yield from find_secrets(entry, (*place, key), settings=settings)


def _is_secret(name: str, value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, str | int):
        return False
    text = str(value).removeprefix("=").strip()
    is_supplied_later = re.search(r"\{\{[^{}]*\$|^\$?\{", text)
    if not text or is_supplied_later:
        return False
    return is_secret_name(name) or bool(_VAGUE_NAME.fullmatch(name) and _OPAQUE.fullmatch(text))
