"""A calibration as text and as JSON."""

from collections import defaultdict
from collections.abc import Iterator

from hardwall.calibrate.calibration import AgentAdvice, Calibration, Suggestion, figure
from hardwall.display import Paint, plain, unpainted
from hardwall.findings import counted
from hardwall.n8n import Json
from hardwall.n8n.ceiling.cost import Cost
from hardwall.trace.reports.text import excerpt, table
from hardwall.trace.reports.wording import duration


def calibration_json(calibration: Calibration) -> Json:
    evidence = calibration.evidence
    return {
        "runs": evidence.runs,
        "healthy_runs": evidence.healthy_runs,
        "findings": dict(evidence.findings.most_common()),
        "agents": [_agent(calibration, advice) for advice in calibration.agents],
        "never_called": calibration.never_called,
        "bounces": [{"pair": pair, **vars(bounce)} for pair, bounce in calibration.bounces],
        "guard_limits": [limit._asdict() for limit in calibration.guards],
        "timeouts": [timeout._asdict() for timeout in calibration.timeouts],
        "ceilings": [
            {"workflow": name, "before": _cost(before), "after": _cost(after)}
            for name, before, after in calibration.ceilings
        ],
        "notes": calibration.notes,
    }


def _cost(cost: Cost) -> Json:
    return {"model_calls": cost.model_calls, "bounded": cost.bounded}


def _agent(calibration: Calibration, advice: AgentAdvice) -> Json:
    use = advice.use
    return {
        "name": advice.key[1],
        "workflow": calibration.workflow_name(advice.key[0]),
        "workflow_id": advice.key[0],
        "turns": use.turns,
        "iterations": {str(n): count for n, count in sorted((use.healthy + use.others).items())},
        "healthy_iterations": {str(n): count for n, count in sorted(use.healthy.items())},
        "highest_healthy": advice.highest,
        "max_iterations": advice.limit,
        "recommended": advice.recommended,
        "cut_off": use.cut_off,
        "share_at_limit": advice.share_at_limit,
        "flagged": advice.is_flagged,
        "warnings": advice.warnings,
    }


def calibration_text(calibration: Calibration, paint: Paint = unpainted) -> str:
    return "\n".join(_lines(calibration, paint)) + "\n"


def _lines(calibration: Calibration, paint: Paint) -> Iterator[str]:
    evidence = calibration.evidence
    yield paint(f"{counted(evidence.runs, 'run')}, {evidence.healthy_runs:,} healthy", "bold")
    if evidence.findings:
        yield ", ".join(f"{rule} in {count:,}" for rule, count in evidence.findings.most_common())
    yield ""
    rows = [["Agent", "Turns", "At limit", "Highest healthy", "Max Iterations", "Recommended"]]
    spreads = [paint("Iterations (turns)", "dim")]
    warned: dict[str, list[str]] = defaultdict(list)
    for advice in calibration.agents:
        use, figures = advice.use, (advice.highest, advice.limit, advice.recommended)
        cells = [f"{use.turns:,}", f"{advice.share_at_limit:.0%}", *map(figure, figures)]
        rows.append([plain(advice.label), *cells])
        spread = sorted((use.healthy + use.others).items())
        spreads.append("  ".join(f"{made} ({count:,})" for made, count in spread))
        for warning in advice.warnings:
            warned[warning].append(plain(advice.label))
    yield from map("  ".join, zip(table(rows, paint), spreads, strict=True))
    yield ""
    for warning, labels in warned.items():
        yield f"{paint('warning ', 'warn')}{', '.join(labels)}: {warning}"
    if calibration.never_called:
        names = plain(", ".join(calibration.never_called))
        advice_text = "Check the description, and the roster in the orchestrator's prompt."
        yield f"{paint('hint    ', 'note')}Never called: {names}. {advice_text}"
    for (one, other), bounce in calibration.bounces:
        cases = (
            f"{counted(bounce.cases, 'case')} passed on, {bounce.both_rejected:,} rejected by both"
        )
        yield f"{paint('bounce  ', 'warn')}{plain(one)} ⇄ {plain(other)}: {cases}."
        yield from (f"        {paint('task:', 'dim')} {excerpt(task)}" for task in bounce.samples)
    yield from (paint("note    ", "dim") + note for note in calibration.notes)
    if warned or calibration.never_called or calibration.bounces or calibration.notes:
        yield ""
    for suggestion in (*calibration.guards, *calibration.timeouts):
        name, highest, current, suggested = suggestion_cells(calibration, suggestion)
        yield plain(f"{name}: {current} now, {suggested} suggested (highest healthy: {highest})")
    for name, before, after in calibration.ceilings:
        yield plain(f"Ceiling of {name} before: {before.describe()}")
        yield plain(f"Ceiling of {name} after:  {after.describe()}")


def suggestion_cells(calibration: Calibration, suggestion: Suggestion) -> list[str]:
    """Its name, the highest healthy value, and the current and suggested limits."""
    workflow_id, node, setting, current, highest, suggested, _ = suggestion
    if node is not None:
        name = f"{calibration.label((workflow_id, node))} {setting}"
        return [
            name,
            figure(highest),
            "none" if current == 0 else figure(current),
            figure(suggested),
        ]
    name = f"Time-out of {calibration.title(workflow_id) or 'the workflow'}"
    return [name, duration(highest), f"{current:g} s" if current else "none", f"{suggested} s"]
