"""The rule reference, written from the rules themselves."""

import textwrap

from hardwall.lint.catalog import RULES, rule_named
from hardwall.lint.rule import Rule

_HEAD = """\
# Lint rules

<!-- Generated from python_helpers/hardwall/lint/rules by `make generate`. -->

`hardwall lint --explain RULE` prints a section of this page. The severity is the gravest that the
rule reports. [The manual](lint.md) says how to choose rules and suppress findings.

Each example is an outline of a canvas, and shows only what its rule is about. An indented node is
plugged into the one above it, and `->` is a main connection from that one.

| Rule | Severity | `--fix` | Reports that |
|---|---|---|---|"""


def explanation(rule: Rule) -> str:
    repairs = f"\n\nWith `--fix`: {rule.repairs}" if rule.repairs else ""
    bad, good = (textwrap.indent(example, "    ") for example in rule.examples)
    examples = f"Bad:\n\n{bad}\n\nGood:\n\n{good}"
    advice = f"Severity: {rule.severity}. Fix: {rule.fix}{repairs}"
    return f"{rule.explanation}\n\n{examples}\n\n{advice}"


def explain(name: str) -> str:
    """One rule's section, or for `all` a line on each."""
    if name == "all":
        return "".join(f"{r.name:26}{r.severity:9}{r.summary}\n" for r in RULES.values())
    return f"{name}\n\n{explanation(rule_named(name))}\n"


def reference() -> str:
    rows = [
        f"| [{name}](#{name}) | {r.severity} | {'yes' if r.repairs else ''} | {r.summary} |"
        for name, r in RULES.items()
    ]
    sections = [f"\n## {name}\n\n{explanation(rule)}" for name, rule in RULES.items()]
    return "\n".join([_HEAD, *rows, *sections]) + "\n"
