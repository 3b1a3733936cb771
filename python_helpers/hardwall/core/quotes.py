"""Finds where a quoted text ends, also when the quotes inside it were not escaped.

Throughout the reader, a refusal is a `ValueError` whose first argument is the reason code, and an
`IndexError` means that the text ended too early.
"""

QUOTES = "\"'“‘"
SPACES = " \n\r\t"
ODD_SPACES = "\xa0\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200C)))


def fold_quotes(text: str) -> str:
    """A copy of the same length in which every typographic quote closes with itself."""
    return text if text.isascii() else text.replace("”", "“").replace("„", "“").replace("’", "‘")


def next_quote(text: str, quote: str, position: int) -> int:
    """The position of the next `quote` that is not escaped, or the length of the text."""
    while (end := text.find(quote, position)) >= 0:
        backslashes = end - position - len(text[position:end].rstrip("\\"))
        if backslashes % 2 == 0:
            return end
        position = end + 1
    return len(text)


def after_spaces(text: str, position: int) -> int:
    while position < len(text) and text[position] in SPACES:
        position += 1
    return position


def word_end(text: str, position: int) -> int:
    """Where a key or a literal written without quotes ends."""
    while position < len(text) and (text[position].isalnum() or text[position] in "_$-"):
        position += 1
    return position


def key_starts(text: str, position: int) -> bool:
    """Whether a key and its colon stand at this position."""
    if position < len(text) and text[position] in QUOTES:
        end = next_quote(text, text[position], position + 1) + 1
    else:
        end = word_end(text, position)
    return end > position and text.startswith(":", after_spaces(text, end))


def quote_ends_value(text: str, end: int, closer: str) -> bool:
    """Whether what follows the quote at `end` carries on the object or list around it."""
    position = after_spaces(text, end + 1)
    following = text[position : position + 1]
    if following in ("", closer):
        return True
    if following == ",":
        position = after_spaces(text, position + 1)
        return (
            closer != "}"
            or text[position : position + 1] in ("", "}", "/", "#")
            or key_starts(text, position)
        )
    # Before a comment or in place of a comma, a closing quote has a gap after it and none before.
    has_gap = position > end + 1 and text[end - 1] not in SPACES
    if text.startswith(("//", "/*", "#"), position):
        # `"order "#5" shipped"` looks like a comment, but its line goes on to close the text.
        quotes = text[position : position + 300].split("\n")[0].split("*/")[0].count(text[end])
        return quotes == 0 or (has_gap and quotes % 2 == 0)
    starts_member = closer != "}" or key_starts(text, position)
    return has_gap and following in QUOTES and starts_member


def lenient_end(text: str, start: int, closer: str) -> int:
    """Where the text opened at `start` ends, given that quotes in it may be unescaped.

    A quote inside must be one of a pair, an inch mark or an apostrophe. Any other could as well
    be the end of the text followed by damage, so there is no single reading.
    """
    quote = text[start]
    end = start
    quoting = False
    while True:
        end = next_quote(text, quote, end + 1)
        if not quoting and quote_ends_value(text, end, closer):
            return end
        before, after = text[end - 1], text[end + 1]
        value = after_spaces(text, end + 2)
        if after == ":" and text[value] in QUOTES + "{[":
            raise ValueError("malformed", end)
        apostrophe = quote in "'‘" and before.isalnum()
        if apostrophe and after.isalnum():
            continue
        # In a list, 12" could as well end one text, with the next one's opening quote lost.
        is_inches = before.isdecimal() and closer == "}"
        if quoting:
            if before in SPACES and after.isalnum():
                raise ValueError("malformed", end)
            quoting = False
        elif apostrophe or is_inches or (before in SPACES and after in SPACES):
            continue
        elif after in SPACES or after in ",:]}" or before == "{":
            raise ValueError("malformed", end)
        else:
            quoting = True
