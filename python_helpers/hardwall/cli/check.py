"""`hardwall check`."""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hardwall.cli import options
from hardwall.cli.files import read_schema
from hardwall.cli.replies import Layout, Reply, replies_in
from hardwall.cli.terminal import FINDINGS, Format, exit_on_unusable_input, print_json
from hardwall.core.extractor import extractor, root_schemas
from hardwall.core.items import reply_in
from hardwall.core.normalizer import normalizer
from hardwall.core.tables import REFUSAL_SUMMARIES
from hardwall.core.values import show
from hardwall.display import plain
from hardwall.files.finding import find_files
from hardwall.files.reading import STDIN
from hardwall.quick import read_quickly

Result = dict[str, Any]


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1)
@click.option(
    "--schema", type=options.PATH, help="Check against this JSON Schema instead of the contract."
)
@click.option(
    "--data-schema",
    type=options.PATH,
    help="Check the data of resolved replies against this schema.",
)
@click.option("--field", default="", help="The field of each JSON object that holds the reply.")
@options.choice(
    "--input", "layout", default=Layout.AUTO, help="One reply as text, a JSON value, or one a line."
)
@options.check_formats
@click.option("--language", default="en", help="The language of refusals: en or es.")
@options.output_format
def check(
    paths: tuple[Path, ...],
    schema: Path | None,
    data_schema: Path | None,
    field: str,
    layout: Layout,
    formats: bool,
    language: str,
    output_format: Format,
) -> None:
    """Say how each reply was repaired, or why it is refused.

    PATHS are files, folders, or - for standard input.
    """
    with exit_on_unusable_input():
        if not paths and sys.stdin.isatty():
            raise ValueError("Name a file of replies, or pipe them in.")
        wanted = read_schema(schema)
        read = _reader(wanted, read_schema(data_schema), language, formats)
        wants_list = any(root.get("type") == "array" for root in root_schemas(wanted))
        verdicts = [
            (
                reply,
                read(
                    reply_in(reply.value, field) if isinstance(reply.value, dict) else reply.value
                ),
            )
            for file in find_files(paths or [STDIN], suffixes=None)
            for reply in replies_in(Path(file.path), layout, split_lists=not wants_list)
        ]
        if not verdicts:
            raise ValueError("The input is empty, so there is no reply to check.")

    refused = sum(not result["hardwall"]["ok"] for _, result in verdicts)
    if output_format is Format.JSON:
        replies = [
            {"path": str(r.path), "number": r.number, "result": result} for r, result in verdicts
        ]
        print_json({"replies": replies, "accepted": len(verdicts) - refused, "refused": refused})
    else:
        click.echo(
            "\n".join([*(_verdict(*pair, language) for pair in verdicts), _totals(verdicts)])
        )
    raise SystemExit(FINDINGS if refused else 0)


def _reader(schema: Any, data_schema: Any, language: str, formats: bool) -> Callable[[Any], Result]:
    if schema is not None and data_schema is not None:
        raise ValueError("Give --schema or --data-schema, not both.")
    if schema is not None or data_schema is not None:
        # jsonschema takes longer to import than most checks take to run.
        from hardwall.snippets.user_schema import check_schema

        check_schema(data_schema if schema is None else schema, formats=formats)
    normalize = normalizer(data_schema, language=language, formats=formats, read=read_quickly)
    return normalize if schema is None else extractor(schema, formats=formats, read=read_quickly)


def _verdict(reply: Reply, result: Result, language: str) -> str:
    place = plain(f"{reply.path}:{reply.number}" if reply.number else str(reply.path))
    report = result["hardwall"]
    if report["ok"]:
        found = (
            f"{result['status']} {show(result['summary'])}"
            if "status" in result
            else show(result["output"])
        )
        repairs = f" (repaired: {', '.join(report['repairs'])})" if report["repairs"] else ""
        return f"{click.style('ok     ', fg='green')} {place}  {plain(found)}{repairs}"
    # An earlier node's refusal may have a reason of the wall, and brings its own summary.
    why = REFUSAL_SUMMARIES.get(report["reason"], {}).get(language) or result["summary"]
    details = [violation["message"] for violation in report["violations"]] or [
        show(report["raw"], 90)
    ]
    heading = f"{click.style('refused', fg='red')} {place}  {report['reason']}: {plain(why)}"
    return "\n        ".join([heading, *map(plain, details)])


def _totals(verdicts: list[tuple[Reply, Result]]) -> str:
    reports = [result["hardwall"] for _, result in verdicts]
    reasons = Counter(report["reason"] for report in reports if not report["ok"])
    repaired = sum(bool(report.get("repairs")) for report in reports)
    counts = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    accepted = f"{len(reports) - reasons.total()} accepted ({repaired} repaired)"
    return f"\n{accepted}, {reasons.total()} refused" + (f" ({counts})." if counts else ".")
