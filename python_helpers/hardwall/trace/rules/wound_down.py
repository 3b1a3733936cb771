from collections.abc import Iterator

from hardwall.core.tables import WIND_DOWN_REASONS
from hardwall.n8n.executions.steps import Step
from hardwall.trace.cases import is_rejected, same_case
from hardwall.trace.rule import WARNING, Survey, Symptom, rule

_LIMIT_FIX = (
    "If the agent was looping, tell it when to stop. If it was making progress, raise that limit: "
    "`hardwall calibrate` finds the number."
)
_LOOP_FIX = "Say in the agent's prompt when its work is done, and that a refusal is final."
_OWNER_FIX = (
    "Say in the specialists' descriptions who owns this kind of case, and in the agent's prompt "
    "that a refusal is final."
)
_MODEL_FIX = (
    "Name the tools in the agent's prompt, or give it a model that is better at calling them."
)
_TIME_FIX = "Find the slow step, or raise Max Seconds or Timeout Workflow."
_FIXES = {
    **dict.fromkeys(("ignored_refusal", "repeated_call"), _LOOP_FIX),
    **dict.fromkeys(("unknown_tool", "invalid_arguments", "tool_call_as_text"), _MODEL_FIX),
    "empty_answer": "Ask in the agent's prompt for an answer in words, also after a tool's call.",
    "max_seconds": _TIME_FIX,
}


@rule(35, WARNING, "exit criteria", _LIMIT_FIX)
def check(run: Survey) -> Iterator[Symptom]:
    """A [Model Guard](model-guard.md) makes an agent answer before it has finished.

    A reply that one correction put right is healthy.

    Bad:
        Triage: "Sorry."
          Billing("Refund"): wound down

    Good:
        Triage: "Refunded."
          Billing("Refund"): resolved
    """
    guarded = [agent for agent in run.agents if agent.model_guard]
    if not guarded:
        return
    calls = [call for made in run.delegations.values() for call in made]
    call_of = {agent: call for call in calls if call.kind == "workflow" for agent in call.children}
    for agent in guarded:
        if agent.wound_down and agent.model_guard:
            is_fallback = agent.model_guard.purpose == "fallback"
            ending = " It gave the fallback answer." if is_fallback else ""
            symptom = _symptom(agent.name, agent.wound_down, ending, [call_of.get(agent, agent)])
            yield _after_its_cause(agent, symptom)
    # The top agent's log also names the specialists whose sub-executions are absent.
    seen = {agent.name for agent in guarded if agent.wound_down}
    for agent in run.tree:
        if agent.model_guard and (unseen := [call for call in agent.calls if call.has_gap]):
            for name, reason in agent.model_guard.wound_down:
                if name not in seen:
                    refused = [c for c in unseen if c.guard and c.guard.rule == "wound_down"]
                    yield _symptom(name, reason, "", refused or unseen)


def _symptom(name: str, reason: str, ending: str, evidence: list[Step]) -> Symptom:
    why = WIND_DOWN_REASONS[reason]["en"] if reason in WIND_DOWN_REASONS else f"of {reason}"
    message = f"{name} was wound down, because {why}.{ending}"
    return Symptom(name, message, evidence, fix=_FIXES.get(reason))


def _after_its_cause(agent: Step, symptom: Symptom) -> Symptom:
    """The Model Guard ends a ping-pong before the third call, which that rule looks for."""
    closing = next((c for c in agent.calls if c.guard and c.guard.rule == "max_attempts"), None)
    if agent.wound_down != "ignored_refusal" or closing is None:
        return symptom
    names = dict.fromkeys(c.name for c in agent.calls if is_rejected(c) and same_case(c, closing))
    message = f"{' and '.join(names or [closing.name])} rejected one case. {symptom.message}"
    return symptom._replace(message=message, fix=_OWNER_FIX)
