"""Makes the steps of one caller, and tells its delegations from its other calls."""

from collections.abc import Sequence
from dataclasses import dataclass

from hardwall.api import normalize
from hardwall.core.tables import REFUSAL_SUMMARIES
from hardwall.n8n import Json
from hardwall.n8n.executions.model_runs import ModelRun
from hardwall.n8n.executions.node_runs import Ending
from hardwall.n8n.executions.steps import (
    NO_CONTRACT,
    Contract,
    GuardDecision,
    Kind,
    ModelGuardEntry,
    Step,
)
from hardwall.n8n.task import find_task


@dataclass(slots=True)
class Call:
    """What a node's own runs say of a step. Its iteration and its role come from its caller."""

    order: tuple[float, int]
    kind: Kind
    name: str
    ending: Ending
    arguments: Json | None = None
    task: str | None = None
    children: Sequence[Step] = ()
    has_gap: bool = False
    workflow_id: str | None = None
    execution_id: str | None = None
    max_iterations: int | None = None
    instructions: str = ""
    prompt: str = ""
    model_guard: ModelGuardEntry | None = None
    guard: GuardDecision | None = None


def steps_of_caller(made: Sequence[tuple[int, Call | ModelRun]], has_gap: bool) -> list[Step]:
    """`made` has each call after its iteration. `has_gap` says that the caller logs only part."""
    contracts: dict[int, Contract] = {}
    delegations: dict[int, str] = {}
    for place, (_, call) in enumerate(made):
        if isinstance(call, Call):
            is_guarded = call.guard is not None and call.guard.is_for_specialists
            is_sure = is_guarded or _has_agent(call)
            if is_sure or call.kind == "workflow" or has_gap:
                contracts[place] = _contract_in(call)
                # A sub-workflow with no agent is a specialist too if its wall answered for it.
                if is_sure or contracts[place].status:
                    delegations[place] = call.name
    specialists = set(delegations.values())
    steps = []
    for place, (iteration, call) in enumerate(made):
        if isinstance(call, ModelRun):
            if (entry := call.entry) and entry.purpose == "fallback":
                continue
            name, start, end, state = call.name, call.order[0], call.end, call.state
            step = Step(
                "model", name, iteration, start, end, state, None, call.error, call.usage, entry
            )
        else:
            is_unseen = place in contracts and (has_gap or call.has_gap)
            is_likely = is_unseen and (call.name in specialists or _seems_a_specialist(call))
            contract = contracts.get(place, NO_CONTRACT)
            step = _step(call, iteration, place in delegations or is_likely, contract)
        steps.append(step)
    return steps


def step_on_main(call: Call, *, is_top: bool) -> Step:
    """An agent of the top workflow is held to the contract if its prompt asks for it."""
    is_asked = is_top and "pending_info" in call.instructions
    return _step(call, 0, False, _contract_in(call) if is_asked else NO_CONTRACT)


def _step(call: Call, iteration: int, is_delegation: bool, contract: Contract) -> Step:
    state, reply, error, start, end, _ = call.ending
    if call.has_gap and contract.refusal == "max_iterations":
        state = "cut-off"
    return Step(
        call.kind,
        call.name,
        iteration,
        start,
        end,
        state,
        reply,
        error,
        None,
        call.model_guard,
        call.arguments,
        call.task,
        call.children,
        call.has_gap,
        call.workflow_id,
        call.execution_id,
        call.max_iterations,
        call.instructions,
        call.prompt,
        call.guard,
        is_delegation,
        contract,
    )


def _has_agent(call: Call | Step) -> bool:
    return call.kind == "agent" or (bool(call.children) and any(map(_has_agent, call.children)))


def _seems_a_specialist(call: Call) -> bool:
    """For a call whose inside is not in the data, and whose reply is no contract."""
    ending = call.ending
    if ending.has_output_key or ending.state == "cut-off":
        return True
    # A tool that files a to-do takes a `task` too, but it answers with a record.
    is_record = bool(ending.reply) and isinstance(ending.reply, dict | list)
    arguments = call.arguments or {}
    # n8n gives this name to the prompt that an AI Agent Tool leaves to the model.
    has_task = "Prompt__User_Message_" in arguments or find_task("other", arguments) is not None
    return has_task and not is_record


def _contract_in(call: Call) -> Contract:
    reply, guard = call.ending.reply, call.guard
    if call.ending.state != "finished" or (guard and guard.decision == "passed"):
        return NO_CONTRACT
    read = normalize(reply)
    reason = read["hardwall"].get("reason")
    # Only the guard knows the specialist's schema for `data`, and whether prose was allowed.
    if guard and guard.rule == "unusable_reply" and (reason is None or guard.is_optional):
        reason = guard.reason
    if reason not in REFUSAL_SUMMARIES:
        return Contract(read["status"], read["summary"], read["missing"], reason, read["data"])
    # A normaliser in the sub-workflow has already turned the bad reply into a contract.
    if isinstance(reply, dict) and reply.get("hardwall") == read["hardwall"]:
        return Contract(read["status"], read["summary"], refusal=reason)
    return Contract(refusal=reason)
