"""Turns what stands between two quotes into the text it means."""

from hardwall.core.values import note_lone_surrogates

JSON_ESCAPES = {'"': '"', "/": "/", "n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
HEX_ESCAPES = {"u": 4, "x": 2, "U": 8}


def unescape(written: str, position: int, repairs: dict[str, bool]) -> str:
    """Read JSON's and Python's escapes. A backslash that starts neither stays a backslash."""
    parts = []
    letter_escapes = "\\\\" in written
    stray_backslashes = False
    for run in written.split("\\\\"):
        chunks = run.split("\\")
        for index in range(1, len(chunks)):
            chunk = chunks[index]
            letter = chunk[:1]
            if letter in JSON_ESCAPES:
                chunks[index] = JSON_ESCAPES[letter] + chunk[1:]
                letter_escapes = letter_escapes or letter.isalpha()
                continue
            width = HEX_ESCAPES.get(letter, 0)
            digits = chunk[1 : 1 + width]
            is_hex = len(digits) == width > 0 and not digits.strip("0123456789abcdefABCDEF")
            code = int(digits, 16) if is_hex else -1
            is_markdown = letter == "_" and chunks[index - 1][-1:].isalnum()
            # Python writes no printable ASCII this way, so \x64 is part of a path.
            if 0 <= code <= 0x10FFFF and not (letter == "x" and 32 <= code < 127):
                chunks[index] = chr(code) + chunk[1 + width :]
                if letter == "u":
                    continue
            elif letter not in ("'", "“", "”", "‘", "’") and not is_markdown:
                chunks[index] = "\\" + chunk
                stray_backslashes = stray_backslashes or letter not in "_$*#"
            repairs["odd_escape"] = True
        parts.append("".join(chunks))
    if stray_backslashes and letter_escapes:
        # In C:\docs\new, \d shows that \n may not be a line break.
        raise ValueError("malformed", position)
    return note_lone_surrogates("\\".join(parts), repairs)
