"""Finds what would stop a Python Code node in n8n's default sandbox, without running it."""

import ast
import symtable
import sys
import textwrap
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hardwall.snippets.sandbox import DENIED_BUILTINS, find_violations

# Python Code nodes had these helpers before n8n 2, and its sandbox lacks them.
_OLD_HELPERS = frozenset(
    {
        *("_", "_input", "_json", "_binary", "_node", "_env", "_vars", "_execution", "_workflow"),
        *("_now", "_today", "_jmespath", "_runIndex", "_itemIndex", "_prevNode", "items", "item"),
        "_getWorkflowStaticData",
    }
)
_ALWAYS_RUN = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.Return | ast.ClassDef
_LAZY = ast.Lambda | ast.IfExp | ast.BoolOp | ast.GeneratorExp | ast.ListComp | ast.DictComp


class Obstacle(NamedTuple):
    line: int
    reason: str
    is_certain: bool
    """False if the line fails only when some branch or call reaches it."""


@lru_cache(maxsize=64)
def first_obstacle(code: str, per_item: bool) -> Obstacle | None:
    if not code.strip():
        return None
    # n8n makes the code the body of a function, which moves every line down by one.
    wrapped = f"def code_node():\n{textwrap.indent(code, '    ')}\n"
    absent = DENIED_BUILTINS | _OLD_HELPERS | {"_items" if per_item else "_item"}
    try:
        with warnings.catch_warnings(action="ignore"):
            found = list(_refusals(wrapped)) or list(_failures(wrapped, absent))
    except SyntaxError as error:
        # n8n runs Python 3.13, whose f-strings allow more than those of 3.11.
        if sys.version_info < (3, 12) and "f-string" in error.msg:
            return None
        found = [Obstacle(error.lineno or 1, f"This is not valid Python: {error.msg}.", True)]
    except (RecursionError, MemoryError, ValueError):
        found = [Obstacle(1, "Python cannot read this code.", False)]
    first = min(found, key=lambda one: (not one.is_certain, one.line), default=None)
    return first and first._replace(line=max(1, first.line - 1))


def _refusals(wrapped: str) -> Iterator[Obstacle]:
    for line, reason in find_violations(wrapped):
        # `_failures` meets the same syntax error, and knows when to doubt it.
        if not reason.startswith("This is not valid Python"):
            yield Obstacle(line, reason, True)


def _failures(wrapped: str, absent: frozenset[str]) -> Iterator[Obstacle]:
    scopes = [symtable.symtable(wrapped, "<Code node>", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
    absent &= {
        name
        for scope in scopes
        for name in absent.intersection(scope.get_identifiers())
        if scope.lookup(name).is_global() and not scope.lookup(name).is_assigned()
    }
    if not (absent or any(scope.get_type() == "class" for scope in scopes)):
        return
    function = ast.parse(wrapped).body[0]
    assert isinstance(function, ast.FunctionDef)
    certain = set(_always_evaluated(function.body))
    for node in ast.walk(function):
        if isinstance(node, ast.ClassDef):
            yield Obstacle(node.lineno, "No class can be defined.", node in certain)
        elif isinstance(node, ast.Name) and node.id in absent and isinstance(node.ctx, ast.Load):
            yield Obstacle(node.lineno, f"{node.id} does not exist there.", node in certain)


def _always_evaluated(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """The parts of top-level statements that run on any input, up to the first way out."""
    for statement in body:
        pending: list[ast.AST] = []
        if isinstance(statement, _ALWAYS_RUN):
            pending = [statement]
        elif isinstance(statement, ast.For | ast.If):
            pending = [statement.iter if isinstance(statement, ast.For) else statement.test]
        for node in pending:
            yield node
            if isinstance(node, ast.ListComp | ast.DictComp | ast.GeneratorExp):
                pending.append(node.generators[0].iter)
            elif not isinstance(node, _LAZY | ast.ClassDef):
                pending += ast.iter_child_nodes(node)
        if not isinstance(statement, ast.FunctionDef) and any(
            isinstance(node, ast.Return) for node in ast.walk(statement)
        ):
            return
