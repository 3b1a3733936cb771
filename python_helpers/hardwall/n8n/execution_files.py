"""Finds executions and copied outputs in a file, without holding a large one in memory."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import orjson

from hardwall.n8n.copied_output import is_copied_output
from hardwall.n8n.executions import is_execution
from hardwall.n8n.exports import decode, documents_in, is_workflow
from hardwall.n8n.flatted import is_flatted
from hardwall.n8n.workflow import Json

_WRAPPER_KEYS = ("data", "json", "executions", "results", "body")
_OPENS_FLATTED = re.compile(rb'(?:\{"data":)?\[\{[^{]*"resultData":"').match
_OPENING = re.compile(r'\s+|(?:\{\s*"data"\s*:\s*)?\[').match
_BETWEEN = re.compile(r"[\s,:]+|[\]}]").match
_AHEAD = 200
WHOLE_BYTES = 4 << 20
"""A file up to this size is parsed in one piece."""


class NotAnExecutionError(ValueError):
    """The file is something else. A plain `ValueError` is an execution that cannot be read."""


def read_executions(file: BinaryIO) -> Iterator[Json]:
    """Takes one, a list, a page of the API or JSON Lines. Raises `ValueError` if there is none."""
    count, hint = 0, ""
    for value in _values(file):
        pending = [value]
        while pending:
            if is_flatted(value := pending.pop()):
                value = {"data": value}
            if isinstance(value, list):
                pending += reversed(value)
            elif not isinstance(value, dict):
                continue
            elif is_execution(value) or is_copied_output(value):
                count += 1
                yield value
            else:
                hint = hint or _what_else(value)
                pending += [value[key] for key in _WRAPPER_KEYS if key in value]
    if not count:
        raise NotAnExecutionError(hint or "it is JSON, but holds no n8n execution")


def _what_else(value: Json) -> str:
    if is_workflow(value):
        return "it is a workflow, not an execution of one (`hardwall lint` reads workflows)"
    if "output" in value:
        return "it is an agent's output without intermediateSteps (trace the execution instead)"
    return ""


def _values(file: BinaryIO) -> Iterator[Any]:
    head = file.read(WHOLE_BYTES).removeprefix(codecs.BOM_UTF8)
    if not (more := file.read(1)) or json.detect_encoding(head) != "utf-8":
        return iter(_parsed(head + more + file.read()))
    head += more
    if b"\n{" in head and head.startswith(b'{"'):
        return _lines(chain(io.BytesIO(head + file.readline()), file))
    opening = b"".join(head[:200].split())
    if opening.startswith((b"[", b'{"data":[')) and not _OPENS_FLATTED(opening):
        return _members(_Rejoined(head, file))
    return iter(_parsed(head + file.read()))


def _parsed(data: bytes) -> list[Any]:
    try:
        return [orjson.loads(data)]
    except orjson.JSONDecodeError:
        pass
    try:
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
        documents = documents_in(text)
    except ValueError as error:
        if _is_about_runs(data.decode(json.detect_encoding(data), "replace")):
            raise
        raise NotAnExecutionError(str(error)) from None
    # Notes may follow the JSON, but an execution that was cut short must not pass for one.
    _, end = json.JSONDecoder().raw_decode(text, documents[-1].start)
    if _is_about_runs(text[end:]):
        raise ValueError(f"its JSON is broken after line {text.count(chr(10), 0, end) + 1}")
    return [document.value for document in documents]


def _is_about_runs(text: str) -> bool:
    return any(key in text for key in ('"startedAt"', '"resultData"', '"intermediateSteps"'))


def _lines(lines: Iterator[bytes]) -> Iterator[Any]:
    for number, line in enumerate(lines, 1):
        try:
            yield from () if line.isspace() else _parsed(line)
        except ValueError:
            raise ValueError(f"line {number} is not one whole JSON value") from None


class _Rejoined:
    """A stream with what was already read put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def read(self, size: int) -> bytes:
        return self._head.read(size) or self._rest.read(size)


def _members(stream: _Rejoined) -> Iterator[Any]:
    """The members of lists, bare or in pages of the API, one at a time.

    Streaming parsers refuse two things that JavaScript writes: half an emoji, and huge numbers.
    """
    decoder, parse = codecs.getincrementaldecoder("utf-8")(), json.JSONDecoder().raw_decode
    text, at, depth, wanted, has_more = "", 0, 0, _AHEAD, True
    while at < len(text) or has_more:
        if has_more and len(text) - at < wanted:
            has_more = bool(chunk := stream.read(max(wanted, WHOLE_BYTES // 4)))
            text, at = text[at:] + decoder.decode(chunk, not has_more), 0
        elif mark := (_BETWEEN if depth else _OPENING)(text, at):
            depth += sum(map(mark[0].count, "[{")) - sum(map(mark[0].count, "]}"))
            at = mark.end()
        else:
            try:
                value, at = parse(text, at)
            except RecursionError:
                raise ValueError("its JSON is nested too deeply") from None
            except json.JSONDecodeError as error:
                is_at_end = len(text) - error.pos < 10 or error.msg.startswith("Unterminated")
                if not (has_more and is_at_end):
                    raise ValueError(f"its JSON is broken: {error.msg}") from None
                wanted = 2 * (len(text) - at)
            else:
                wanted = _AHEAD
                yield value
    if depth:
        raise ValueError("its JSON is broken: it is cut short")
