"""Reads a team file, and reports its mistakes by line."""

import difflib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from hardwall.core.schema.faults import written_path
from hardwall.files.reading import STDIN, read_text
from hardwall.files.strict_json import strict_json
from hardwall.n8n.builders.copied import (
    portable,
    read_actions,
    read_approval,
    read_model,
    read_tool,
    read_trigger,
)
from hardwall.secrets import is_secret_name
from hardwall.team.checks.team import find_faults
from hardwall.team.document import Document, KeyPath, Mistake, Objections, TeamFileError
from hardwall.team.model import FORMAT_VERSION, TeamFile, json_schema

_MESSAGES = {
    "model_type": "This must be a group of keys and values, indented on the lines below.",
    "dict_type": "This must be a group of keys and values, indented on the lines below.",
    "list_type": 'This must be a list: start each entry with "- ".',
    "string_type": "This must be text. Put it in quotes if it holds ': ' or starts with { or [.",
    "string_too_short": "This is empty.",
    "too_short": "This is empty.",
    "int_parsing": "This must be a whole number.",
    "int_from_float": "This must be a whole number.",
    "int_type": "This must be a whole number.",
    "float_parsing": "This must be a number, with a point for decimals, as in 0.5.",
    "float_type": "This must be a number, with a point for decimals, as in 0.5.",
    "bool_parsing": "This must be true or false.",
}
_HOLDERS = "trigger", "model", "needs_attention", "orchestrator", "specialists", "tools"
_READERS: dict[str | int, Callable[[Any], object]] = {
    "trigger": read_trigger,
    "model": read_model,
    "approval": read_approval,
    "deliver": read_actions,
    "notify": read_actions,
}
"""By what a copy is used as. Any other is a tool."""


def read_team_file(file: Path) -> tuple[TeamFile, list[Path]]:
    """The team, and the files that it was read from."""
    if file != STDIN and not file.exists():
        raise ValueError(f"There is no {file}. `hardwall init` writes one.")
    inputs = [file]

    def read_file(name: str) -> str:
        inputs.append((file.parent / name).absolute())
        return read_text(inputs[-1])

    return read_team(read_text(file), read_file), inputs


def read_team(text: str, read_file: Callable[[str], str]) -> TeamFile:
    """The team in `text`. `read_file` gives the text of a file that holds copied nodes.

    Raises `TeamFileError` with every mistake that it could find.
    """
    document = Document(text)

    def refuse_if(faults: Objections) -> None:
        mistakes = [
            Mistake(document.line(place), f"{written_path('', place)}: {why}" if place else why)
            for place, why in faults
        ]
        if mistakes:
            raise TeamFileError(mistakes)

    refuse_if(_format_faults(document.value))
    # A number or boolean where text belongs is that text, as it was spelled.
    for error in _errors(document.value):
        if error["type"] == "string_type":
            document.read_as_text(error["loc"])
    refuse_if(map(_explained, _errors(document.value)))
    refuse_if(_load_nodes(document.value, read_file))
    team = TeamFile.model_validate(document.value)
    refuse_if(find_faults(team))
    return team


def _format_faults(value: Any) -> Objections:
    if not isinstance(value, dict):
        yield (), "This is not a team file. `hardwall init` writes one."
    elif "version" not in value:
        yield (), f'A team file starts with "version: {FORMAT_VERSION}".'
    elif isinstance(value["version"], int) and value["version"] > FORMAT_VERSION:
        yield ("version",), f"This Hardwall reads version {FORMAT_VERSION}. Upgrade Hardwall."


def _errors(value: Any) -> list[ErrorDetails]:
    try:
        TeamFile.model_validate(value)
    except ValidationError as error:
        return error.errors()
    return []


def _explained(error: ErrorDetails) -> tuple[KeyPath, str]:
    place = tuple(step for step in error["loc"] if step != "[key]")
    if error["type"] == "missing":
        return place[:-1], f'"{place[-1]}" is missing.'
    if error["type"] == "extra_forbidden":
        return place, _unknown_key(place)
    if error["type"] == "model_type" and place[-1] == "credential":
        return place, "Give its type too, as in { type: bearer, name: Shop API }."
    if error["type"] == "dict_type" and place[-1] in ("required", "arguments"):
        return place, 'Give each its description, with no "- ", as in order_id: The order number.'
    if error["type"] == "string_type" and error["input"] is None:
        return place, "This is empty."
    if error["type"] == "literal_error" and place == ("trigger", "type"):
        return place, f'This must be {error["ctx"]["expected"]}. Copy any other under "node".'
    if error["type"] == "string_pattern_mismatch" and str(place[-1]).endswith("workflow"):
        return place, "Give the workflow's id, which is the last part of its URL."
    if error["type"] == "too_long":
        return place, "This may have {max_length} entries, not {actual_length}.".format(
            **error["ctx"]
        )
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "This must")
    return place, _MESSAGES.get(error["type"], f"{message.rstrip('.')}.")


def _unknown_key(place: KeyPath) -> str:
    schema = json_schema()
    part = schema
    for step in place[:-1]:
        part = (
            part.get("properties", {}).get(step)
            or part.get("items")
            or part["additionalProperties"]
        )
        part = next((p for p in part.get("anyOf", ()) if "$ref" in p), part)
        part = schema["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part
    keys = list(part["properties"])
    if near := difflib.get_close_matches(str(place[-1]).lower(), keys, 1, 0.7):
        return f'There is no such key. Did you mean "{near[0]}"?'
    if "credential" in keys and is_secret_name(str(place[-1])):
        return 'A build holds no key. Store it in n8n, and give its name as "credential".'
    return f"There is no such key here. Check its indentation, or use: {', '.join(keys)}."


def _load_nodes(team: dict[str, Any], read_file: Callable[[str], str]) -> Objections:
    for place, holder in list(_copies(team, ())):
        node = holder[place[-1]]
        try:
            if isinstance(node, str):
                node = strict_json(node if node.lstrip().startswith("{") else read_file(node))
            holder[place[-1]] = portable(node)
            use = place[-2] if place[-1] == "node" else place[-1]
            _READERS.get(use, read_tool)(holder[place[-1]])
        except OSError as error:
            yield place, f"The file cannot be read: {error.strerror}."
        except json.JSONDecodeError as error:
            yield place, f"The copied node is not JSON, on its line {error.lineno}: {error.msg}."
        except (ValueError, RecursionError) as error:
            yield place, str(error)


def _copies(part: Any, place: KeyPath) -> Iterator[tuple[KeyPath, dict[str | int, Any]]]:
    """Where copied nodes stand, and the group of keys that holds each."""
    if isinstance(part, list):
        for index, entry in enumerate(part):
            yield from _copies(entry, (*place, index))
    elif isinstance(part, dict):
        for key, entry in part.items():
            if key in ("node", "approval", "deliver", "notify") and entry is not None:
                yield (*place, key), part
            elif key in _HOLDERS:
                yield from _copies(entry, (*place, key))
