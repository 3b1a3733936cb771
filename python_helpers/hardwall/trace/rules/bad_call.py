from collections.abc import Iterator

from hardwall.n8n.executions.node_runs import INVALID_ARGUMENTS
from hardwall.n8n.executions.steps import UNNAMED_TOOL, Step
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.from_ai import arguments_under
from hardwall.trace.rule import HINT, WARNING, Survey, Symptom, rule

_UNKNOWN_FIX = (
    "Check that each tool that the prompt names is connected, under that name. A Model Guard asks "
    "the model to correct such a call."
)
_PLACE_OF_DEFAULT = 3


@rule(
    6,
    WARNING,
    "a valid call",
    "Give each argument of the tool a description and a type. A Model Guard asks the model to "
    "correct such a call.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """The model calls a tool that does not exist, or with invalid arguments.

    It is a hint if a later call worked, and healthy if a guard had the model correct it.

    Bad:
        Triage: "Sorry."
          tool Refund: invalid

    Good:
        Triage: "Refunded."
          tool Refund: "RF-7"
    """
    for agent, call in run.mishaps:
        is_unknown = call.mishap == "unknown_tool"
        if not (is_unknown or _is_invalid(run, call)):
            continue
        is_made_good = call.iteration < run.last_success(agent, None if is_unknown else call.name)
        if is_made_good and call.guard:
            continue
        if is_unknown:
            message = f"{agent.name} called a tool that does not exist."
        else:
            tool = "a tool" if call.name == UNNAMED_TOOL else call.name
            message = f"{agent.name} called {tool} with invalid arguments."
        if call.arguments is None:
            message += " n8n did not keep the call."
        message += " A later call worked." if is_made_good else ""
        fix = _UNKNOWN_FIX if is_unknown else None
        yield Symptom(agent.name, message, [call], HINT if is_made_good else None, fix)


def _is_invalid(run: Survey, call: Step) -> bool:
    if "invalid_arguments" in (call.mishap, call.guard and call.guard.rule):
        return True
    # A specialist that has begun fails with the errors of its own calls.
    if call.state != "failed" or call.children:
        return False
    if INVALID_ARGUMENTS in (call.error or ""):
        return call.kind != "workflow" or call.execution_id is None
    # AI Agent 3 runs a node as a tool without checking its arguments.
    graph = run.workflows.get(call.workflow_id)
    node = graph.node(call.name) if graph else None
    is_asking = node is not None and kinds.is_node_tool(node.kind)
    asked = arguments_under(node.raw.get("parameters")) if node and is_asking else []
    required = {each.key for each in asked if 0 < len(each.spans) <= _PLACE_OF_DEFAULT}
    return not required <= (call.arguments or {}).keys()
