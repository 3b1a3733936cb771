"""Turns a file, or standard input, into text. Files are UTF-8 or UTF-16, with or without a BOM."""

import codecs
import json
import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

STDIN = Path("-")
_CHUNK_BYTES = 1 << 16


def chunks_of(path: str | os.PathLike[str]) -> Iterator[bytes]:
    """The bytes of a file, or for `-` of standard input, a part at a time."""
    if os.fspath(path) == "-":
        yield from iter(partial(sys.stdin.buffer.read, _CHUNK_BYTES), b"")
        return
    with open(path, "rb", buffering=0) as file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")


def decoded(chunks: Iterable[bytes], errors: str = "strict") -> Iterator[str]:
    """The text of a stream, a part at a time."""
    chunks = iter(chunks)
    head = b"".join(islice(chunks, 4))
    return codecs.iterdecode(chain([head], chunks), json.detect_encoding(head), errors)


def read_text(path: Path) -> str:
    data = b"".join(chunks_of(path))
    try:
        return "".join(decoded([data]))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, len(data) - len(error.object) + error.start) + 1
        raise ValueError(f"{path}, line {line}, is not UTF-8 text. Save it as UTF-8.") from None


def encoded_like(original: bytes, text: str) -> bytes:
    """`text` in the encoding that `original` has, with its BOM if it has one."""
    encoding: str = json.detect_encoding(original)
    # Python's "utf-16" reads both byte orders, but writes only the little-endian one.
    if not original.startswith("".encode(encoding)):
        encoding, text = f"{encoding}-be", f"\ufeff{text}"
    return text.encode(encoding, "surrogateescape")
