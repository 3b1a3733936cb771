"""The checks that n8n's Python runner makes on the text of a Code node before it runs any of it.

They cover dead code too, and one finding refuses the whole node. The lists are those of a default
install and of n8n Cloud, where no import is allowed.
"""

import ast
import re
import string
from collections.abc import Iterator
from typing import NamedTuple


def _dunders(words: str) -> frozenset[str]:
    return frozenset(f"__{word}__" for word in words.split())


BLOCKED_NAMES = _dunders("builtins globals loader n8n_internal_safe_format name spec")
BLOCKED_ATTRIBUTES = _dunders(
    "annotations base bases builtins cached class closure code delattr dict func getattr "
    "getattribute globals import init_subclass instancecheck loader match_args module mro "
    "objclass prepare qualname reduce reduce_ex self self_class setattr spec subclasscheck "
    "subclasses thisclass traceback wrapped"
) | {
    "obj",
    *("ag_code", "ag_frame", "cr_code", "cr_frame", "gi_code", "gi_frame", "gi_yieldfrom"),
    *("f_back", "f_builtins", "f_code", "f_globals", "f_locals", "tb_frame", "tb_next"),
}
_BLOCKED_WORDS = BLOCKED_NAMES | BLOCKED_ATTRIBUTES
_FORMAT_METHODS = frozenset({"format", "format_map", "get_field", "vformat"})
_FIELD_STEP = re.compile(r"""\.(\w+)|\[(\w+)]|\['(\w+)']|\["(\w+)"]""")


class SandboxViolation(NamedTuple):
    """One reason for which n8n refuses a Code node."""

    line: int
    message: str


def find_violations(code: str) -> list[SandboxViolation]:
    """Everything in `code` that n8n refuses before running it, in line order."""
    try:
        tree = ast.parse(code)
    except SyntaxError as error:
        return [SandboxViolation(error.lineno or 1, f"This is not valid Python: {error.msg}.")]
    except UnicodeEncodeError as error:
        line = code.count("\n", 0, error.start) + 1
        return [SandboxViolation(line, "The code holds a lone surrogate. Write it as an escape.")]
    nodes = [node for node in ast.walk(tree) if not isinstance(node, ast.expr_context)]
    callees = {node.func for node in nodes if isinstance(node, ast.Call)}
    return sorted(
        {
            SandboxViolation(getattr(node, "lineno", 1), message)
            for node in nodes
            for message in _faults(node, is_called=node in callees)
        }
    )


def literal_is_refused(text: str) -> bool:
    """Whether n8n refuses a Code node merely because it holds `text` as a string literal."""
    return text in _BLOCKED_WORDS or not _BLOCKED_WORDS.isdisjoint(_template_steps(text))


def _template_steps(text: str) -> Iterator[str]:
    """The attributes and keys that `text` would reach if it were used as a format template."""
    try:
        fields = list(string.Formatter().parse(text))
    except ValueError:
        return
    for _, field, spec, _ in fields:
        yield from ("".join(groups) for groups in _FIELD_STEP.findall(field or ""))
        if spec:
            yield from _template_steps(spec)


def _faults(node: ast.AST, *, is_called: bool) -> Iterator[str]:
    for name in BLOCKED_NAMES.intersection(_names(node)):
        yield f"The name {name} is not allowed."
    text = _constant_text(node)
    if text is not None and literal_is_refused(text):
        yield f"The string {text!r} is not allowed: it names a blocked attribute."
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Call(func=ast.Name(id="__import__")):
            yield "No import is allowed, not even from the standard library."
        case ast.Attribute(attr=name) if name in BLOCKED_ATTRIBUTES or _looks_mangled(name):
            yield f"The attribute {name} is not allowed."
        case ast.Attribute(attr=name) if name in _FORMAT_METHODS and not is_called:
            yield f"The method {name} may only be called on the spot."
        case ast.MatchClass(patterns=positional, kwd_attrs=keywords):
            if positional:
                yield "A class pattern may not have positional parts."
            for name in BLOCKED_ATTRIBUTES.intersection(keywords):
                yield f"The attribute {name} is not allowed."


def _names(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name) | ast.arg(arg=name):
            return [name]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler():
            return [node.name or ""]
        case ast.Global(names=names):
            return names
    return []


def _looks_mangled(attribute: str) -> bool:
    return attribute.startswith("_") and attribute.find("__") > 0


def _constant_text(node: ast.AST) -> str | None:
    """The value of a string literal, or of literals joined with `+`, which n8n reads as one."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.BinOp(op=ast.Add()):
            right = _constant_text(node.right)
            left = None if right is None else _constant_text(node.left)
            if left is not None and right is not None:
                return left + right
    return None
