"""Prints what `hardwall lint` found, in the format asked for."""

import json
import re
import sys
from collections.abc import Sequence

import click
import orjson

from hardwall.cli.lint_input import Source
from hardwall.cli.lint_text import as_text
from hardwall.cli.terminal import print_document
from hardwall.display import plain
from hardwall.findings import Severity, Skipped
from hardwall.lint.catalog import RULES, rule_named
from hardwall.lint.reports.documents import as_json, as_sarif
from hardwall.lint.reports.mermaid import flowchart
from hardwall.lint.reports.reference import explanation
from hardwall.lint.rule import Rule
from hardwall.lint.run import Report
from hardwall.n8n import Json

# In UTF-8, the controls that JSON need not escape but a terminal obeys: C1, and text direction.
_CONTROLS = re.compile(rb"\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")


def explain(name: str) -> None:
    if name == "all":
        lines = [f"{rule.name:26}{rule.severity:9}{rule.summary}" for rule in RULES.values()]
    else:
        lines = [name, "", explanation(rule_named(name))]
    print_document("\n".join(lines) + "\n")


def drop_hints(reports: Sequence[Report]) -> None:
    for report in reports:
        report.findings = [f for f in report.findings if f.severity is not Severity.HINT]


def fails(reports: Sequence[Report], fail_on: str) -> bool:
    mildest = -1 if fail_on == "never" else Severity(fail_on).rank
    return any(f.severity.rank <= mildest for report in reports for f in report.findings)


def show(form: str, reports: Sequence[Report], source: Source, rules: Sequence[Rule]) -> None:
    if form == "json":
        _print(as_json(reports, source.skipped))
    elif form == "sarif":
        _print(as_sarif(reports, source.skipped, rules))
    elif form == "mermaid":
        print_document(flowchart(reports))
    elif reports or not source.exit_code(False):
        print_document(as_text(reports, source.skipped, coloured=sys.stdout.isatty()))
    show_failures(source.skipped)


def show_failures(skipped: Sequence[Skipped]) -> None:
    for path, reason, is_failure in skipped:
        if is_failure:
            click.secho(plain(f"Error: Cannot lint {path}: {reason}."), fg="red", err=True)


def _print(document: Json) -> None:
    try:
        written = orjson.dumps(document, option=orjson.OPT_INDENT_2)
    except orjson.JSONEncodeError:
        # orjson writes neither a ceiling beyond 64 bits nor half of a surrogate pair in a name.
        written = json.dumps(document, indent=2).encode()
    sys.stdout.buffer.write(_CONTROLS.sub(_escaped, written) + b"\n")
    sys.stdout.buffer.flush()


def _escaped(control: re.Match[bytes]) -> bytes:
    return json.dumps(control[0].decode())[1:-1].encode()
