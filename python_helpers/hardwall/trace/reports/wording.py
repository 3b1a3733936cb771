"""The phrases that the terminal and the page share."""

from functools import lru_cache

from hardwall.findings import counted
from hardwall.n8n.executions.outcomes import Outcome
from hardwall.n8n.executions.steps import ModelUsage, Step
from hardwall.trace.cases import is_untitled
from hardwall.trace.rule import Diagnosis
from hardwall.trace.rule import in_words as in_words
from hardwall.trace.totals import Prices, Totals, totals_under

_TONES = {
    **dict.fromkeys(("resolved", "success"), "good"),
    **dict.fromkeys(("pending_info", "waiting", "running", "hint"), "note"),
    **dict.fromkeys(("out_of_scope", "needs_human", "warning"), "warn"),
    **dict.fromkeys(("failed", "cut-off", "cancelled", "canceled", "error", "crashed"), "bad"),
}
_NOT_RUN = "did not run"
_MISHAPS = {
    "unknown_tool": "no such tool",
    "invalid_arguments": "invalid arguments",
    "lost_result": "shown to the model as empty",
    "mixed_items": "shown another item's results",
}
_MOST_ITEMS = 10


def name_of(step: Step) -> str:
    return f"{step.name}, item {step.item}" if step.item else step.name


def topic_of(step: Step) -> str | None:
    """None where the model gave no topic, and the guard made one up."""
    topic = step.guard.topic if step.guard else None
    return None if not topic or is_untitled(topic) else topic


def tone(word: str) -> str:
    return _TONES.get(word, "dim")


@lru_cache(maxsize=1024)
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "time unknown"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def amount(number: int | None, is_exact: bool, is_estimate: bool = False) -> str:
    if number is None:
        return "unknown"
    return f"{_bound(is_exact, is_estimate)}{number:,}"


def _bound(is_exact: bool, is_estimate: bool) -> str:
    return "about " if is_estimate else "" if is_exact else "at least "


def calls_of(totals: Totals) -> str:
    return amount(totals.model_calls, not totals.has_gap)


def tokens_of(totals: Totals) -> str:
    return amount(*totals.count_tokens())


def tokens_of_call(usage: ModelUsage) -> str:
    tokens = (usage.input_tokens or 0) + (usage.output_tokens or 0)
    return f"{_bound(not usage.is_lower_bound, usage.is_estimate)}{tokens:,} tokens"


def cost_of(totals: Totals, prices: Prices) -> str:
    if (cost := totals.cost(prices)) is None:
        return "unknown"
    figure = f"{cost:,.2f}" if cost >= 1 or not cost else f"{cost:.10f}".rstrip("0")
    return f"{_bound(*totals.count_tokens()[1:])}{figure}"


def spending(totals: Totals, prices: Prices) -> list[str]:
    calls = f"{calls_of(totals)} model {'call' if totals.model_calls == 1 else 'calls'}"
    cost = [f"cost {cost_of(totals, prices)}"] if prices else []
    return [calls, f"{tokens_of(totals)} tokens", *cost]


def badges(step: Step) -> list[tuple[str, str]]:
    """How a step ended, in words and their tones."""
    found: list[tuple[str, str]] = []
    if step.state not in ("finished", "not-run") or (step.state == "not-run" and not step.guard):
        found.append((_NOT_RUN if step.state == "not-run" else step.state, tone(step.state)))
    if step.mishap:
        found.append((_MISHAPS[step.mishap], "bad"))
    status, refusal = step.contract.status, step.contract.refusal
    if status:
        found.append((status, tone(status)))
    if status and refusal:
        found.append((in_words(refusal), "warn"))
    if step.hit_token_limit:
        found.append(("token limit", "bad"))
    if (entry := step.model_guard) and entry.reason:
        if step.usage:
            found.append((f"{entry.purpose.replace('_', '-')}: {in_words(entry.reason)}", "note"))
        elif entry.ends_turn:
            found.append((f"wound down: {in_words(entry.reason)}", "warn"))
            found += [("fallback answer", "warn")] if entry.purpose == "fallback" else []
    if guard := step.guard:
        words = f"guard {guard.decision}" + (f": {in_words(guard.rule)}" if guard.rule else "")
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
        found.append(tokens_of_call(usage))
    elif step.children and (count := totals_under([step]).count_tokens())[0]:
        found.append(f"{amount(*count)} tokens")
    if (seconds := step.seconds) is not None and step.state != "not-run":
        found.append(duration(seconds))
    return found


def verdict_of(outcome: Outcome) -> tuple[str, str]:
    """The output by which the item left, and its tone."""
    return ("Handled", "good") if outcome.ok else ("Needs Attention", "warn")


def left_by(outcome: Outcome) -> list[str]:
    is_plain = outcome.ended_by in ("answer", *(each.reason for each in outcome.unhandled))
    found = [] if is_plain else [f"ended by {in_words(outcome.ended_by)}"]
    for specialist, status, reason in outcome.unhandled:
        found.append(f"{specialist} {status}" + (f" ({in_words(reason)})" if reason else ""))
    return list(dict.fromkeys(found))


def message_of(finding: Diagnosis) -> str:
    again = f" It happened {finding.count:,} times." if finding.count > 1 else ""
    if items := finding.items:
        listed = ", ".join(map(str, items[:_MOST_ITEMS]))
        more = f" and {len(items) - _MOST_ITEMS:,} more" if len(items) > _MOST_ITEMS else ""
        again += f" See {'item' if len(items) == 1 else 'items'} {listed}{more}."
    return finding.message + again


def evidence_in(finding: Diagnosis, step: Step) -> object:
    """What a step shows of a finding: what it was asked where that is the point, or its ending."""
    asked = step.task or step.arguments
    if finding.rule in ("echoed-task", "refused-work") and asked:
        return asked
    if finding.rule == "bad-call" and step.arguments:
        return step.arguments
    return ending_of(step) or (_NOT_RUN if step.state == "not-run" else None)


def ending_of(step: Step) -> object:
    """What is worth reading of how a step ended."""
    return step.error or step.contract.summary or step.reply
