"""Says what a trace cannot know."""

from collections.abc import Sequence

from hardwall.findings import counted
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.family import MAX_DEPTH, Family
from hardwall.n8n.executions.steps import Step

COPIED_NOTE = (
    "A copied output does not hold the model calls, tokens, times, limits, prompts or the "
    "customer's message, nor the steps of a specialist that does not return its own. For those, "
    "trace the execution."
)
_NO_DATA = (
    "It holds no run data. Fetch it with includeData=true. If you did, n8n has pruned or redacted "
    "the data, has not stored it yet, or is set not to save it."
)


def notes_on(execution: Execution, family: Family) -> list[str]:
    if not execution.runs:
        return [_NO_DATA]
    notes = []
    if execution.status in ("waiting", "running"):
        notes.append(f"It is still {execution.status}, so this is only the run so far.")
    if family.absent:
        notes.append(
            f"{counted(len(family.absent), 'sub-execution')} of {_names(family.absent)} could not "
            f"be read (not among the input, pruned, never saved, too large, or over {MAX_DEPTH} "
            "levels deep), so the totals are lower bounds."
        )
    if family.unlogged:
        notes.append(f"n8n logs no model calls for {_names(family.unlogged)}, so none is counted.")
    if not execution.graph.nodes:
        notes.append("It holds no workflowData, so limits and prompts are unknown.")
    if not family.steps:
        notes.append("No agent ran.")
    return notes


def _names(steps: Sequence[Step]) -> str:
    return ", ".join(dict.fromkeys(step.name for step in steps))
