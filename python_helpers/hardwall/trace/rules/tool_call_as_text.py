import re
from collections.abc import Iterator

from hardwall.core.ledger.faults import is_marked_call, is_only_call, without_reasoning
from hardwall.core.tables import TOOL_CALL_MARKS
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows import agents
from hardwall.trace.rule import ERROR, Survey, Symptom, rule
from hardwall.word_search import WordSearch

_SIGNS = WordSearch({'"name"', '"action_input"', *(marks[-1] for marks in TOOL_CALL_MARKS)})
_is_function = re.compile(r"[`\[\s]*([\w-]+)\((?:[{\"')]|\w+ ?=)").match
_ends_a_call = re.compile(r"\)[\]`;]*[ \t]*$", re.MULTILINE).search
_JSON_CALL = re.compile(r'"(?:name|action)":\s*"([\w-]+)",\s*"(?:arguments|action_input)":')
_CODE = re.compile(r"```(?!tool_).*?```|`[^`\n]+`", re.DOTALL)


@rule(
    8,
    ERROR,
    "a valid call",
    "Nothing in that text ran. Use a model that supports tool calls, and clear a memory that holds "
    "such text. A Model Guard asks the model to correct it.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """An answer is a tool call or a tool's log, written as text.

    An answer that only shows such markup, in code or with no tool of the agent's own, is healthy.

    Bad:
        Triage: "[Used tools: Refund] Refunded."

    Good:
        Triage: "Refunded."
          tool Refund: "RF-7"
    """
    unseen = (c for made in run.delegations.values() for c in made if c.has_gap and not c.children)
    for step in dict.fromkeys((*run.agents, *unseen)):
        if type(text := step.reply) is str and not step.contract.status:
            is_suspect = _SIGNS.found_in("\n" + text.lower()) or _is_function(text)
            if is_suspect and _is_call(run, step, without_reasoning(text)):
                message = (
                    f"{step.name} wrote a tool call or a tool's log as text, and answered with it."
                )
                yield Symptom(step.name, message, [step])


def _is_call(run: Survey, step: Step, text: str) -> bool:
    if is_marked_call(text):
        return True
    graph = run.workflows.get(step.workflow_id)
    node = graph.node(step.name) if graph else None
    tools = [tool.node for tool in agents.tools_of(graph, node)] if graph and node else []
    names = {*map(agents.tool_name, tools), *(agents.tool_name_of(c.name) for c in step.calls)}
    if function := _is_function(text):
        return function[1] in names and bool(_ends_a_call(text))
    # Code within an answer is an example. Code that is the whole answer is not.
    prose = _CODE.sub("", text)
    if not names.isdisjoint(_JSON_CALL.findall(prose or text)):
        return True
    prose = text if is_only_call(text) else prose
    lower = "\n" + prose.lower()
    is_marked = any(marks[0] in lower and marks[-1] in lower for marks in TOOL_CALL_MARKS)
    return (is_marked or is_only_call(text)) and any(name and name in prose for name in names)
