"""The schemas and examples in the output parsers of public workflows, with values to check."""

import copy
import json
import random
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.halves import is_in_half
from benchmarks.harm.collection import workflows_with
from hardwall import compile_schema, schema_from_example
from hardwall.testing.scripts.samples import Filler

PARSER = "@n8n/n8n-nodes-langchain.outputParserStructured"
INVALID_VALUES = 6


class Parser(NamedTuple):
    schema: Any
    valid: Any
    """The user's example, or a value made from the user's schema."""
    invalid: list[Any]
    """That value, each time with one field left out or one part of another type."""


def parsers_in(folder: Path) -> Iterator[Parser]:
    """Each distinct schema of one half, if it compiles and the value made from it is valid."""
    found = {}
    for _, workflow in workflows_with(PARSER, folder):
        for node in workflow["nodes"]:
            if node.get("type") == PARSER:
                with suppress(ValueError):
                    schema, valid = _schema_and_value(node.get("parameters", {}))
                    found[json.dumps(schema, sort_keys=True)] = schema, valid
    for text, (schema, valid) in found.items():
        if is_in_half(text) and not (check := compile_schema(schema))(valid):
            places = [*_places(valid)]
            draw = random.Random(text)
            changed = (_spoiled(valid, draw.choice(places), draw) for _ in range(100))
            if invalid := [value for value in changed if check(value)][:INVALID_VALUES]:
                yield Parser(schema, valid, invalid)


def _schema_and_value(parameters: dict[str, Any]) -> tuple[Any, Any]:
    written = parameters.get("inputSchema") or parameters.get("jsonSchema")
    if not written:
        example = json.loads(parameters.get("jsonSchemaExample", "").removeprefix("="))
        return schema_from_example(example), example
    compile_schema(schema := json.loads(written.removeprefix("=")))
    return schema, json.loads(json.dumps(Filler(schema, "The parcel left on Friday.").value()))


def _places(value: Any, steps: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    yield steps
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from _places(value[step], (*steps, step))


def _spoiled(value: Any, steps: tuple[Any, ...], draw: random.Random) -> Any:
    holder = [copy.deepcopy(value)]
    parent: Any = holder
    *path, last = (0, *steps)
    for step in path:
        parent = parent[step]
    if isinstance(last, str) and draw.random() < 0.5:
        del parent[last]
    else:
        parent[last] = draw.choice([None, 7 if isinstance(parent[last], str) else "not known"])
    return holder[0]
