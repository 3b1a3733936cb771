"""`hardwall check`."""

import sys
from collections import Counter
from pathlib import Path

import click

from hardwall.api import given_schema
from hardwall.check.replies import Layout
from hardwall.check.verdicts import Verdict, check_replies
from hardwall.cli import options
from hardwall.cli.terminal import FINDINGS, exit_on_unusable_input, print_json
from hardwall.core.tables import REFUSAL_SUMMARIES
from hardwall.core.values import show
from hardwall.display import plain
from hardwall.files.reading import STDIN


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
@click.option("--example", type=options.PATH, help="As --schema, from an example of the value.")
@click.option("--data-example", type=options.PATH, help="As --data-schema, from an example.")
@click.option(
    "--field",
    "--column",
    default="",
    help="The field of each JSON object, or the column of a table, that holds the reply.",
)
@options.one_of(
    "--input",
    "layout",
    values=list(Layout),
    help="One reply as text, a JSON value, one a line, or one a row.",
)
@options.check_formats
@click.option("--language", default="en", help="The language of refusals: en or es.")
@options.output_format
def check(
    paths: tuple[Path, ...],
    schema: Path | None,
    data_schema: Path | None,
    example: Path | None,
    data_example: Path | None,
    field: str,
    layout: Layout,
    formats: bool,
    language: str,
    output_format: str,
) -> None:
    """Say how each reply was repaired, or why it is refused.

    PATHS are files, folders, or - for standard input.
    """
    with exit_on_unusable_input():
        if not paths and sys.stdin.isatty():
            raise ValueError("Name a file of replies, or pipe them in.")
        if (schema or example) and (data_schema or data_example):
            raise ValueError("Describe the whole reply or its data, not both.")
        verdicts = check_replies(
            paths or [STDIN],
            schema=given_schema(*options.schema_files(schema, example, formats)),
            data_schema=given_schema(*options.schema_files(data_schema, data_example, formats)),
            field=field,
            layout=layout,
            language=language,
            formats=formats,
        )

    refused = sum(not result["hardwall"]["ok"] for _, result in verdicts)
    if output_format == "json":
        replies = [
            {"path": str(r.path), "number": r.number, "result": result} for r, result in verdicts
        ]
        print_json({"replies": replies, "accepted": len(verdicts) - refused, "refused": refused})
    else:
        click.echo("\n".join([*(_verdict(each, language) for each in verdicts), _totals(verdicts)]))
    raise SystemExit(FINDINGS if refused else 0)


def _verdict(verdict: Verdict, language: str) -> str:
    reply, result = verdict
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


def _totals(verdicts: list[Verdict]) -> str:
    reports = [result["hardwall"] for _, result in verdicts]
    reasons = Counter(report["reason"] for report in reports if not report["ok"])
    repaired = sum(bool(report.get("repairs")) for report in reports)
    counts = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    accepted = f"{len(reports) - reasons.total()} accepted ({repaired} repaired)"
    return f"\n{accepted}, {reasons.total()} refused" + (f" ({counts})." if counts else ".")
