"""A model of the sandbox in which a default n8n 2.x runs Python Code nodes.

It is for tests: it tells you whether n8n would run your code, and what would come out. It is not a
security boundary. The code runs in this process with your rights, so give it only code you trust.
"""

import builtins
import json
import math
import textwrap
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from types import CodeType
from typing import Any, NoReturn

from hardwall.snippets.sandbox_items import Item, fields_as_item, to_items
from hardwall.snippets.sandbox_rules import SandboxViolation, find_violations

# The manual imports `find_violations` from here.
__all__ = ["find_violations", "run_code"]

DENIED_BUILTINS = frozenset(
    {
        *("__build_class__", "object", "type"),
        *("compile", "eval", "exec", "breakpoint", "input", "open", "memoryview"),
        *("delattr", "getattr", "hasattr", "setattr", "dir", "globals", "locals", "vars"),
        *("copyright", "credits", "help", "license"),
    }
)


class SandboxError(Exception):
    """n8n would fail the node, or hang on it."""


class CodeRefusedError(SandboxError):
    """The code broke a static rule, so none of it ran."""

    def __init__(self, violations: list[SandboxViolation]) -> None:
        super().__init__("\n".join(f"Line {line}: {message}" for line, message in violations))
        self.violations = violations


class CodeFailedError(SandboxError):
    """The code raised. Like n8n, the message is the bare text; the exception is the `__cause__`."""


def run_code(code: str, items: Sequence[Item], *, per_item: bool = False) -> list[Item]:
    """Run a Code-node body on `items`, each `{"json": ...}`, and return the items n8n would emit.

    `per_item` is the mode "Run Once for Each Item". `items` is left untouched.
    """
    linked = [{**item, "pairedItem": {"item": index}} for index, item in enumerate(items)]
    result = execute(code, _through_javascript(linked), per_item=per_item)
    try:
        return to_items(result, len(items))
    except ValueError as error:
        raise SandboxError(str(error)) from None


def execute(code: str, items: list[Item], *, per_item: bool = False, query: Any = None) -> Any:
    """The runner's half of `run_code`: the value that n8n receives, before it checks the shape.

    A Code Tool is this with no items and its input as `query`.
    """
    _check(code)
    try:
        result = _run(_compiled(code), items, per_item, query)
        # The runner sends UTF-8, so a lone surrogate anywhere in the result fails here.
        sent = json.dumps(result, default=str, ensure_ascii=False).encode()
    except (Exception, SystemExit) as error:
        raise CodeFailedError(str(error)) from error
    return json.loads(sent, parse_int=_double, parse_float=_double, parse_constant=_refuse_constant)


@lru_cache(maxsize=32)
def _check(code: str) -> None:
    if violations := find_violations(code):
        raise CodeRefusedError(violations)


@lru_cache(maxsize=32)
def _compiled(code: str) -> CodeType:
    # Indenting the text, and not the syntax tree, changes multi-line strings as n8n does.
    return compile(f"def code_node():\n{textwrap.indent(code, '    ')}\n", "<Code node>", "exec")


def _run(program: CodeType, items: list[Item], per_item: bool, query: Any) -> Any:
    allowed = {name: value for name, value in vars(builtins).items() if name not in DENIED_BUILTINS}
    allowed.update({"__import__": _refuse_import, "print": _print})

    def call(**variables: Any) -> Any:
        scope = {"__builtins__": allowed, **variables}
        exec(program, scope)
        return scope["code_node"]()

    if not per_item:
        return call(_items=items, _query=query)
    results = [call(_item=item) for item in items]
    return [
        {**_single_item(result), "pairedItem": {"item": index}}
        for index, result in enumerate(results)
        if result is not None
    ]


def _single_item(result: Any) -> Item:
    if not isinstance(result, dict):
        return {"json": result}
    if "json" in result:
        return {key: result[key] for key in ("json", "binary") if key in result}
    return fields_as_item(result)


def _through_javascript(value: Any) -> Any:
    return json.loads(
        json.dumps(value), parse_int=_double, parse_float=_double, parse_constant=lambda _: None
    )


def _double(text: str) -> int | float | None:
    """A JSON number as JavaScript writes it back: 1.0 is 1, and large integers are rounded."""
    number = float(text)
    if not math.isfinite(number):
        return None
    return int(Decimal(repr(number))) if number.is_integer() and abs(number) < 1e21 else number


def _refuse_constant(token: str) -> NoReturn:
    raise SandboxError(f"The result holds {token}, which is not JSON. n8n would hang on it.")


def _refuse_import(name: str, *_: Any, **__: Any) -> NoReturn:
    raise ImportError(f"The import of {name} is not allowed.")


def _print(*_: Any) -> None:
    """n8n's `print` writes to the browser's console and takes no keyword."""
