"""Runs every diagnosis."""

from hardwall.findings import Severity
from hardwall.trace.diagnosis import Diagnosis, Run
from hardwall.trace.rules import (
    contract_violation,
    cut_off,
    echoed_task,
    empty_result,
    failed_run,
    ping_pong,
    repeated_call,
    retry_after_terminal,
    tool_error_ignored,
)

# A rule that names a cause comes before one that would see only its symptom.
RULES = {
    module.__name__.rpartition(".")[2].replace("_", "-"): module
    for module in (
        ping_pong,
        retry_after_terminal,
        repeated_call,
        contract_violation,
        cut_off,
        tool_error_ignored,
        empty_result,
        failed_run,
        echoed_task,
    )
}


def diagnose(run: Run) -> list[Diagnosis]:
    """Causes first and hints last. A fault that recurs at one node is one finding."""
    found: dict[tuple[str, str, Severity], Diagnosis] = {}
    for name, rule in RULES.items():
        for severity, node, message, evidence, fix in rule.check(run):
            run.explained.update(evidence)
            if earlier := found.get((name, node, severity)):
                earlier.count += 1
                earlier.evidence += evidence
            else:
                found[name, node, severity] = Diagnosis(
                    name,
                    severity,
                    [node],
                    message,
                    fix or rule.FIX,
                    rule.STOP_CONDITION,
                    [*evidence],
                )
    return sorted(found.values(), key=lambda finding: finding.severity is Severity.HINT)
