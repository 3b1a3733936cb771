"""Explains a rule, for `--explain` and the rule reference."""

import textwrap

from hardwall.lint.catalog import RULES, rule_named
from hardwall.lint.rule import Rule


def outline(rule: Rule) -> str:
    """The rule in brief, with both examples as one diff."""
    import difflib

    bad, good = (example.splitlines() for example in rule.examples)
    changes = difflib.unified_diff(bad, good, n=len(bad), lineterm="")
    diff = "\n".join(list(changes)[3:])
    label = f"{rule.severity.capitalize()}{', fixable' if rule.repairs else ''}"
    return f"**{label}.** {rule.summary} {rule.fix}\n\n```diff\n{diff}\n```"


def _explanation(rule: Rule) -> str:
    repairs = f"\n\nWith `--fix`: {rule.repairs}" if rule.repairs else ""
    bad, good = (textwrap.indent(example, "    ") for example in rule.examples)
    examples = f"Bad:\n\n{bad}\n\nGood:\n\n{good}"
    advice = f"Severity: {rule.severity}. Fix: {rule.fix}{repairs}"
    return f"{rule.explanation}\n\n{examples}\n\n{advice}"


def explain(name: str) -> str:
    """One rule's section, or for `all` a line on each."""
    if name == "all":
        return "".join(f"{r.name:26}{r.severity:9}{r.summary}\n" for r in RULES.values())
    return f"{name}\n\n{_explanation(rule_named(name))}\n"
