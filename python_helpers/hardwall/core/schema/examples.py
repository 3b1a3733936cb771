"""Makes a schema from an example of the value."""

from typing import Any

from hardwall.core.schema.faults import it_is, json_kind
from hardwall.core.schema.parts import MAX_SCHEMA_LEVELS


def schema_of_samples(samples: list[Any], depth: int) -> dict[str, Any]:
    """The schema that all the values found at one place of the example fit."""
    # Each level of an example takes up to two of its schema.
    if 2 * depth > MAX_SCHEMA_LEVELS:
        raise ValueError("The example is nested too deeply. Flatten it.")
    types = [*{json_kind(sample).replace("integer", "number"): None for sample in samples}]
    if any(name.startswith("not ") for name in types):
        raise ValueError("The example must hold only JSON values.")
    if types == ["null"]:
        return {}
    schema: dict[str, Any] = {"type": types if len(types) > 1 else types[0]}
    objects = [sample for sample in samples if isinstance(sample, dict)]
    fields: dict[str, list[Any]] = {}
    for sample in objects:
        for name, value in sample.items():
            fields.setdefault(name, []).append(value)
    if fields:
        schema["properties"] = {name: schema_of_samples(fields[name], depth + 1) for name in fields}
        schema["required"] = [name for name in fields if len(fields[name]) == len(objects)]
    members = [member for sample in samples if isinstance(sample, list) for member in sample]
    return schema | {"items": schema_of_samples(members, depth + 1)} if members else schema


def schema_from_example(example: Any) -> dict[str, Any]:
    """A schema that requires each field of the example, with its type, and allows others.

    A field that is only ever null may hold anything. One that a list's member lacks is optional.
    """
    if not isinstance(example, (dict, list)):
        wanted = 'an object or a list, such as {"city": "Lima"}'
        raise ValueError(f"The example must be {wanted}, but {it_is(example)}.")
    return schema_of_samples([example], 0)


def chosen_schema(schema: Any, example: Any) -> Any:
    return schema if example is None else schema_from_example(example)
