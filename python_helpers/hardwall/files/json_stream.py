"""Splits a stream into JSON values in bounded memory, and passes over one that is past a limit.

Streaming parsers cannot pass over a value without building it, and refuse the half emoji that
JavaScript writes. So this finds where values end, and leaves them to a parser. Broken JSON ends it.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any, NamedTuple

import orjson

from hardwall.files.limits import Limit, too_deep
from hardwall.files.reading import decoded

WHOLE_BYTES = 4 << 20
"""A stream up to this size is parsed in one piece, if it is valid."""
_MOST_AHEAD, _MOST_LISTS_ENTERED = 16 << 20, 3
# The end of the text at hand is held back, since a pattern may need to see past its match.
_OVERLAP = 100

_OPENING = r"""(?=\{\s*["}]|\[[\s\[]*+(?:["{\]]|null|\d++,))"""
_OPENS = re.compile(_OPENING).match
_NEXT_OPENING = re.compile(rf"[\r\n][ \t]*+{_OPENING}").search
# All that is left of a value whose writer stopped at once.
_IS_STUMP = re.compile(r"[\[{\s]+").fullmatch
_SCALAR_MEMBER = r'"(?!nextCursor)\w+"\s*:\s*(?:"[^"\\]*+"|[\w.-]+)\s*,\s*'
# The stored form of run data is a list too, but its entries mean nothing apart.
_OPENS_LIST = re.compile(
    rf'(?:\{{\s*(?:{_SCALAR_MEMBER}){{0,4}}"(?:data|executions|results|workflows)"\s*:\s*)?'
    r'\[(?!\s*\{[^{]{0,500}"resultData"\s*:\s*")'
).match
_GAP = re.compile(r"[\s,:\ufeff]+").match
_DECODER = json.JSONDecoder()
_BLOCK = 1 << 15
# As signed bytes, an opening bracket is 1 and a closing one is -1.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_UNCOUNTED = bytes(set(range(256)) - set(b'"[]{}'))


class StreamValue(NamedTuple):
    """A value, or a member of a list that could not be read in one. With a `fault` it has none."""

    value: Any
    data: bytes | bytearray
    """As written, in UTF-8. Of one that is too large, the start."""
    fault: str | None = None
    line: int = 1
    column: int = 1
    depth: int = 0
    """How many lists and objects are open around it. Their keys are values too."""
    is_note: bool = False
    """Whether it is text that people leave around JSON, such as a code fence."""


def values_in(chunks: Iterable[bytes], limit: Limit) -> Iterator[StreamValue]:
    chunks, head, size = iter(chunks), [], 0
    for chunk in chunks:
        head.append(chunk)
        if (size := size + len(chunk)) > WHOLE_BYTES:
            break
    else:
        with suppress(orjson.JSONDecodeError):
            return iter([StreamValue(orjson.loads(data := b"".join(head)), data)])
    return _by_line(chain(head, chunks), limit)


def _by_line(chunks: Iterator[bytes], limit: Limit) -> Iterator[StreamValue]:
    """JSON Lines are parsed as bytes, which is quicker. Any other line starts the `_Splitter`."""
    held, line = bytearray(), 1
    for chunk in chunks:
        held += chunk
        end = held.find(b"\n", -len(chunk))
        while end >= 0 and (value := _object_in(data := held[:end])):
            yield StreamValue(value, data, None, line)
            del held[: end + 1]
            line, end = line + 1, held.find(b"\n")
        # A first line may be a list of any length, whose members are read one at a time.
        if end >= 0 or len(held) > (WHOLE_BYTES if line == 1 else _MOST_AHEAD):
            break
    # A byte that is not UTF-8 is kept, so that it spoils only the value that holds it.
    rest, errors = chain([bytes(held)], chunks), "surrogateescape"
    texts = decoded(rest, errors) if line == 1 else codecs.iterdecode(rest, "utf-8", errors)
    yield from _Splitter(texts, limit, line).values()


def _object_in(line: bytearray) -> Any:
    try:
        return _parsed(line) if line.startswith(b"{") else None
    except (ValueError, RecursionError):
        return None


class _Splitter:
    def __init__(self, texts: Iterator[str], limit: Limit, line: int) -> None:
        self._texts, self._limit = texts, limit
        self._text, self._at, self._has_more = "", 0, True
        self._ahead = WHOLE_BYTES // 4
        self._line, self._column, self._depth = line, 1, 0

    def values(self) -> Iterator[StreamValue]:
        entry = StreamValue(None, b"")
        while self._fill():
            text, at = self._text, self._at
            if gap := _GAP(text, at):
                self._take(gap.end())
            elif self._depth and text[at] in "]}":
                self._take(at + 1)
                self._depth -= 1
            elif not (self._depth or _OPENS(text, at)):
                opening = _NEXT_OPENING(text, at)
                fault = f"line {self._line} is not the start of a JSON value"
                end = len(text) - _OVERLAP if self._has_more else len(text)
                note = self._take(opening.start() if opening else end)
                yield StreamValue(None, _encoded(note), fault, is_note=not _IS_STUMP(note))
            elif whole := self._quickly():
                yield (entry := whole)
            elif self._depth < _MOST_LISTS_ENTERED and (opening := _OPENS_LIST(text, at)):
                self._depth += 2 if self._take(opening.end()).startswith("{") else 1
            else:
                yield (entry := self._by_brackets())
        if self._depth:
            yield StreamValue(None, entry.data, "its JSON is broken: it is cut short")

    def _quickly(self) -> StreamValue | None:
        """The next value, if it is valid and ends in the text at hand."""
        text, at = self._text, self._at
        if self._column == 1 and not self._depth and (end := text.find("\n", at)) > at + 2:
            with suppress(ValueError):
                return self._entry(orjson.loads(data := text[at:end].encode()), data, end)
        with suppress(ValueError, RecursionError):
            value, end = _DECODER.raw_decode(text, at)
            return self._entry(value, text[at:end].encode(), end)
        return None

    def _entry(self, value: Any, data: bytes, end: int) -> StreamValue:
        entry = StreamValue(value, data, None, self._line, self._column, self._depth)
        self._take(end)
        return entry

    def _by_brackets(self) -> StreamValue:
        """The next value, which is too large for `_quickly`, or else is broken."""
        line, column, brackets = self._line, self._column, Brackets()
        data, closed = bytearray(_encoded(self._take(self._at + 1))), None
        while not closed and self._fill():
            closed = brackets.end_in(self._text, self._at, len(self._text))
            part = self._take(closed or len(self._text))
            if len(data) <= self._limit.bytes:
                data += _encoded(part)
        subject = f"the JSON at line {line}, column {column}"
        if closed and len(data) > self._limit.bytes:
            return StreamValue(None, data[:WHOLE_BYTES], self._limit.refusal(subject))
        # Large values come together, and the next can then be read quickly.
        self._ahead = max(self._ahead, min(2 * len(data), _MOST_AHEAD))
        try:
            return StreamValue(_parsed(data), data, None, line, column, self._depth)
        except json.JSONDecodeError as error:
            self._text, self._at, self._has_more, self._depth = "", 0, False, 0
            column = error.colno + column - 1 if error.lineno == 1 else error.colno
            place = f"line {line + error.lineno - 1}, column {column}"
            cause = error.msg.removesuffix(" at")
            fault = f"its JSON is broken at {place}: {cause}. Nothing after that was read"
        except UnicodeDecodeError as error:
            line += data.count(b"\n", 0, error.start)
            fault = f"line {line} is not UTF-8 text (save the file as UTF-8)"
        except RecursionError:
            fault = too_deep(subject)
        except ValueError:
            fault = f"{subject} holds a number with thousands of digits (put it in quotes)"
        return StreamValue(None, data, fault)

    def _take(self, end: int) -> str:
        taken, self._at = self._text[self._at : end], end
        self._column += len(taken)
        if (last := taken.rfind("\n")) >= 0:
            self._line, self._column = self._line + taken.count("\n"), len(taken) - last
        return taken

    def _fill(self) -> bool:
        """Read on if little is at hand, and say whether anything is left."""
        if self._has_more and (size := len(self._text) - self._at) < self._ahead:
            parts = [self._text[self._at :]]
            try:
                while size < 2 * self._ahead:
                    parts.append(next(self._texts))
                    size += len(parts[-1])
            except StopIteration:
                self._has_more = False
            except UnicodeError:
                raise ValueError("it is not UTF-8 text (save the file as UTF-8)") from None
            self._text, self._at = "".join(parts), 0
        return self._at < len(self._text)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _parsed(data: bytearray) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # orjson is faster, but refuses half an emoji, which JavaScript writes.
        return json.loads(data.decode())


class Brackets:
    """Finds where a value ends, without parsing it. It starts inside the first bracket."""

    def __init__(self) -> None:
        self._depth = 1
        self._unfinished = b""
        """The quote of a string that is still open, and a backslash that waits for its sign."""

    def end_in(self, text: str, start: int, end: int) -> int | None:
        """The offset after the value's last bracket, if that is in this part of `text`."""
        size = _BLOCK
        while start < end:
            block = text[start : min(start + size, end)]
            if self._passes(block):
                start += len(block)
            elif len(block) == 1:
                return start + 1
            else:
                size = (len(block) + 1) // 2
        return None

    def _passes(self, block: str) -> bool:
        """Move past `block`, unless the value ends in it. No step is a Python loop, for speed."""
        signs = self._unfinished + block.encode("ascii", "replace")
        signs = signs.replace(b"\\\\", b"").replace(b'\\"', b"")
        between_quotes = signs.translate(_STEPS, _UNCOUNTED).replace(b'""', b"").split(b'"')
        steps = memoryview(b"".join(between_quotes[::2])).cast("b")
        depths = list(accumulate(steps, initial=self._depth))
        if 0 in depths:
            return False
        self._depth = depths[-1]
        quote = b'"' if len(between_quotes) % 2 == 0 else b""
        self._unfinished = quote + b"\\" if signs.endswith(b"\\") else quote
        return True
