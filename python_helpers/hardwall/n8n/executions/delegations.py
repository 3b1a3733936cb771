"""Settles the steps of one caller: each one's iteration, and which of them are delegations."""

from collections import defaultdict
from collections.abc import Sequence

from hardwall.api import normalize
from hardwall.core.tables import REFUSAL_SUMMARIES
from hardwall.n8n.executions.model_runs import ModelRun
from hardwall.n8n.executions.steps import NO_CONTRACT, Contract, Step
from hardwall.n8n.task import find_task


def steps_of_caller(made: Sequence[tuple[int, Step | ModelRun]], has_gap: bool) -> list[Step]:
    """`made` has each call after its iteration. `has_gap` says that the caller logs only part."""
    steps, unseen = [], []
    for iteration, call in made:
        if isinstance(call, ModelRun):
            if not (call.entry and call.entry.purpose == "fallback"):
                steps.append(_model_step(call, iteration))
            continue
        steps.append(call)
        call.iteration = iteration
        is_sure = (call.guard is not None and call.guard.is_for_specialists) or _has_agent(call)
        if is_sure or call.kind == "workflow" or has_gap:
            _read_contract(call)
            # A sub-workflow with no agent is a specialist too if its wall answered for it.
            call.is_delegation = is_sure or bool(call.status)
            if not call.is_delegation and (has_gap or call.has_gap):
                unseen.append(call)
    specialists = {step.name for step in steps if step.is_delegation} if unseen else ()
    for call in unseen:
        call.is_delegation = call.name in specialists or _seems_a_specialist(call)
    return steps


def _model_step(call: ModelRun, iteration: int) -> Step:
    order, start = call.order, call.order[0]
    return Step(
        "model",
        call.name,
        order,
        call.state,
        None,
        call.error,
        start,
        call.end,
        False,
        iteration,
        call.usage,
        call.entry,
    )


def step_on_main(step: Step) -> Step:
    """An agent of the top workflow is held to the contract if its prompt asks for it."""
    if "pending_info" in step.instructions:
        _read_contract(step)
    return step


def number_items(steps: Sequence[Step]) -> None:
    """Numbers the turns of each agent that had several, whether in a batch or in a loop."""
    turns: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        if step.kind == "agent":
            turns[step.name].append(step)
    for own in turns.values():
        for number, step in enumerate(own, 1):
            step.item = number if len(own) > 1 else None


def _read_contract(call: Step) -> None:
    call.contract = _contract_in(call)
    if call.has_gap and call.contract.refusal == "max_iterations":
        call.state = "cut-off"


def _has_agent(call: Step) -> bool:
    return call.kind == "agent" or (bool(call.children) and any(map(_has_agent, call.children)))


def _seems_a_specialist(call: Step) -> bool:
    """For a call whose inside is not in the data, and whose reply is no contract."""
    if call.has_output_key or call.state == "cut-off":
        return True
    # A tool that files a to-do takes a `task` too, but it answers with a record.
    is_record = bool(call.reply) and isinstance(call.reply, dict | list)
    arguments = call.arguments or {}
    # n8n gives this name to the prompt that an AI Agent Tool leaves to the model.
    has_task = "Prompt__User_Message_" in arguments or find_task("other", arguments) is not None
    return has_task and not is_record


def _contract_in(call: Step) -> Contract:
    reply, guard = call.reply, call.guard
    if call.state != "finished" or (guard and guard.decision == "passed"):
        return NO_CONTRACT
    read = normalize(reply)
    reason = read["hardwall"].get("reason")
    # Without the guard workflow's execution, only its refusal shows what the specialist said.
    if guard and guard.rule == reason == "max_attempts":
        return Contract("out_of_scope")
    # Only the guard knows the specialist's schema for `data`, and whether prose was allowed.
    if guard and guard.rule == "unusable_reply" and (reason is None or guard.is_optional):
        reason = guard.reason
    if reason not in REFUSAL_SUMMARIES:
        return Contract(read["status"], read["summary"], read["missing"], reason, read["data"])
    # A normaliser in the sub-workflow has already turned the bad reply into a contract.
    if isinstance(reply, dict) and reply.get("hardwall") == read["hardwall"]:
        return Contract(read["status"], read["summary"], refusal=reason)
    return Contract(refusal=reason)
