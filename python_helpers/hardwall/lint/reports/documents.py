"""Reports as JSON and as SARIF 2.1.0."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import hardwall
from hardwall.findings import Severity, Skipped
from hardwall.lint.rule import Rule
from hardwall.lint.run import Report
from hardwall.n8n import Json

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.HINT: "note"}
# In a message, SARIF reads [text](target) as a link and {0} as a placeholder.
_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def as_json(reports: Sequence[Report], skipped: Sequence[Skipped]) -> Json:
    return {
        "workflows": [
            {
                "path": report.path,
                "name": report.name,
                "id": report.id,
                "ceiling": {
                    "model_calls": report.ceiling.model_calls,
                    "bounded": report.ceiling.bounded,
                    "reason": report.ceiling.gap or report.ceiling.doubt,
                },
                "tree": [branch._asdict() for branch in report.tree],
                "findings": [finding.to_json() for finding in report.findings],
                "suppressed": report.suppressed,
            }
            for report in reports
        ],
        "skipped": [entry.to_json() for entry in skipped],
    }


def as_sarif(reports: Sequence[Report], skipped: Sequence[Skipped], rules: Sequence[Rule]) -> Json:
    indexes = {rule.name: index for index, rule in enumerate(rules)}
    results = []
    for report in reports:
        for finding in report.findings:
            places = [_location(report.path, report.lines.get(n, 1), n) for n in finding.nodes]
            nodes = ", ".join(f'"{node}"' for node in finding.nodes)
            results.append(
                {
                    "ruleId": finding.rule,
                    "ruleIndex": indexes[finding.rule],
                    "level": _LEVELS[finding.severity],
                    "message": _message(f"{nodes}: {finding.message} Fix: {finding.fix}"),
                    "locations": places[:1],
                    "relatedLocations": places[1:],
                }
            )
    notes = [
        {"level": "error" if failed else "note", "message": _message(f"Skipped {path}: {reason}.")}
        for path, reason, failed in skipped
    ]
    invocation = {
        "executionSuccessful": not any(entry.is_failure for entry in skipped),
        "toolExecutionNotifications": notes,
    }
    driver = {"name": "hardwall", "version": hardwall.__version__, "rules": [*map(_rule, rules)]}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _rule(rule: Rule) -> Json:
    return {
        "id": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(" ".join(rule.explanation.split())),
        "help": _message(rule.fix),
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _message(text: str) -> Json:
    return {"text": text.translate(_ESCAPES)}


def _location(path: str, line: int, node: str) -> Json:
    if path.startswith(("http://", "https://")):
        uri = path
    elif Path(path).is_absolute():
        uri = Path(path).as_uri()
    else:
        uri = quote(Path(path).as_posix(), errors="surrogateescape")
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}},
        "logicalLocations": [{"name": node, "kind": "object"}],
    }
