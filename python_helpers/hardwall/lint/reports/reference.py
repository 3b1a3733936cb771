"""The rule reference, written from the rules themselves."""

from hardwall.lint.catalog import RULES, rule_named
from hardwall.lint.rule import Rule

_HEAD = """\
# Lint rules

<!-- Generated from python_helpers/hardwall/lint/rules by `make generate`. -->

`hardwall lint --explain RULE` prints a section of this page. The severity is the gravest that the
rule reports. [The manual](lint.md) says how to choose rules and suppress findings.

| Rule | Severity | `--fix` | Reports that |
|---|---|---|---|"""


def explanation(rule: Rule) -> str:
    repairs = f"\n\nWith `--fix`: {rule.repairs}" if rule.repairs else ""
    return f"{rule.explanation}\n\nSeverity: {rule.severity}. Fix: {rule.fix}{repairs}"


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
