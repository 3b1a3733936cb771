"""Reads each specialist's contract, and sorts the steps for the rules."""

from hardwall.api import normalize
from hardwall.core.tables import REFUSAL_SUMMARIES
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.steps import Step
from hardwall.trace.diagnosis import Run, Team

# The second is what n8n names the prompt that an AI Agent Tool leaves to the model.
_TASK_ARGUMENTS = frozenset({"task", "Prompt__User_Message_"})


def survey(execution: Execution | None, tree: list[Step]) -> Run:
    run = Run(execution, dict.fromkeys(tree))
    for step in tree:
        _visit(step, run)
        if step.kind == "agent" and "pending_info" in step.instructions:
            _read_contract(step)
    return run


def _visit(step: Step, run: Run) -> bool:
    """Whether an agent is at or under `step`."""
    if step.state != "finished":
        run.troubled.append(step)
    has_agent = step.kind == "agent"
    if has_agent:
        run.agents.append(step)
    unsure = []
    for child in step.children:
        if child.kind == "model":
            continue
        is_agent = _visit(child, run)
        has_agent |= is_agent
        if step.kind == "workflow":
            continue
        is_guarded = child.guard is not None and child.guard.told is not None
        if is_agent or is_guarded or child.kind == "workflow" or step.has_gap:
            _read_contract(child)
            # A sub-workflow with no agent is a specialist too if its wall answered for it.
            child.is_delegation = is_agent or is_guarded or bool(child.status)
            if not child.is_delegation and (child.has_gap or step.has_gap):
                unsure.append(child)
    delegations = [child for child in step.children if child.is_delegation]
    if unsure:
        known = {call.name for call in delegations}
        for call in unsure:
            call.is_delegation = call.name in known or _seems_a_specialist(call)
        delegations = [child for child in step.children if child.is_delegation]
    if delegations:
        run.teams.append(Team(step, delegations))
    return has_agent


def _seems_a_specialist(call: Step) -> bool:
    """For a call whose inside is not in the data, and whose reply is no contract."""
    if call.has_output_key or call.state == "cut-off":
        return True
    # A tool that files a to-do takes a `task` too, but it answers with a record.
    is_record = bool(call.reply) and isinstance(call.reply, dict | list)
    return not is_record and not _TASK_ARGUMENTS.isdisjoint(call.arguments or ())


def _read_contract(step: Step) -> None:
    if step.state != "finished":
        return
    contract = normalize(step.reply)
    report = contract["hardwall"]
    # Only the guard knows the specialist's schema for `data`.
    if report["ok"] and step.guard and step.guard.rule == "unusable_reply" and step.guard.told:
        report = step.guard.told.get("hardwall") or report
    if report["ok"] or report["reason"] not in REFUSAL_SUMMARIES:
        step.status, step.summary = contract["status"], contract["summary"]
        step.missing, step.refusal = contract["missing"], report.get("reason")
        return
    step.refusal = report["reason"]
    # A normaliser in the sub-workflow has already turned the bad reply into a contract.
    if isinstance(step.reply, dict) and step.reply.get("hardwall") == report:
        step.status, step.summary = contract["status"], contract["summary"]
    if step.has_gap and step.refusal == "max_iterations":
        step.state = "cut-off"
