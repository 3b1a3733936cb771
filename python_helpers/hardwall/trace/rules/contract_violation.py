from collections.abc import Iterator

from hardwall.core.tables import REFUSAL_SUMMARIES
from hardwall.n8n.executions.steps import Step, walk
from hardwall.n8n.workflows.graph import PARSER
from hardwall.trace.rule import (
    WARNING,
    Survey,
    Symptom,
    rule,
)
from hardwall.trace.rules.cut_off import TOKEN_FIX

_OTHER_RULES = (None, "empty", "max_iterations", "agent_error")
_CAUSES = ("lost-result", "tool-call-as-text")
_BEGUN = ("truncated", "malformed", "no_summary", "resolved_with_missing")
# "resolved" is left out: any prompt or reply may use that word.
_STATUSES = ("pending_info", "out_of_scope", "needs_human")


@rule(
    40,
    WARNING,
    "the contract",
    "End the specialist's prompt with the contract, and pass its reply through the Delegation "
    "Guard, a Contract Gate or normalize.py, so that a bad one becomes needs_human.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """A specialist's reply is not the contract, although a guard, a prompt or the other specialists
    show that the contract is in use.

    A reply that can be repaired is fine, and so is one that the guard `passed` or that fills the
    specialist's own output parser.

    Bad:
        Triage: "Sorry."
          Orders("Find"): resolved
          Billing("Refund"): "Probably refunded."

    Good:
        Triage: "Refunded."
          Billing("Refund"): resolved
    """
    for caller, delegations in run.delegations.items():
        bad = [
            call
            for call in delegations
            if call.contract.refusal not in _OTHER_RULES
            and not _was_wound_down(call)
            and run.named(call).isdisjoint(_CAUSES)
        ]
        is_agreed = bool(bad) and _uses_contract(caller, delegations)
        for call in bad:
            reason = call.contract.refusal
            is_held = call.status_for_caller or _was_asked(call)
            is_held = is_held or (is_agreed and not _has_parser(run, call))
            cut = [s for s in walk([call]) if s.hit_token_limit and s.kind == "agent"]
            # An answer that was free to be prose, and was cut short, is only a cut-off.
            if reason not in REFUSAL_SUMMARIES or not is_held or (cut and _is_optional(call)):
                continue
            why = REFUSAL_SUMMARIES[reason]["en"]
            message = f"{call.name} broke the contract. {why}"
            message += " Its model reached the token limit." if cut else ""
            if call.status_for_caller:
                message += f" {caller.name} was told needs_human."
            else:
                message += f" {caller.name} got the reply as it was."
            evidence = list(dict.fromkeys([call, *cut]))
            yield Symptom(call.name, message, evidence, fix=TOKEN_FIX if cut else None)


def _was_wound_down(call: Step) -> bool:
    """Then it was told to answer in words, or the guard answered for it."""
    is_refused = call.guard is not None and call.guard.rule == "wound_down"
    return is_refused or any(step.wound_down for step in (call, *call.children))


def _uses_contract(caller: Step, delegations: list[Step]) -> bool:
    statuses = (call.status_for_caller for call in delegations if not _is_optional(call))
    return _names_statuses(caller.instructions) or any(statuses)


def _has_parser(run: Survey, call: Step) -> bool:
    """Then its builder chose its reply's format, whatever the other specialists answer in."""
    agent = call.children[-1] if call.kind == "workflow" and call.children else call
    graph = run.workflows.get(agent.workflow_id)
    node = graph.node(agent.name) if graph else None
    return bool(graph and node and node.get("hasOutputParser") and graph.sources(node, PARSER))


def _is_optional(call: Step) -> bool:
    return call.guard is not None and call.guard.is_optional


def _was_asked(call: Step) -> bool:
    agents = call.children if call.kind == "workflow" else [call]
    if any(_names_statuses(agent.instructions) for agent in agents):
        return True
    # With no prompt to read, a reply that set out as a contract shows that one was wanted.
    reply = str(call.reply)
    is_begun = call.contract.refusal in _BEGUN
    return "status" in reply and (
        (is_begun and any(status in reply for status in ("resolved", *_STATUSES)))
        or ("summary" in reply and "missing" in reply and "{" in reply)
    )


def _names_statuses(prompt: str) -> bool:
    return sum(status in prompt for status in _STATUSES) >= 2
