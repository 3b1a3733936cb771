"""`core` as Python programs call it: with a schema on every call, compiled only on the first."""

import marshal
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from hardwall.core.schema.examples import schema_from_example
from hardwall.core.validator import compile_schema
from hardwall.quick import quick_extractor, quick_normalizer

Result = TypeVar("Result")

_normalize_by_default = quick_normalizer()


def normalize(
    reply: Any,
    data_schema: Any = None,
    *,
    data_example: Any = None,
    language: str = "en",
    formats: bool = False,
) -> dict[str, Any]:
    """The contract in a reply, or a `needs_human` contract that says why there is none.

    `data_schema`, or the schema made from `data_example`, applies to `data` when the status is
    `resolved`. A bad reply never raises; a bad schema or language raises `ValueError`.
    """
    if data_schema is None and data_example is None and language == "en":
        return _normalize_by_default(reply)
    settings = {"language": language, "formats": formats}
    return _compiled(quick_normalizer, data_schema, data_example, settings)(reply)


def extract(
    reply: Any, schema: Any = None, *, example: Any = None, formats: bool = False
) -> dict[str, Any]:
    """`{"output": value, "hardwall": report}` for the one value in a reply that fits.

    Give a `schema` or an `example`. `output` is None in a refusal. A bad reply never raises; a bad
    schema raises `ValueError`.
    """
    return _compiled(quick_extractor, schema, example, {"formats": formats})(reply)


def validate(
    value: Any, schema: Any = None, *, example: Any = None, formats: bool = False
) -> list[dict[str, str]]:
    """List a value's violations of a `schema` or an `example`. A bad one raises `ValueError`."""
    return _compiled(compile_schema, schema, example, {"formats": formats})(value)


def given_schema(schema: Any, example: Any) -> Any:
    """The schema, or the one made from the example, or None if there is neither."""
    if example is None:
        return schema
    if schema is not None:
        raise ValueError("Give a schema or an example, not both.")
    return schema_from_example(example)


def _compiled(
    compiler: Callable[..., Callable[[Any], Result]],
    schema: Any,
    example: Any,
    settings: dict[str, Any],
) -> Callable[[Any], Result]:
    try:
        # Unlike JSON or equality, marshal tells 1 from True and a tuple from a list.
        frozen = marshal.dumps((schema, example, settings))
    except ValueError:  # The schema holds more than built-in values, such as an OrderedDict.
        return compiler(given_schema(schema, example), **settings)
    return _compiled_copy(compiler, frozen)


@lru_cache(maxsize=256)
def _compiled_copy(
    compiler: Callable[..., Callable[[Any], Any]], frozen: bytes
) -> Callable[[Any], Any]:
    """Compiles a copy, so that the caller stays free to change the schema."""
    schema, example, settings = marshal.loads(frozen)
    return compiler(given_schema(schema, example), **settings)
