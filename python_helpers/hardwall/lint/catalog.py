"""All rules, and the choice among them."""

import importlib
import pkgutil
from collections.abc import Sequence

from hardwall.lint import rules
from hardwall.lint.rule import Rule

_FOUND: list[Rule] = [
    importlib.import_module(f"{rules.__name__}.{module.name}").check
    for module in pkgutil.iter_modules(rules.__path__)
]
RULES = {rule.name: rule for rule in sorted(_FOUND, key=lambda r: (r.severity.rank, r.name))}


def rule_named(name: str) -> Rule:
    if name not in RULES:
        import difflib

        close = difflib.get_close_matches(name, RULES, n=1)
        advice = f"Did you mean {close[0]}?" if close else "--explain all lists them."
        raise ValueError(f"There is no rule {name!r}. {advice}")
    return RULES[name]


def choose(select: Sequence[str] = (), ignore: Sequence[str] = ()) -> list[Rule]:
    """Each entry is a name, or several with commas between them."""

    def named(entries: Sequence[str]) -> set[str]:
        return {rule_named(name).name for name in " ".join(entries).replace(",", " ").split()}

    wanted = (named(select) or set(RULES)) - named(ignore)
    return [rule for name, rule in RULES.items() if name in wanted]
