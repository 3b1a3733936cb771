"""The rule reference, written from the rules themselves."""

import inspect
import re

from hardwall.trace.catalog import RULES

_HEAD = """\
# Trace rules

<!-- Generated from python_helpers/hardwall/trace/rules by `make generate`. -->

What [`hardwall trace`](trace.md) can find in a run, with causes before their effects. The severity
is the rule's usual one. Each example is an outline of a run: a line has an agent, its task in
brackets and how it ended, and what it called is indented below it.

| Rule | Severity | Reports that |
|---|---|---|"""


def reference() -> str:
    rows, sections = [], []
    for name, rule in RULES.items():
        text = re.sub(r"(?m)^(Bad|Good):$", r"\1:\n", inspect.getdoc(rule.check) or "")
        rows.append(f"| [{name}](#{name}) | {rule.severity} | {text.splitlines()[0]} |")
        advice = f"Stop condition: {rule.stop_condition}. {rule.fix}"
        sections.append(f"\n## {name}\n\n{text}\n\n{advice}")
    return "\n".join([_HEAD, *rows, *sections]) + "\n"
