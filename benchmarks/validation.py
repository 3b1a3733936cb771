"""How many times as fast as jsonschema and fastjsonschema Hardwall validates.

fastjsonschema stops at the first violation; the other two list them all. The headline needs
HARDWALL_WORKFLOWS, a folder of exported workflows such as a clone of
ScraperNode/awesome-n8n-templates.
"""

import copy
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import fastjsonschema
import jsonschema
from rich.console import Console
from rich.table import Table

from benchmarks.halves import HALF
from benchmarks.parsers import parsers_in
from benchmarks.timing import best_times, over_all
from hardwall import compile_schema, validate

SUITE = Path(__file__).parents[2] / "shared/json-schema-suite/draft7"
TEXT = {"type": "string"}
MONEY = {"type": "number", "minimum": 0}


def record(**fields: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": [*fields],
        "additionalProperties": False,
    }


def list_of(item: Any, **limits: Any) -> dict[str, Any]:
    return {"type": "array", "items": item, **limits}


REPLY = record(
    status={"enum": ["resolved", "pending_info", "out_of_scope", "needs_human"]},
    summary={"type": "string", "minLength": 1},
    data={"type": "object"},
    missing=list_of(TEXT),
)
ORDER = record(
    id={"type": "string", "pattern": "^ORD-[0-9]{6}$"},
    currency={"type": "string", "enum": ["EUR", "USD", "MXN"]},
    paid={"type": "boolean"},
    customer=record(name={"type": "string", "maxLength": 80}, phone={"type": ["string", "null"]}),
    items=list_of(
        record(sku=TEXT, quantity={"type": "integer", "minimum": 1}, price=MONEY), minItems=1
    ),
)
SIGN_UP = record(
    email={"type": "string", "pattern": r"^(?!\.)(?!.*\.\.)[\w.+-]+@([a-z0-9-]+\.)+[a-z]{2,}$"},
    postcode={"type": "string", "pattern": r"^\d{5}(-\d{4})?$"},
    age={"type": "integer", "minimum": 18, "maximum": 120},
    interests=list_of(TEXT, uniqueItems=True, maxItems=10),
)
# The shape that Pydantic writes: definitions, optional fields as anyOf, and a tagged union.
PAYMENTS = {
    "definitions": {
        "Card": record(kind={"const": "card"}, last_digits=TEXT),
        "Transfer": record(kind={"const": "transfer"}, iban=TEXT),
        "Payment": record(
            amount=MONEY,
            note={"anyOf": [TEXT, {"type": "null"}]},
            method={"oneOf": [{"$ref": "#/definitions/Card"}, {"$ref": "#/definitions/Transfer"}]},
        ),
    },
    **list_of({"$ref": "#/definitions/Payment"}),
}
CATEGORIES = record(name=TEXT, children=list_of({"$ref": "#"}))
POSITION = list_of({"type": "number"}, minItems=2, maxItems=3)
ROUTE = {
    "type": "object",
    "required": ["type", "coordinates"],
    "properties": {"type": {"const": "LineString"}, "coordinates": list_of(POSITION, minItems=2)},
}
TICKET = {
    "type": "object",
    "required": ["title", "priority"],
    "properties": {
        "title": {"type": "string", "minLength": 5},
        "priority": {"enum": [1, 2, 3]},
        "refund": {"type": "number", "exclusiveMinimum": 0, "multipleOf": 0.01},
        "labels": {"type": "object", "additionalProperties": TEXT, "maxProperties": 20},
    },
    "patternProperties": {"^x-": TEXT},
    "dependencies": {"refund": ["owner"]},
    "if": {"properties": {"priority": {"const": 1}}},
    "then": {"required": ["owner"]},
}


def order(lines: int) -> dict[str, Any]:
    return {
        "id": "ORD-004217",
        "currency": "EUR",
        "paid": True,
        "customer": {"name": "Inés Duarte", "phone": None},
        "items": [{"sku": f"A-{n}", "quantity": n + 1, "price": n + 0.95} for n in range(lines)],
    }


def payment(number: int) -> dict[str, Any]:
    card, transfer = {"kind": "card", "last_digits": "4242"}, {"kind": "transfer", "iban": "ES91"}
    return {
        "amount": number * 1.5,
        "note": None if number % 3 else "Deposit",
        "method": card if number % 2 else transfer,
    }


def categories(levels: int) -> dict[str, Any]:
    return {
        "name": "Garden",
        "children": [categories(levels - 1) for _ in range(3 if levels else 0)],
    }


def cases() -> Iterator[tuple[str, Any, Any, tuple[Any, ...]]]:
    """A name, a schema, a valid value, and the place to spoil for an invalid one."""
    reply = {"status": "resolved", "summary": "Sent.", "data": {"id": 7}, "missing": []}
    user = {"email": "ines@example.com", "postcode": "28013", "age": 41, "interests": ["a", "b"]}
    yield "reply", REPLY, reply, ("status",)
    yield "order, 3 lines", ORDER, order(3), ("items", -1, "price")
    yield "order, 1,000 lines", ORDER, order(1000), ("items", -1, "price")
    yield "sign-up, patterns", SIGN_UP, user, ("postcode",)
    yield "200 payments, unions", PAYMENTS, [*map(payment, range(200))], (-1, "method", "kind")
    yield "tree of 364", CATEGORIES, categories(5), ("children", -1, "name")
    route = {"type": "LineString", "coordinates": [[n / 7, n / 9] for n in range(500)]}
    yield "route of 500 points", ROUTE, route, ("coordinates", -1)
    ticket = {"title": "Charged twice", "priority": 1, "refund": 12.5, "owner": "billing"}
    yield (
        "ticket, conditions",
        TICKET,
        ticket | {"labels": {"via": "chat"}, "x-ref": "7"},
        ("refund",),
    )
    metaschema = dict(jsonschema.Draft7Validator.META_SCHEMA)
    yield "draft 7 metaschema", metaschema, ORDER, ("properties", "paid", "type")


def spoiled(value: Any, steps: tuple[Any, ...]) -> Any:
    parent = changed = copy.deepcopy(value)
    for step in steps[:-1]:
        parent = parent[step]
    parent[steps[-1]] = -1
    return changed


def contenders(schema: Any) -> list[Callable[[Any], Any]]:
    """Functions that return something true for an invalid value: three compiled, and `validate`."""
    reference = jsonschema.Draft7Validator(schema)
    generated = fastjsonschema.compile(copy.deepcopy(schema), use_default=False, use_formats=False)

    def fast(value: Any) -> bool:
        try:
            generated(value)
        except fastjsonschema.JsonSchemaValueException:
            return True
        return False

    return [
        compile_schema(schema),
        lambda value: [*reference.iter_errors(value)],
        fast,
        lambda value: validate(value, schema),
    ]


def suite_times(valid: bool) -> list[float]:
    """Seconds a value, over the tests of the official suite that every contender gets right."""
    calls: list[list[tuple[Callable[[Any], Any], Any]]] = []
    for path in sorted(SUITE.glob("*.json")):
        for group in json.loads(path.read_bytes()):
            # fastjsonschema would download what a reference names.
            if not any(mark in json.dumps(group["schema"]) for mark in ("://", "$id")):
                functions = contenders(group["schema"])
                values = [test["data"] for test in group["tests"] if test["valid"] == valid]
                calls += [
                    [(function, value) for function in functions]
                    for value in values
                    if all(bool(function(value)) != valid for function in functions)
                ]

    def run_all(own: tuple[Any, ...]) -> Callable[[Any], Any]:
        return lambda _: [function(value) for function, value in own]

    times = best_times([*map(run_all, zip(*calls, strict=True))], None)
    return [time / len(calls) for time in times]


def ratios(times: list[float]) -> tuple[float, float, float]:
    ours, reference, fast, ours_once = times
    return reference / ours, fast / ours, reference / ours_once


def cells(times: list[float]) -> list[str]:
    return [f"{times[0] * 1e6:,.1f} µs", *(f"{ratio:.2f}x" for ratio in ratios(times))]


def means(rows: list[list[float]]) -> list[float]:
    """The ratio of two geometric means is the geometric mean of the ratios."""
    return [geometric_mean(column) for column in zip(*rows, strict=True)]


def checked_times(
    functions: list[Any], values: list[Any], valid: bool, **turns: Any
) -> list[float]:
    if any(bool(function(value)) == valid for function in functions for value in values):
        raise SystemExit(f"The validators disagree on one of {values}, so times mean nothing.")
    times = best_times([*map(over_all, functions)], values, **turns)
    return [time / len(values) for time in times]


def new_table(title: str) -> Table:
    peers = "vs jsonschema", "vs fastjsonschema", "validate() vs jsonschema"
    caption = "validate() is handed the schema on every call. The others have compiled it."
    return Table("Value", "Hardwall", *peers, title=title, caption=caption)


def public_table(folder: Path) -> Table:
    rows: dict[bool, list[list[float]]] = {True: [], False: []}
    for schema, valid, invalid in parsers_in(folder):
        try:
            functions = contenders(schema)
        except fastjsonschema.JsonSchemaDefinitionException:
            continue
        for is_valid, values in (True, [valid] * len(invalid)), (False, invalid):
            rows[is_valid].append(
                checked_times(functions, values, is_valid, rounds=3, seconds=1e-4)
            )
    table = new_table(f"Validation on {len(rows[True])} public output parsers, {HALF}")
    table.add_column("under 15x, under 1x")
    named = {"valid": rows[True], "invalid": rows[False], "both": rows[True] + rows[False]}
    for name, own in named.items():
        slow = [sum(ratios(times)[n] < goal for times in own) for n, goal in enumerate((15, 1))]
        shares = ", ".join(f"{count / len(own):.0%}" for count in slow)
        table.add_row(f"{name}, geometric mean", *cells(means(own)), shares)
    return table


def keyword_table() -> Table:
    table, rows = new_table("Validation on schemas that were tuned on, with rarer keywords"), []
    for name, schema, valid, steps in cases():
        functions = contenders(schema)
        for label, value in (name, valid), (f"{name}, invalid", spoiled(valid, steps)):
            rows.append(checked_times(functions, [value] * 4, value is valid))
            table.add_row(label, *cells(rows[-1]))
    table.add_section()
    table.add_row("geometric mean", *cells(means(rows)))
    if SUITE.is_dir():
        table.add_row("official suite, valid", *cells(suite_times(True)))
        table.add_row("official suite, invalid", *cells(suite_times(False)))
    return table


def main() -> None:
    console, folder = Console(width=120), os.environ.get("HARDWALL_WORKFLOWS", "")
    if folder and Path(folder).is_dir():
        console.print(public_table(Path(folder)))
    else:
        console.print("The headline needs HARDWALL_WORKFLOWS, a folder of exported workflows.")
    console.print(keyword_table())
