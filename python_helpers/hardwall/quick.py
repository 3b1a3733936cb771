"""Hands valid JSON to orjson, outside the sandbox. Anything else is `core`'s to judge."""

import orjson

from hardwall.core.parser import Parsed, read_value
from hardwall.core.tables import MAX_REPLY_DEPTH

CLOSERS = {"{": "}", "[": "]"}
SHORT_TEXT = 2000
DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
DEEPEST_INDENT = b"\n" + b"  " * MAX_REPLY_DEPTH


def read_quickly(original: str, text: str, start: int) -> Parsed:
    opener = text[start]
    may_be_json = opener in CLOSERS and text[start + 1 : start + 2] not in "'“\\"
    # A try copies the rest of the text, so a long text gets one, at its first bracket.
    if may_be_json and (len(text) < SHORT_TEXT or text.rfind(opener, 0, start) < 0):
        end = text.rfind(CLOSERS[opener], start) + 1
        written = original[start:end].encode()
        try:
            value = orjson.loads(written) if end else None
            if end and _is_faithful(written, orjson.dumps(value, option=orjson.OPT_INDENT_2)):
                return value, end, {}
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            pass
    return read_value(original, text, start, in_n8n=False)


def _is_faithful(written: bytes, rewritten: bytes) -> bool:
    """Whether orjson dropped no repeated key, rounded no long integer and kept to our depth."""
    return (
        written.count(b":") == rewritten.count(b":")
        and b"\\u003" not in written
        and b"0" * 19 not in written.translate(DIGITS_AS_ZEROS)
        and DEEPEST_INDENT not in rewritten
    )
