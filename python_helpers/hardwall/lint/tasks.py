"""What an orchestrator's model is asked to write when it calls a specialist."""

from typing import Any

from hardwall.n8n.task import find_task
from hardwall.n8n.workflows import guard_tools, kinds
from hardwall.n8n.workflows.from_ai import Argument, arguments_under
from hardwall.n8n.workflows.graph import PARSER, Graph, GraphNode


def arguments_of(specialist: GraphNode) -> list[Argument]:
    return arguments_under(task_parameters(specialist))


def task_parameters(specialist: GraphNode) -> Any:
    """What reaches the specialist. The guard workflow keeps its other fields to itself."""
    if guard_tools.has_guard_fields(specialist):
        return [guard_tools.field(specialist, name) for name in ("task", "inputs")]
    return specialist.get()


def task_arguments(specialist: GraphNode) -> list[Argument]:
    """The `$fromAI` calls that carry the task, as opposed to an id or a date beside it."""
    found = [argument for argument in arguments_of(specialist) if argument.spans]
    if not found:
        return []
    kind = "agent" if specialist.kind in kinds.SPECIALIST_TOOLS else "workflow"
    texts = {argument.key: "" for argument in found if argument.type == "string"}
    task = find_task(kind, texts)
    # Among several that have no telling name, only the texts of a run would decide.
    is_known = task and (task.is_named or len(texts) == 1)
    return [argument for argument in found if task and is_known and argument.key == task.name]


def noted_task(graph: Graph, tool: GraphNode) -> str | None:
    """The argument after which a guard adds its note on how to decline, if it adds one."""
    has_parser = tool.get("hasOutputParser") is True and graph.sources(tool, PARSER)
    if tool.kind != kinds.AGENT_TOOL or has_parser:
        return None
    task = find_task(
        "agent", {each.key: "" for each in arguments_of(tool) if each.type == "string"}
    )
    return task.name if task and task.is_named else None


def takes_free_text(specialist: GraphNode) -> bool:
    """A workflow tool with no mapped inputs hands the model's text on as `query`."""
    inputs = (specialist.get("workflowInputs", part) for part in ("schema", "value"))
    return specialist.kind == kinds.WORKFLOW_TOOL and not any(inputs)
