"""Finds the rules, and runs them."""

import importlib
import pkgutil

from hardwall.findings import Severity
from hardwall.n8n.executions.steps import walk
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
            for step in evidence:
                run.explained.setdefault(step, name)
            key = name, node, severity or rule.severity
            if (finding := found.get(key)) is None:
                advice = fix or rule.fix, rule.stop_condition
                finding = found[key] = Diagnosis(name, key[2], [node], message, *advice, [], 0)
            finding.count += 1
            finding.evidence += evidence
    if found and (turns := [turn for turn in run.tree if turn.item]):
        item_of = {step: turn.item or 0 for turn in turns for step in walk([turn])}
        for finding in found.values():
            finding.items = sorted({item_of[s] for s in finding.evidence if s in item_of})

    def place(finding: Diagnosis) -> tuple[bool, bool]:
        """That the top agent never answered follows from whatever else went wrong."""
        is_ending = finding.rule in ("cut-off", "failed-run") and finding.node in tops
        return finding.severity is Severity.HINT, is_ending

    tops = {step.name for step in run.tree}
    return sorted(found.values(), key=place)
