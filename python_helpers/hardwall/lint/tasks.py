"""What an orchestrator's model is asked to write when it calls a specialist."""

import re

from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.from_ai import Argument, arguments_under
from hardwall.n8n.workflows.graph import GraphNode

_TASK_KEY = re.compile(
    "task|prompt|query|message|instruction|request|question|input|tarea|encargo|mensaje|consulta",
    re.IGNORECASE,
)


def arguments_of(specialist: GraphNode) -> list[Argument]:
    return arguments_under(specialist.get())


def task_arguments(specialist: GraphNode) -> list[Argument]:
    """The arguments that carry the task, as opposed to an id or a date beside it."""
    found = [argument for argument in arguments_of(specialist) if argument.spans]
    named = [argument for argument in found if _TASK_KEY.search(argument.key)]
    return named or (found if specialist.kind == kinds.AGENT_TOOL and len(found) == 1 else [])


def takes_free_text(specialist: GraphNode) -> bool:
    """A workflow tool with no mapped inputs hands the model's text on as `query`."""
    inputs = (specialist.get("workflowInputs", part) for part in ("schema", "value"))
    return specialist.kind == kinds.WORKFLOW_TOOL and not any(inputs)
