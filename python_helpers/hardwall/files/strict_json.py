"""Reads JSON whose every value matters, such as a schema or a reply."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from hardwall.files.reading import read_text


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


def read_strict_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return strict_json(text)
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}.") from None
