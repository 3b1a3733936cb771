import re
from collections.abc import Iterator

from hardwall.core.ledger.faults import is_marked_call, is_only_call, without_reasoning
from hardwall.core.tables import TOOL_CALL_MARKS
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows import agents
from hardwall.trace.rule import ERROR, Survey, Symptom, rule
from hardwall.word_search import WordSearch

_SIGNS = WordSearch(
    {
        *('"name"', '"tool":', '"tool_name"', '"action_input"', "entrada:", "[herramientas u"),
        *(marks[-1] for marks in TOOL_CALL_MARKS),
    }
)
_CODE = re.compile(r"```(?!tool_).*?```|`[^`\n]+`", re.DOTALL)
_ARGUMENTS = r"""\((?:[{"')]|\w+ ?=(?!>))"""
_is_function = re.compile(rf"[`\[\s]*([\w-]+){_ARGUMENTS}").match
_ends_a_call = re.compile(r"\)[\]`;]*[ \t]*$", re.MULTILINE).search
_JSON = r"""\s*+(?:\[\s*+)?\{\s*+["'}]"""
_CALLING, _WITH_INPUT = "^(?:calling|llamando a) ", " (?:with input|con (?:la )?entrada):"
_FLAGS = re.IGNORECASE | re.MULTILINE

# A mark in the table may be plain words, or markup that an answer speaks of. These are calls or
# logs, whichever tool they name.
_is_written_call = re.compile(
    # A tag that a sentence goes on from, and that nothing closes, is only mentioned.
    r"(?:<\W?(?:\w{1,20}:)?|\[|```)(?!\w++\W?[>\]](?:[.,;:]|,? [^\W\d_]++ )[^<{]{0,2000}+\Z)"
    r"(?:(?:tool|function)\W?_?(?:call|use|code|re(?:sponse|sult|quest)|output)"
    r"|function=|invoke name|python_tag|dsml|channel\|>commentary)"
    r"|\[(?:used tools|herramientas u\w+):|^action input:|to=functions\."
    rf"|(?:functions|default_api)\.[\w-]++(?:{_ARGUMENTS}|(?::\d+)?{_JSON})"
    rf"|(?:<(?:tool|function)>|(?:^|\}}), result:|^(?:tool result|observation):"
    rf"|^tool [\w-]+ returned:|^action: *[\w-]+\s+input:|{_CALLING}[\w-]+{_WITH_INPUT}){_JSON}"
    r'|\}, result: ["\[]',
    _FLAGS,
).search
# These are calls only where the name is a tool's.
_NAMED_CALL = re.compile(
    rf"{_CALLING}(.{{1,80}}?){_WITH_INPUT}|^calling tools: *([^,\n]+)|^action: *(.+)\n+input:"
    r"|(?:^functions|default_api)\.([\w-]+)"
    r"""|[<\[](?:tool|function)\w*(?: name=["']?|: *|[>\]]\s*+(?:<name>)?)([\w-]++)(?! \w)""",
    _FLAGS,
)
_NAMED_RESULT = re.compile(r"^tool (?:result|(.{1,80}?) returned):", _FLAGS)
# A call inside other data, such as the steps of a plan, is part of an answer.
_JSON_CALL = re.compile(
    r'(?:\A[^{]*+|^\[?)\{(?:\s*+"(?:type|id|thought)":\s*"[^"]*+",'
    r'|\s*+"(?:tool_calls?|function(?:_?call)?)":[\s\[]*+\{){0,5}'
    r'\s*+"(?:name|action|tool|tool_name)":\s*"(?:functions\.)?([\w-]+)",'
    r'\s*"(arguments|action_input|args|parameters|input|tool_input)":(?!\s*\{\s*"type":\s*"object")',
    _FLAGS,
)


@rule(
    8,
    ERROR,
    "a valid call",
    "Nothing in that text ran. Use a model that supports tool calls, and clear a memory that holds "
    "such text. A Model Guard asks the model to correct it.",
)
def check(run: Survey) -> Iterator[Symptom]:
    """An answer is a tool call or a tool's log, written as text.

    An answer that only speaks of such markup, or shows it as a code sample, is healthy.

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
            if (is_suspect or text[-1:] == ")") and _is_call(run, step, without_reasoning(text)):
                message = (
                    f"{step.name} wrote a tool call or a tool's log as text, and answered with it."
                )
                yield Symptom(step.name, message, [step])


def _is_call(run: Survey, step: Step, text: str) -> bool:
    graph = run.workflows.get(step.workflow_id)
    node = graph.node(step.name) if graph else None
    tools = [tool.node for tool in agents.tools_of(graph, node)] if graph and node else []
    used = {agents.tool_name_of(call.name) for call in step.calls}
    names = {*map(agents.tool_name, tools), *used} - {""}

    def is_tool(name: str) -> bool:
        """Where the agent's tools are unknown, a name with underscores is taken for one."""
        return agents.tool_name_of(name.strip()) in names or (not node and "_" in name)

    for part in text, text.rpartition("\n")[2]:
        if (function := _is_function(part)) and function[1] in names and _ends_a_call(part):
            return True
    # Code within an answer is an example. Code that is the whole answer is not.
    prose = _CODE.sub("", text).strip() or text
    for name, key in _JSON_CALL.findall(prose):
        # Under other keys than a provider's, the answer may report a call that it did make.
        if name in (names if key in ("arguments", "action_input") else names - used):
            return True
    if is_only_call(text):
        return any(f'"{name}"' in text for name in names)
    if _is_written_call(prose) and (is_marked_call(text) or any(name in prose for name in names)):
        return True
    if any(is_tool("".join(groups)) for groups in _NAMED_CALL.findall(prose)):
        return True
    # An answer may quote a result in words, unless no tool ran that could have given it.
    return any(
        is_tool(name) and agents.tool_name_of(name) not in used if name else names and not used
        for name in _NAMED_RESULT.findall(prose)
    )
