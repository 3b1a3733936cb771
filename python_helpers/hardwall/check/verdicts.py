"""Reads every reply in the given files against the contract or a schema."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from hardwall.check.replies import Layout, SavedReply, replies_in
from hardwall.core.extractor import root_schemas
from hardwall.core.items import reply_in
from hardwall.files.finding import find_files
from hardwall.quick import quick_extractor, quick_normalizer


class Verdict(NamedTuple):
    reply: SavedReply
    result: dict[str, Any]
    """What `normalize` or `extract` made of the reply."""


def check_replies(
    paths: Iterable[Path],
    *,
    schema: Any,
    data_schema: Any,
    field: str,
    layout: Layout,
    language: str,
    formats: bool,
) -> list[Verdict]:
    """With a `schema` each reply is extracted, and otherwise normalised."""
    read = quick_normalizer(data_schema, language=language, formats=formats)
    if schema is not None:
        read = quick_extractor(schema, formats=formats)
    wants_list = any(root.get("type") == "array" for root in root_schemas(schema))
    verdicts = []
    for file in find_files(paths, suffixes=None):
        for reply in replies_in(Path(file.path), layout, column=field, split_lists=not wants_list):
            value = reply_in(reply.value, field) if isinstance(reply.value, dict) else reply.value
            verdicts.append(Verdict(reply, read(value)))
    if not verdicts:
        raise ValueError("The input is empty, so there is no reply to check.")
    return verdicts
