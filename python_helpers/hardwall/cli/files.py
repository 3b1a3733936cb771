"""Reads the files, folders and standard input that a command is given."""

import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any

STDIN = Path("-")


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path, with a folder replaced by the files under it that are not hidden."""
    for path in paths:
        if path == STDIN or not path.is_dir():
            yield path
        else:
            yield from map(Path, files_under(path))


def files_under(folder: Path, left_out: Collection[str] = ()) -> Iterator[str]:
    """Sorted, without what is hidden or `left_out`. Text, since a `Path` is slow to make."""

    def entries(path: str | Path) -> list[os.DirEntry[str]]:
        with os.scandir(path) as found:
            return sorted(found, key=attrgetter("name"), reverse=True)

    pending = entries(folder)
    while pending:
        entry = pending.pop()
        if entry.name.startswith(".") or entry.name in left_out:
            continue
        if entry.is_dir(follow_symlinks=False):
            pending += entries(entry.path)
        elif entry.is_file():
            yield entry.path.removeprefix(os.curdir + os.sep)


def read_text(path: Path) -> str:
    data = sys.stdin.buffer.read() if path == STDIN else path.read_bytes()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}, is not UTF-8 text. Save it as UTF-8.") from None


def strict_json(text: str) -> Any:
    """`json.loads`, but refusing what it would silently guess at or could not write back."""

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            keys = sorted(key for key, _ in pairs)
            twice = next(key for key, following in pairwise(keys) if key == following)
            raise ValueError(f'the key "{twice}" occurs twice in one object')
        return result

    def number(written: str) -> float:
        if float(written) - float(written) != 0:
            raise ValueError(f"{written} is not a number that JSON can carry")
        return float(written)

    try:
        return json.loads(
            text, object_pairs_hook=members, parse_float=number, parse_constant=number
        )
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def read_schema(path: Path | None) -> Any:
    if path is None:
        return None
    text = read_text(path)
    try:
        schema = strict_json(text)
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}.") from None
    if not isinstance(schema, dict | bool):
        raise ValueError(f'{path} must hold a JSON Schema, such as {{"type": "object"}}.')
    return schema
