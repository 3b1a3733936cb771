import json
from collections.abc import Iterator

from hardwall.lint.rule import ERROR, Defect, Subject, rule
from hardwall.n8n.workflows import guard_tools, kinds
from hardwall.n8n.workflows.graph import TOOL, Graph, GraphNode, embedded
from hardwall.n8n.workflows.guard_tools import field, is_computed
from hardwall.n8n.workflows.library import NONE_SELECTED, Library

_JSON_FIELDS = "data_schema", "data_example", "inputs", "options"
_WORKFLOW_SETTINGS = "taskFields", "requiredFields", "keepHours"


@rule(
    ERROR,
    {kinds.WORKFLOW_TOOL},
    "Fill in the tool as the note on the guard's canvas says.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A tool for the guard workflow has a field that is empty or wrong.

    The guard then fails each call to that specialist, or the specialist gets no task.

    Bad:
        AI Agent "Triage"
          Guard Tool "Billing"
            Input specialist: none

    Good:
        AI Agent "Triage"
          Guard Tool "Billing"
            Input specialist: https://example.com/workflow/a1
    """
    graph, library = subject.graph, subject.system.library
    for tool in graph.of_kind((kinds.WORKFLOW_TOOL,)):
        if not graph.targets(tool, TOOL):
            continue
        if library.calls_guard(graph, tool):
            faults = [*_field_faults(tool), *_workflow_faults(library, graph, tool)]
            yield from (Defect(tool, message, fix=fix) for message, fix in faults)
        elif guard_tools.has_guard_fields(tool) and "$prevNode" in field(tool, "call"):
            yield Defect(
                tool,
                "It has the guard's fields but calls another workflow, so nothing guards it.",
                fix="Under Workflow, choose the guard.",
            )


def _field_faults(tool: GraphNode) -> Iterator[tuple[str, str | None]]:
    if not (is_computed(field(tool, "specialist")) or guard_tools.specialist_id(tool)):
        fix = "Paste the address of the specialist's workflow into specialist."
        yield "Its field specialist names no workflow, so every call fails.", fix
    call = field(tool, "call")
    if not field(tool, "task").removeprefix("=").strip() and "task: $fromAI" not in call:
        yield "Its field task is empty, so the guard runs nothing.", None
    if not (is_computed(call) and "turn" in call and "items" in call):
        yield "Its field call lacks the guard's expression, so every call fails.", None
    for name in _JSON_FIELDS:
        text = field(tool, name)
        if not is_computed(text) and (fault := _json_fault(name, text.removeprefix("="))):
            yield f"Every call fails on its field {name}. {fault}", "Correct or empty that field."


def _json_fault(name: str, text: str) -> str | None:
    # The ledger is slow to load, and only a Cloud team needs it.
    from hardwall.core.ledger.admission import guard_settings

    try:
        value = json.loads(text or "{}") or {}
        if not isinstance(value, dict):
            return "It must hold a JSON object."
        if name == "options":
            guard_settings({key: value[key] for key in value if key not in _WORKFLOW_SETTINGS})
    except (json.JSONDecodeError, RecursionError):
        return "It is not JSON."
    except (ValueError, TypeError) as error:
        return str(error)
    return None


def _workflow_faults(library: Library, graph: Graph, tool: GraphNode) -> Iterator[tuple[str, str]]:
    guard, specialist = library.target(graph, tool), library.callee(graph, tool)
    if guard == NONE_SELECTED or tool.choice("workflowId") == guard_tools.UNCHOSEN:
        yield "It calls no workflow yet.", "Under Workflow, choose the guard."
    if isinstance(specialist, str) or specialist.entry is None:
        return
    if library.is_guard(specialist):
        yield "Its specialist is the guard itself.", "Paste the address of the specialist instead."
        return
    given = guard_tools.setting(guard if isinstance(guard, Graph) else None, tool, "taskFields")
    rows = embedded(specialist.entry.get("workflowInputs", "values"), list)
    taken = [row.get("name") for row in rows if isinstance(row, dict)]
    is_fixed = specialist.entry.get("inputSource") in (None, "workflowInputs")
    names = given.split(",") if isinstance(given, str) and not is_computed(given) else given
    is_checkable = taken and is_fixed and isinstance(names, list) and not field(tool, "inputs")
    if is_checkable and not any(str(name).strip() in taken for name in names):
        yield (
            f'The trigger of "{specialist.label}" has none of the taskFields, so it gets no task.',
            "Add the name of its field to taskFields in the guard's Settings.",
        )
