"""Joins the definitions of `core` that a piece of code can reach into one namespace."""

import ast
import re
import symtable
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from hardwall import core
from hardwall.snippets.annotations import without_annotations

# Tables whose entries are needed only by a schema that mentions their key.
SCHEMA_TABLES = ("KEYWORDS", "FORMATS")


@dataclass(frozen=True)
class Definition:
    """A top-level function or constant, with the comment above it."""

    name: str
    source: str
    topic: str
    is_function: bool


def link(
    code: str, keywords: Collection[str] | None = None, left_out: Collection[str] = ()
) -> list[Definition]:
    """What `code` reaches, each definition after those it needs.

    With `keywords`, the validator keeps only those keywords and formats. A function that is
    `left_out` raises `NotImplementedError`, and what only it needs is left out too.
    """
    definitions = dict(_definitions())
    for name in left_out:
        stand_in = f"def {name}(*_):\n    raise NotImplementedError"
        definitions[name] = replace(definitions[name], source=stand_in)
    if keywords is not None:
        for name in SCHEMA_TABLES:
            definitions[name] = _with_entries(definitions[name], keywords)
    reached: set[str] = set()
    pending = outside_names(code)
    while pending:
        name = pending.pop()
        if name in definitions and name not in reached:
            reached.add(name)
            pending |= outside_names(definitions[name].source)
    return [definition for name, definition in definitions.items() if name in reached]


def outside_names(code: str) -> set[str]:
    """The names that the code reads from its module or from the builtins."""

    def scopes(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
        yield table
        for child in table.get_children():
            yield from scopes(child)

    return {
        symbol.get_name()
        for scope in scopes(symtable.symtable(code, "snippet", "exec"))
        for symbol in scope.get_symbols()
        if symbol.is_global() and symbol.is_referenced()
    }


@cache
def _definitions() -> dict[str, Definition]:
    definitions: dict[str, Definition] = {}
    for source in _modules_in_import_order():
        for definition in _read_module(without_annotations(source)):
            if definitions.setdefault(definition.name, definition) is not definition:
                raise NameError(f"core defines {definition.name} twice, but has one namespace")
    return definitions


def _modules_in_import_order() -> list[str]:
    folder = Path(core.__file__).parent
    sources = {
        ".".join([core.__name__, *path.relative_to(folder).with_suffix("").parts]): path.read_text(
            "utf-8"
        )
        for path in sorted(folder.rglob("*.py"))
    }
    imports = {name: re.findall(r"^from (\S+)", source, re.M) for name, source in sources.items()}
    return [sources[name] for name in TopologicalSorter(imports).static_order() if name in sources]


def _read_module(source: str) -> Iterator[Definition]:
    module = ast.parse(source)
    topic = (ast.get_docstring(module) or "").partition("\n")[0]
    lines = source.split("\n")
    for node in module.body:
        match node:
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                first = node.lineno - 1
                while first and lines[first - 1].startswith("#"):
                    first -= 1
                source = "\n".join(lines[first : node.end_lineno])
                yield Definition(name, source, topic, isinstance(node, ast.FunctionDef))


def _with_entries(table: Definition, keys: Collection[str]) -> Definition:
    literal = next(node for node in ast.walk(ast.parse(table.source)) if isinstance(node, ast.Dict))
    dropped = {
        line
        for key, value in zip(literal.keys, literal.values, strict=True)
        if isinstance(key, ast.Constant) and key.value not in keys
        for line in range(key.lineno, (value.end_lineno or key.lineno) + 1)
    }
    lines = enumerate(table.source.split("\n"), start=1)
    kept = "\n".join(line for number, line in lines if number not in dropped)
    return replace(table, source=kept)
