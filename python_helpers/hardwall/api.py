"""`core`'s reader as Python programs call it."""

from typing import Any

from hardwall.core.extractor import extractor
from hardwall.core.normalizer import normalizer
from hardwall.quick import read_quickly


def normalize(
    reply: Any, data_schema: Any = None, *, language: str = "en", formats: bool = False
) -> dict[str, Any]:
    """The contract in a reply, or a `needs_human` contract that says why there is none.

    `data_schema` applies to `data` when the status is `resolved`. A bad reply never raises; a bad
    schema or language raises `ValueError`.
    """
    return normalizer(data_schema, language=language, formats=formats, read=read_quickly)(reply)


def extract(reply: Any, schema: Any, *, formats: bool = False) -> dict[str, Any]:
    """`{"output": value, "hardwall": report}` for the one value of this schema in a reply.

    `output` is None in a refusal. A bad reply never raises; a bad schema raises `ValueError`.
    """
    return extractor(schema, formats=formats, read=read_quickly)(reply)
