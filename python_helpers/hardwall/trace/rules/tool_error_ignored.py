"""A specialist reports `resolved` although one of its tools failed."""

from collections.abc import Iterator

from hardwall.n8n.steps import Step
from hardwall.trace.diagnosis import ERROR, HINT, Fault, Run

STOP_CONDITION = "exit criteria"
FIX = (
    "Tell the specialist to answer needs_human when a tool fails, and require in its schema for "
    "`data` an id that only the tool can give."
)


def check(run: Run) -> Iterator[Fault]:
    if not run.troubled:
        return
    specialists = [call for team in run.teams for call in team.delegations]
    for specialist in (*run.tree, *specialists):
        if specialist.status != "resolved":
            continue
        for agent in specialist.children if specialist.kind == "workflow" else [specialist]:
            calls = agent.calls
            for index, call in enumerate(calls):
                if call.state == "failed":
                    yield from _fault(specialist, call, calls[index + 1 :])


def _fault(specialist: Step, failed: Step, later: list[Step]) -> Iterator[Fault]:
    worked = [
        call
        for call in later
        if call.state == "finished"
        and (call.iteration > failed.iteration or call.arguments == failed.arguments)
    ]
    if any(call.name == failed.name for call in worked):
        return
    message = f"{specialist.name} answered resolved, but {failed.name} had failed"
    if worked:
        message += f". It went on with {worked[0].name}: check that this makes up for it."
        yield Fault(HINT, specialist.name, message, [failed, specialist])
    else:
        message += " and nothing made up for it."
        yield Fault(ERROR, specialist.name, message, [failed, specialist])
