"""The phrases that the terminal and the page share."""

from hardwall.findings import counted
from hardwall.n8n.executions.outcomes import Outcome
from hardwall.n8n.executions.steps import Step
from hardwall.trace.rule import Diagnosis
from hardwall.trace.totals import Prices, Totals, totals_under

_TONES = {
    **dict.fromkeys(("resolved", "success"), "good"),
    **dict.fromkeys(("pending_info", "waiting", "running", "hint"), "note"),
    **dict.fromkeys(("out_of_scope", "needs_human", "warning"), "warn"),
    **dict.fromkeys(("failed", "cut-off", "cancelled", "canceled", "error", "crashed"), "bad"),
}


def tone(word: str) -> str:
    return _TONES.get(word, "dim")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "time unknown"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def amount(number: int | None, is_exact: bool, is_estimate: bool = False) -> str:
    if number is None:
        return "unknown"
    return f"{'about ' if is_estimate else '' if is_exact else 'at least '}{number:,}"


def calls_of(totals: Totals) -> str:
    return amount(totals.model_calls, not totals.has_gap)


def tokens_of(totals: Totals) -> str:
    return amount(totals.tokens, totals.has_all_tokens, totals.is_estimate)


def cost_of(totals: Totals, prices: Prices) -> str:
    if (cost := totals.cost(prices)) is None:
        return "unknown"
    figure = f"{cost:,.2f}" if cost >= 1 or not cost else f"{cost:.10f}".rstrip("0")
    return f"about {figure}" if totals.is_estimate else figure


def spending(totals: Totals, prices: Prices) -> list[str]:
    calls = f"{calls_of(totals)} model {'call' if totals.model_calls == 1 else 'calls'}"
    cost = [f"cost {cost_of(totals, prices)}"] if prices else []
    return [calls, f"{tokens_of(totals)} tokens", *cost]


def badges(step: Step) -> list[tuple[str, str]]:
    """How a step ended, in words and their tones."""
    found: list[tuple[str, str]] = []
    if step.state not in ("finished", "not-run") or (step.state == "not-run" and not step.guard):
        found.append((step.state, tone(step.state)))
    status, refusal = step.contract.status, step.contract.refusal
    if status:
        found.append((status, tone(status)))
    if status and refusal:
        found.append((refusal, "warn"))
    if step.hit_token_limit:
        found.append(("token limit", "bad"))
    if (entry := step.model_guard) and entry.reason:
        if step.usage:
            found.append((f"{entry.purpose.replace('_', '-')}: {entry.reason}", "note"))
        elif entry.ends_turn:
            found.append((f"wound down: {entry.reason}", "warn"))
            found += [("fallback answer", "warn")] if entry.purpose == "fallback" else []
    if guard := step.guard:
        words = f"guard {guard.decision}" + (f": {guard.rule}" if guard.rule else "")
        if guard.status and guard.status != status:
            words += f" → {guard.status}"
        found.append((words, "warn" if guard.rule else "dim"))
        if guard.proof:
            found.append((f"proof {guard.proof}", "warn" if guard.proof == "doubted" else "dim"))
    return found


def measures(step: Step) -> list[str]:
    found = []
    if step.kind == "agent" and (made := step.iterations):
        limit = step.max_iterations
        found.append(
            counted(made, "iteration") if limit is None else f"{made} of {limit} iterations"
        )
    if step.guard and step.guard.is_for_specialists and (step.guard.attempt or 0) > 1:
        found.append(f"attempt {step.guard.attempt}")
    if step.kind == "workflow" and step.has_gap:
        found.append("sub-execution not available")
    if (usage := step.usage) and usage.input_tokens is not None:
        tokens = usage.input_tokens + (usage.output_tokens or 0)
        found.append(f"{amount(tokens, True, usage.is_estimate)} tokens")
    elif step.children and (total := (totals := totals_under([step])).tokens):
        found.append(f"{amount(total, totals.has_all_tokens, totals.is_estimate)} tokens")
    if (seconds := step.seconds) is not None and step.state != "not-run":
        found.append(duration(seconds))
    return found


def verdict_of(outcome: Outcome) -> tuple[str, str]:
    """The output by which the item left, and its tone."""
    return ("Handled", "good") if outcome.ok else ("Needs Attention", "warn")


def left_by(outcome: Outcome) -> list[str]:
    is_plain = outcome.ended_by in ("answer", *(each.reason for each in outcome.unhandled))
    found = [] if is_plain else [f"ended by {outcome.ended_by}"]
    for specialist, status, reason in outcome.unhandled:
        found.append(f"{specialist} {status}" + (f" ({reason})" if reason else ""))
    return list(dict.fromkeys(found))


def message_of(finding: Diagnosis) -> str:
    again = f" It happened {finding.count:,} times." if finding.count > 1 else ""
    return finding.message + again


def evidence_in(finding: Diagnosis, step: Step) -> object:
    """What a step shows of a finding. Only an echo lies in the task; the rest, in how it ended."""
    return step.task if finding.rule == "echoed-task" else ending_of(step)


def ending_of(step: Step) -> object:
    """What is worth reading of how a step ended."""
    return step.error or step.contract.summary or step.reply
