"""Values of node parameters: a `str` is always text, and only an `Expression` is evaluated."""

import json
import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Expression:
    """A template that n8n evaluates, such as `Order {{ $json.id }}`. Never build it from input."""

    template: str


@dataclass(frozen=True)
class Verbatim:
    """A value that is already as n8n stores it, such as a parameter of a copied node."""

    value: Any


# n8n finds $fromAI in every parameter of a tool, even in plain text and inside a string.
_FROM_AI = re.compile(r"\$(?=fromAI\s*\()", re.IGNORECASE)
# n8n refuses an expression that has ".constructor" anywhere, even inside a string.
_CONSTRUCTOR = re.compile(r"\.(?=\s*constructor)")
_UNREADABLE = re.compile(
    r"constructor.*|prototype|caller|callee|arguments|binding|mainModule|dlopen|execve"
    r"|[gs]etPrototypeOf|getOwnPropertyDescriptors?|definePropert(?:y|ies)|prepareStackTrace"
    r"|getBuiltinModule|loadEnvFile"
)


def is_unreadable(field: str) -> bool:
    """Whether n8n's sandbox fails an expression that reads a field of this name."""
    return bool(_UNREADABLE.fullmatch(field))


def from_ai(key: str, description: str, kind: str = "string") -> Expression:
    """A tool argument that the model fills in."""
    return Expression(f"{{{{ {from_ai_call(key, description, kind)} }}}}")


def from_ai_call(key: str, description: str, kind: str = "string") -> str:
    """`from_ai` as JavaScript, for use inside a larger expression."""
    # n8n reads these arguments with a parser of its own, which knows no escapes beyond quotes,
    # and it ends the expression at the first "}}" even inside a string.
    description = re.sub(r"}(?=})", "} ", " ".join(description.split()))
    # A word joiner, which shows as nothing, hides $fromAI and ".constructor" from n8n.
    description = _CONSTRUCTOR.sub(".\u2060", _FROM_AI.sub("$\u2060", description))
    arguments = (json.dumps(text, ensure_ascii=False) for text in (key, description, kind))
    return f"$fromAI({', '.join(arguments)})"


def string_literal(text: str) -> str:
    """JavaScript for `text`, in which n8n finds nothing to act on."""
    quoted = json.dumps(text, ensure_ascii=False)
    signs = rf"[{{}}$\u2028\u2029]|{_CONSTRUCTOR.pattern}"
    return re.sub(signs, lambda sign: f"\\u{ord(sign[0]):04x}", quoted)


def template_text(text: str) -> str:
    """`text` as a part of an `Expression`'s template."""
    is_inert = not (re.search(r"[{}$\\]", text) or _CONSTRUCTOR.search(text))
    return text if is_inert else f"{{{{ {string_literal(text)} }}}}"


def encode(value: Any, *, in_tool: bool = False) -> Any:
    """`value` as n8n stores it, where a leading "=" marks an expression."""
    match value:
        case Expression(template):
            return f"={template}"
        case Verbatim(stored):
            return stored
        case str() if value.startswith("=") or (in_tool and _FROM_AI.search(value)):
            return f"={{{{ {string_literal(value)} }}}}"
        case dict():
            return {key: encode(entry, in_tool=in_tool) for key, entry in value.items()}
        case list():
            return [encode(entry, in_tool=in_tool) for entry in value]
    return value
