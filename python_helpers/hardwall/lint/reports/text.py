"""Lint reports for a person to read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from hardwall.display import Paint, plain, tree_lines
from hardwall.findings import Finding, Severity, Skipped, counted, tally
from hardwall.lint.catalog import RULES
from hardwall.lint.rule import listed
from hardwall.lint.run import Report

_TONES = {Severity.ERROR: "bad", Severity.WARNING: "warn", Severity.HINT: "note"}


def as_text(reports: Sequence[Report], skipped: Sequence[Skipped], paint: Paint) -> str:
    labels = {level: paint(f"{level:8}", tone) for level, tone in _TONES.items()}
    lines = []
    for report in reports:
        # Among many workflows, one with no team and no finding only adds to the count.
        if report.findings or report.tree or len(reports) == 1:
            name = plain(f"  {report.name or ''}").rstrip()
            lines.append(paint(plain(report.path), "bold") + name)
            labelled = [(b.parent, f"{b.node}  [{b.detail}]") for b in report.tree]
            lines += [f"  {line}" for line in tree_lines(labelled)]
            lines.append(plain(f"  Ceiling: {report.ceiling.describe()}."))
            lines += _findings(report.findings, labels)
            lines.append("")
    lines += [plain(f"Skipped {path}: {why}.") for path, why, failed in skipped if not failed]
    return "\n".join([*lines, _totals(reports, skipped), ""])


def _shown(findings: Sequence[Finding]) -> list[Finding]:
    """Without those that the fix of another finding settles."""
    rules = {finding.rule for finding in findings}
    return [finding for finding in findings if RULES[finding.rule].covered_by not in rules]


def _findings(findings: Sequence[Finding], labels: dict[Severity, str]) -> Iterator[str]:
    """Findings in a row that have the same fix share it."""
    groups = groupby(_shown(findings), lambda f: (f.severity, f.rule, f.fix))
    for (severity, rule, fix), alike in groups:
        for finding in alike:
            yield f"  {labels[severity]}{rule}  {plain(listed(finding.nodes, 8))}"
            yield f"          {plain(finding.message)}"
        yield f"          Fix: {plain(fix)}"
        if settled := dict.fromkeys(f.rule for f in findings if RULES[f.rule].covered_by == rule):
            yield f"          That also settles {', '.join(settled)}."


def _totals(reports: Sequence[Report], skipped: Sequence[Skipped]) -> str:
    counts = Counter(each.severity for report in reports for each in _shown(report.findings))
    suppressed = sum(report.suppressed for report in reports)
    notes = f" {suppressed} suppressed." if suppressed else ""
    paths = {entry.path for entry in skipped}
    whole = paths.difference(report.path for report in reports)
    notes += f" {counted(len(whole), 'file')} skipped." if whole else ""
    notes += f" {counted(len(paths - whole), 'file')} read in part." if paths - whole else ""
    return f"{counted(len(reports), 'workflow')}: {tally(counts)}.{notes}"
