"""A calibration as text and as JSON."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hardwall.calibrate.advice import AgentAdvice, Suggestion, figure, percent, with_room
from hardwall.calibrate.calibration import Calibration
from hardwall.calibrate.limits import TIMEOUT, allowed_by, label_of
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
        "notes": evidence.left_out + calibration.notes,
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
        cells = [f"{use.turns:,}", percent(advice.share_at_limit), *map(figure, figures)]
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
    notes = evidence.left_out + calibration.notes
    yield from (paint("note    ", "dim") + plain(note) for note in notes)
    if warned or calibration.never_called or calibration.bounces or notes:
        yield ""
    iterations = filter(None, (advice.suggestion for advice in calibration.agents))
    for suggestion in (
        *filter(_room_for_others, iterations),
        *calibration.guards,
        *calibration.timeouts,
    ):
        row = limit_row(calibration, suggestion)
        yield plain(
            f"{row.limit} of {row.place}: {row.now} now, {row.recommended} suggested "
            f"(highest healthy: {row.highest}). {row.action} {row.reason}".rstrip()
        )
    for name, before, after in calibration.ceilings:
        yield plain(f"Ceiling of {name} before: {before.describe()}")
        yield plain(f"Ceiling of {name} after:  {after.describe()}")


class LimitRow(NamedTuple):
    """A suggestion in the user's words."""

    limit: str
    place: str
    highest: str
    now: str
    recommended: str
    action: str
    reason: str
    tone: str


def limit_row(calibration: Calibration, suggestion: Suggestion) -> LimitRow:
    workflow_id, node, setting, current, highest, suggested = suggestion[:6]
    unit = " s" if setting == TIMEOUT else ""
    if node is None:
        place = calibration.title(workflow_id) or "the workflow"
    elif calibration.is_shared(suggestion):
        # An Edit Fields node has no labels, so the user sees the setting's own name there.
        place = f"{calibration.title(workflow_id)} ({setting} in {node})"
    else:
        place = calibration.label((workflow_id, node))
    most = "no healthy run" if highest is None else duration(highest) if unit else figure(highest)
    now = allowed_by(setting, current)
    return LimitRow(
        label_of(setting),
        place,
        most if suggestion.is_exact else f"at least {most}",
        "unknown" if now is None else "none" if now == math.inf else figure(now) + unit,
        figure(suggested) + unit,
        *_action(suggestion, now),
    )


def _action(suggestion: Suggestion, now: float | None) -> tuple[str, str, str]:
    """What to do with the limit, why, and the tone of that."""
    if now is None:
        return "Check it.", "The runs show no fixed number for it.", "dim"
    is_timeout = suggestion.setting == TIMEOUT
    by_hand = "Do that in the workflow's settings." if is_timeout and now < math.inf else ""
    need = suggestion.refused_need or 0
    if not is_timeout and need > max(now, suggestion.suggested):
        reason = (
            f"Refused work needed at least {figure(need)}. Trace those runs. If that work was "
            f"wanted, set {figure(with_room(suggestion.setting, need))} yourself."
        )
        return "Check it.", reason, "warn"
    if suggestion.suggested > now:
        return "Raise it.", f"Healthy runs have too little room. {by_hand}".rstrip(), "warn"
    if objection := suggestion.objection(suggestion.current):
        verb = "set" if now == math.inf else "lowered"
        return "Not yet.", f"It is not {verb} {objection}", "dim"
    room = _room_for_others(suggestion)
    if suggestion.suggested < now:
        return "Set it." if now == math.inf else "Lower it.", f"{room} {by_hand}".strip(), "good"
    if stopped := suggestion.stopped_runs:
        reason = f"A limit stopped work in {counted(stopped, 'run')}, so the true need is unknown."
        return "Do not lower it.", reason, "note"
    return "Leave it.", room, "dim"


def _room_for_others(suggestion: Suggestion) -> str:
    """Why the limit stays above what the healthy runs alone would give, if it does."""
    setting, need, highest = suggestion.setting, suggestion.other_need, suggestion.highest or 0
    if need <= highest or suggestion.suggested <= with_room(setting, highest):
        return ""
    return f"Another run needed {duration(need) if setting == TIMEOUT else figure(need)} to finish."
