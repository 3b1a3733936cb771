"""Values of node parameters: a `str` is always text, and only an `Expression` is evaluated."""

import json
import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Expression:
    """A template that n8n evaluates, such as `Order {{ $json.id }}`. Never build it from input."""

    template: str


def from_ai(key: str, description: str) -> Expression:
    """A tool argument that the model fills in."""
    # n8n reads these arguments with a parser of its own, which knows no escape for a line break,
    # and it ends the expression at the first "}}" even inside a string.
    key, description = (
        json.dumps(re.sub(r"}(?=})", "} ", " ".join(text.split())), ensure_ascii=False)
        for text in (key, description)
    )
    return Expression(f'{{{{ $fromAI({key}, {description}, "string") }}}}')


def encode(value: Any) -> Any:
    """`value` as n8n stores it, where a leading "=" marks an expression."""
    match value:
        case Expression(template):
            return f"={template}"
        case str() if value.startswith("="):
            quoted = re.sub(r"[{}$]", lambda sign: f"\\u{ord(sign[0]):04x}", json.dumps(value))
            return f"={{{{ {quoted} }}}}"
        case dict():
            return {key: encode(entry) for key, entry in value.items()}
        case list():
            return [encode(entry) for entry in value]
    return value
