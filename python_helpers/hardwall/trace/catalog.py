"""Finds the rules, and runs them."""

import importlib
import pkgutil

from hardwall.findings import Severity
from hardwall.trace import rules
from hardwall.trace.rule import Diagnosis, Rule, Survey

_FOUND: list[Rule] = [
    importlib.import_module(f"{rules.__name__}.{module.name}").check
    for module in pkgutil.iter_modules(rules.__path__)
]
RULES = {rule.name: rule for rule in sorted(_FOUND, key=lambda rule: rule.order)}


def diagnose(run: Survey) -> list[Diagnosis]:
    """Causes first and hints last. A symptom that recurs at one node is one finding."""
    found: dict[tuple[str, str, Severity], Diagnosis] = {}
    for name, rule in RULES.items():
        for node, message, evidence, severity, fix in rule.check(run):
            run.explained.update(evidence)
            severity, fix = severity or rule.severity, fix or rule.fix
            new = Diagnosis(name, severity, [node], message, fix, rule.stop_condition, [], 0)
            finding = found.setdefault((name, node, severity), new)
            finding.count += 1
            finding.evidence += evidence
    return sorted(found.values(), key=lambda finding: finding.severity is Severity.HINT)
