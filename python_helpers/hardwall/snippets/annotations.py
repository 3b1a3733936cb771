"""Removes type annotations from source, keeping its comments and layout.

The sandbox evaluates a function's annotations, and could not import the names in them.
"""

import ast
from collections.abc import Iterator
from itertools import accumulate


def without_annotations(source: str) -> str:
    # Columns in the syntax tree count bytes.
    encoded = source.encode()
    line_starts = [0, *accumulate(map(len, encoded.splitlines(keepends=True)))]

    def start(node: ast.stmt) -> int:
        return line_starts[node.lineno - 1] + node.col_offset

    def end(node: ast.expr | ast.stmt) -> int:
        return line_starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)

    edits = []
    for node in _statements(ast.parse(source)):
        if isinstance(node, ast.FunctionDef) and node.returns:
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            signature = f"def {node.name}({ast.unparse(node.args)})".replace("'", '"')
            edits.append((start(node), end(node.returns), signature.encode()))
        elif isinstance(node, ast.AnnAssign) and node.value:
            edits.append((end(node.target), end(node.annotation), b""))
    for first, last, replacement in sorted(edits, reverse=True):
        encoded = encoded[:first] + replacement + encoded[last:]
    return encoded.decode()


def _statements(parent: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, but without the expressions, which are most of a tree."""
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, ast.expr):
            yield node
            yield from _statements(node)
