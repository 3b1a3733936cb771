"""`core` as Python programs call it: with a schema on every call, compiled only on the first."""

import marshal
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeVar

from hardwall.core.extractor import extractor
from hardwall.core.normalizer import normalizer
from hardwall.core.validator import compile_schema
from hardwall.quick import read_quickly

Result = TypeVar("Result")

_normalizer = partial(normalizer, read=read_quickly)
_extractor = partial(extractor, read=read_quickly)


def normalize(
    reply: Any, data_schema: Any = None, *, language: str = "en", formats: bool = False
) -> dict[str, Any]:
    """The contract in a reply, or a `needs_human` contract that says why there is none.

    `data_schema` applies to `data` when the status is `resolved`. A bad reply never raises; a bad
    schema or language raises `ValueError`.
    """
    return _compiled(_normalizer, data_schema, {"language": language, "formats": formats})(reply)


def extract(reply: Any, schema: Any, *, formats: bool = False) -> dict[str, Any]:
    """`{"output": value, "hardwall": report}` for the one value of this schema in a reply.

    `output` is None in a refusal. A bad reply never raises; a bad schema raises `ValueError`.
    """
    return _compiled(_extractor, schema, {"formats": formats})(reply)


def validate(value: Any, schema: Any, *, formats: bool = False) -> list[dict[str, str]]:
    """List a value's violations of a schema. A bad schema raises `ValueError`."""
    return _compiled(compile_schema, schema, {"formats": formats})(value)


def _compiled(
    compiler: Callable[..., Callable[[Any], Result]], schema: Any, settings: dict[str, Any]
) -> Callable[[Any], Result]:
    try:
        # Unlike JSON or equality, this tells 1 from True and a tuple from a list.
        frozen = marshal.dumps((schema, settings))
    except ValueError:  # It holds more than built-in values, such as an OrderedDict.
        return compiler(schema, **settings)
    return _compiled_copy(compiler, frozen)


@lru_cache(maxsize=256)
def _compiled_copy(
    compiler: Callable[..., Callable[[Any], Any]], frozen: bytes
) -> Callable[[Any], Any]:
    """Compiles a copy, so that the caller stays free to change the schema."""
    schema, settings = marshal.loads(frozen)
    return compiler(schema, **settings)
