"""Reads one JSON value, and the dialects of JSON that models write, noting each repair."""

from collections.abc import Callable
from typing import Any, TypedDict

from hardwall.core.escapes import unescape
from hardwall.core.quotes import ODD_SPACES, QUOTES, SPACES, lenient_end, next_quote, word_end
from hardwall.core.tables import MAX_REPLY_DEPTH, STATUSES
from hardwall.core.values import same_json


class Parse(TypedDict):
    """One pass over one value. The functions walk a copy of `original` with its quotes folded."""

    original: str
    repairs: dict[str, bool]
    lenient: bool
    in_n8n: bool


Parsed = tuple[Any, int, dict[str, bool]]
ValueReader = Callable[[str, str, int], Parsed]

JSON_WORDS = {"true": True, "false": False, "null": None}


def skip_gap(text: str, position: int, parse: Parse) -> int:
    """Skip spaces, comments and the marks of a Markdown block quote."""
    while True:
        char = text[position]
        if char in SPACES or (char == ">" and text[position - 1] == "\n"):
            position += 1
        elif char not in "#/\\" and char not in ODD_SPACES:
            return position
        elif char == "#" or (char == "/" and text[position + 1] in "/*"):
            ending = "*/" if text.startswith("/*", position) else "\n"
            end = text.find(ending, position + len(ending))
            comment = text[position:end].rstrip(", \r") if end >= 0 else ""
            # In `"a 27", #2 in stock",` the comment is really the rest of a text.
            if comment.lstrip("/*# ").startswith(("...", "…")):
                # "// ... 40 more" stands for members that the model left out.
                raise ValueError("truncated", end)
            before = text[max(position - 9, 0) : position].rstrip(", ")
            if comment.endswith('"') and (comment.count('"') % 2 or before.endswith(' "')):
                raise ValueError("malformed", end)
            position = end + len(ending) if end >= 0 else len(text)
            parse["repairs"]["comment"] = True
        elif char == "/" or (char == "\\" and text[position + 1] not in "nrt"):
            return position
        else:
            position += 2 if char == "\\" else 1
            parse["repairs"]["odd_space"] = True


def parse_string(text: str, position: int, closer: str, parse: Parse) -> tuple[str, int]:
    """Read a quoted text. `closer` ends the object or list around it, and is empty for a key."""
    quote = text[position]
    end = text.find(quote, position + 1)
    if end < 0 or text[end - 1] == "\\":
        end = next_quote(text, quote, position + 1)
    width = 3 if end == position + 1 and closer and text[end + 1] == quote else 1
    if width == 3:
        end = text.find(quote * 3, position + 3)
        end = len(text) if end < 0 else end + text.startswith(quote * 4, end)
        parse["repairs"]["triple_quotes"] = True
    elif closer and parse["lenient"]:
        strict_end, end = end, lenient_end(text, position, closer)
        if end != strict_end:
            parse["repairs"]["unescaped_quotes"] = True
    if text[end] != '"':
        parse["repairs"]["single_quotes" if quote == "'" else "smart_quotes"] = True
    value = parse["original"][position + width : end]
    if not value.isprintable() and min(value) < " ":
        parse["repairs"]["control_character"] = True
    if "\\" in value:
        value = unescape(value, end, parse["repairs"])
    return value, end + width


def parse_number(text: str, position: int, parse: Parse) -> tuple[Any, int]:
    end = position + 1
    while text[end] in "0123456789.eE+-":
        end += 1
    written = text[position:end]
    digits = written.removeprefix("-")
    # 00731 could be a number or a code, so it has no single reading.
    if not digits[:1].isdigit() or (digits[0] == "0" and digits[1:2].isdigit()):
        raise ValueError("bad_number" if text.startswith("-Inf", position) else "malformed", end)
    if digits.isdigit():
        if len(digits) > 4000:
            raise ValueError("bad_number", end)
        # n8n would round it, and with it an order or card number.
        if parse["in_n8n"] and int(digits) > 2**53:
            parse["repairs"]["long_integer"] = True
            return written, end
        return int(written), end
    try:
        number = float(written)
    except ValueError:
        raise ValueError("malformed", end) from None
    if "." in digits and not digits.partition(".")[2][:1].isdigit():
        raise ValueError("malformed", end)
    if number - number != 0:
        raise ValueError("bad_number", end)
    return number, end


def parse_word(text: str, position: int, parse: Parse) -> tuple[Any, int]:
    end = word_end(text, position)
    word = text[position:end]
    if word.lower() in JSON_WORDS or word == "None":
        if word not in JSON_WORDS:
            parse["repairs"]["python_literal"] = True
        return JSON_WORDS.get(word.lower()), end
    if word in STATUSES and text[max(position - 12, 0) : position].rstrip().endswith(":"):
        parse["repairs"]["unquoted_status"] = True
        return word, end
    if end == len(text):
        raise ValueError("truncated", end)
    raise ValueError("bad_number" if word in ("NaN", "nan", "Infinity") else "malformed", position)


def parse_key(text: str, position: int, parse: Parse) -> tuple[str, int]:
    """Read a key and its colon."""
    if text[position] in QUOTES:
        key, end = parse_string(text, position, "", parse)
    else:
        end = word_end(text, position)
        key = text[position:end]
        parse["repairs"]["unquoted_key"] = True
    if text[end] != ":":
        end = skip_gap(text, end, parse)
    if text[end] != ":" or text[position] == ":":
        raise ValueError("malformed", end)
    return key, end + 1


def lacks_only_last_brace(text: str, position: int) -> bool:
    """Whether the text stops here, after a value that cannot have been cut in the middle."""
    rest = text[position : position + 200].lstrip()
    stops = rest.startswith("```") or (not rest and position + 200 >= len(text))
    may_open_quotation = text[position - 1] == '"' and text[position - 2] in " (:["
    return stops and text[position - 1] in ']}"' and not may_open_quotation


def next_member(text: str, position: int, closer: str, parse: Parse) -> tuple[bool, int]:
    """After a value: whether another member follows, and where the reading goes on."""
    end = position
    while text[end] in SPACES:
        end += 1
    if text[end] != closer and text[end] != ",":
        # What looks like a comment after a quote may be more of the same text.
        if text[end] in "#/" and text[position - 1] in QUOTES and not parse["lenient"]:
            raise ValueError("malformed", end)
        end = skip_gap(text, end, parse)
    if text[end] == closer:
        return False, end + 1
    if text[end] == ",":
        end = skip_gap(text, end + 1, parse)
        if text[end] != closer:
            return True, end
        parse["repairs"]["trailing_comma"] = True
        return False, end + 1
    # In a list, only a line break, brackets or quotes show where one member ends.
    edges = text[position - 1] + text[end]
    is_apart = closer == "}" or "\n" in text[position:end] or edges in ("}{", "][", '""')
    if parse["lenient"] and is_apart and text[end] in (QUOTES if closer == "}" else QUOTES + "{["):
        parse["repairs"]["missing_comma"] = True
        return True, end
    raise ValueError("malformed", end)


def parse_object(text: str, position: int, depth: int, parse: Parse) -> tuple[Any, int]:
    if text[position + 1] == "{":
        # A prompt template doubles its braces, and models copy that.
        inner, end = parse_value(text, position + 1, "}", depth, parse)
        if text[end] != "}":
            raise ValueError("malformed", end)
        parse["repairs"]["doubled_braces"] = True
        return inner, end + 1
    members: dict[str, Any] = {}
    position = skip_gap(text, position + 1, parse)
    more, position = (False, position + 1) if text[position] == "}" else (True, position)
    while more:
        key, position = parse_key(text, position, parse)
        value, position = parse_value(text, position, "}", depth, parse)
        if key in members and not same_json(members[key], value):
            raise ValueError("conflicting", position)
        members[key] = value
        if text[position : position + 3] == ', "':
            position += 2
        elif depth == 1 and not parse["lenient"] and lacks_only_last_brace(text, position):
            parse["repairs"]["last_brace"] = True
            more = False
        else:
            more, position = next_member(text, position, "}", parse)
    return members, position


def parse_list(text: str, position: int, depth: int, parse: Parse) -> tuple[Any, int]:
    """Read a list, or a tuple as Python writes it."""
    members: list[Any] = []
    start, closer = position, "]" if text[position] == "[" else ")"
    position = skip_gap(text, position + 1, parse)
    more, position = (False, position + 1) if text[position] == closer else (True, position)
    while more:
        value, position = parse_value(text, position, closer, depth, parse)
        members.append(value)
        more, position = next_member(text, position, closer, parse)
    if closer == ")":
        # (5) and (1,200) are how accountants write a negative amount.
        is_spaced = ", " in text[start:position] or text.endswith(",)", 0, position)
        if members and not is_spaced and not (members[1:] and isinstance(members[0], str)):
            raise ValueError("malformed", start)
        parse["repairs"]["python_literal"] = True
    return members, position


def parse_value(text: str, position: int, closer: str, depth: int, parse: Parse) -> tuple[Any, int]:
    if text[position] == " ":
        position += 1
    if text[position] not in '"#':  # In `color: #333` no comment starts.
        position = skip_gap(text, position, parse)
    char = text[position]
    if char in QUOTES:
        return parse_string(text, position, closer, parse)
    if char in "{[(":
        if depth >= MAX_REPLY_DEPTH:
            raise ValueError("too_deep", position)
        return (parse_object if char == "{" else parse_list)(text, position, depth + 1, parse)
    if char in "-0123456789":
        return parse_number(text, position, parse)
    return parse_word(text, position, parse)


def read_value(original: str, text: str, start: int, in_n8n: bool = True) -> Parsed:
    """The value at `start`, its end and its repairs, or a `ValueError` of reason and position."""
    failed_at = start
    # The first pass ends each text at its first quote, so valid JSON is never reinterpreted.
    for lenient in (False, True):
        parse: Parse = {"original": original, "repairs": {}, "lenient": lenient, "in_n8n": in_n8n}
        try:
            return (*parse_value(text, start, "", 0, parse), parse["repairs"])
        except IndexError:
            raise ValueError("truncated", len(text)) from None
        except ValueError as failure:
            if failure.args[0] != "malformed":
                raise
            failed_at = max(failed_at, failure.args[1])
    raise ValueError("malformed", failed_at)
