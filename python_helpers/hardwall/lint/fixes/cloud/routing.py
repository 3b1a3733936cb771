"""Sends a Call n8n Workflow Tool through the guard, so that its sub-workflow gets the same item."""

from hardwall.lint import tasks
from hardwall.lint.fixes.cloud.delegation import Delegation, ObstacleError
from hardwall.lint.fixes.cloud.expressions import as_javascript, sole_argument, sole_code
from hardwall.n8n.builders.parameters import encode, from_ai
from hardwall.n8n.workflows.graph import GraphNode, embedded

# n8n converts a field to its declared type, which it cannot do once that is a part of `inputs`.
_FROM_JSON = "typeof value === 'string' ? JSON.parse(value) : value"
_CONVERSIONS = {
    "number": "Number(value)",
    "boolean": "['true', '1'].includes(String(value).toLowerCase())",
    "object": _FROM_JSON,
    "array": _FROM_JSON,
}


def routed(tool: GraphNode) -> Delegation:
    """Nothing is added to the task, since a workflow may save it or hand it to code."""
    if tool.version < 2:
        raise ObstacleError("the tool is of an old version. Replace it with a new one")
    if tool.get("source") not in (None, "database"):
        raise ObstacleError("its sub-workflow is not a saved one")
    if tool.tries > 1:
        raise ObstacleError("behind the guard, its Retry On Fail would no longer see an error")
    specialist, description = str(tool.choice("workflowId")), tool.text("description")
    schema = [
        row for row in embedded(tool.get("workflowInputs", "schema"), list) if type(row) is dict
    ]
    if not schema:
        task = encode(from_ai("input", "What the specialist must do"))
        return Delegation(specialist, description, task, {}, {"note": False, "taskFields": "query"})
    removed = {str(row.get("displayName")) for row in schema if row.get("removed")}
    types = {str(row.get("id")): str(row.get("type")) for row in schema}
    values = embedded(tool.get("workflowInputs", "value"), dict)
    values = {field: value for field, value in values.items() if field not in removed}
    # The guard refuses a blank task, so only an argument that the model must give can be one.
    keys = {each.key for each in tasks.task_arguments(tool) if len(each.spans) < 4}
    task_fields = [
        field
        for field, value in values.items()
        if types.get(field) not in _CONVERSIONS
        if (argument := sole_argument(sole_code(str(value)))) and argument.key in keys
    ][:1]
    task = values.pop(task_fields[0]) if task_fields else encode(tool.name, in_tool=True)
    inputs = {field: _typed(value, types.get(field, "")) for field, value in values.items()}
    options = {"note": False, "taskFields": task_fields}
    # A trigger turns a field that is left out into null, unless it arrives as undefined.
    codes = {field: sole_code(str(value)) for field, value in values.items()}
    if computed := [field for field, code in codes.items() if code and not sole_argument(code)]:
        options["inputFields"] = computed
    return Delegation(specialist, description, task, inputs, options)


def _typed(stored: object, kind: str) -> str:
    code = as_javascript(stored)
    argument = sole_argument(code)
    if kind not in _CONVERSIONS or (argument and argument.type == kind):
        return code
    return f"(value => value == null ? value : {_CONVERSIONS[kind]})({code})"
