"""Builds the end of the orchestrator's workflow: what is delivered, and who hears of a failure."""

import json

from hardwall.cloud.outcome import add_outcome
from hardwall.cloud.steps import code, set_item, stop_with
from hardwall.core.tables import MODEL_GUARD_TEXTS
from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.clipboard import HARDWALL_OK
from hardwall.n8n.builders.copied import read_actions, read_steps
from hardwall.n8n.builders.parameters import string_literal
from hardwall.n8n.builders.workflow import Node, Position, Workflow
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.agents import SILENT_CUT_OFF, tool_name_of
from hardwall.team import prompts
from hardwall.team.canvas import STEP, Canvas
from hardwall.team.entry import Entry, answers_by_node
from hardwall.team.model import TeamFile
from hardwall.team.names import NEEDS_ATTENTION, REPLY

_ABOVE = 208
# The text of each answer that the guard let stand, and '' for a call that brought none. What is
# no JSON is a replay or a doubted answer of AI Agent 2, or an error.
_RESULTS = """\
  const resultsOf = tools => ($json.intermediateSteps || [])
    .filter(step => tools.includes(step.action.tool))
    .flatMap(step => {{
      let items;
      try {{ items = [].concat(JSON.parse(step.observation)); }} catch (error) {{ return []; }}
      const reply = items[0] || {{ }};
      if (items.some(item => item && item.hardwall && item.hardwall.warning)) return [''];
      if (reply.status === 'resolved') return [{resolved}];
      return [isText(reply.output) ? reply.output : ''];
    }});
"""
_ALL_ITS_WORDS = (
    "[(reply.hardwall || { }).text, reply.summary, ...Object.values(reply.data || { })]"
    ".filter(isText).join('\\n\\n')"
)
_CAUSE = (
    "'Needs attention: ' + (($json.hardwall.unhandled || []).map(work => work.summary).join(' ')"
    " || $json.hardwall.cause)"
)


def reads_steps(team: TeamFile) -> bool:
    """Whether the ending needs the specialists' own answers from the orchestrator's steps."""
    replaces = team.treatment == "replace" and team.enforcement != "prompt"
    return replaces or bool(team.orchestrator.pass_on or team.orchestrator.must_call)


def add_ending(canvas: Canvas, team: TeamFile, entry: Entry, agent: Node, x: int) -> None:
    """n8n runs branches from the top down, so the one that must run last stands lowest."""
    answer = canvas.add(set_item("Answer", _answer(team)), (x, 0))
    canvas.connect(agent, answer)
    judge, (x, y) = _add_judge(canvas, team, answer, x + STEP)
    flagged = [set_item(NEEDS_ATTENTION, _flagged(team))]
    if team.enforcement == "python":
        flagged.insert(0, nodes.tag_execution("Tag", "hardwall", "needs_attention"))
    x += 96  # Room for the names of the outputs.
    flagged = [canvas.add(node, (x := x + STEP, y - _ABOVE)) for node in flagged]
    canvas.connect(judge, flagged[0], output=ai_nodes.NEEDS_ATTENTION)
    canvas.chain(*flagged)
    x += STEP
    reply = canvas.add(set_item(REPLY, _reply(team)), (x, y))
    canvas.connect(judge, reply)
    top = _add_delivery(canvas, team, entry, reply, (x + STEP, y))
    if team.needs_attention.notify:
        at = x, min(top, y - _ABOVE) - _ABOVE
        canvas.connect(flagged[-1], canvas.paste(read_actions(team.needs_attention.notify), at)[0])
    if team.treatment != "stop":
        canvas.connect(flagged[-1], reply)
    elif entry.loop:
        canvas.connect(flagged[-1], entry.loop)
    else:
        canvas.connect(flagged[-1], canvas.add(stop_with("Stop", code(_CAUSE)), (x, y - _ABOVE)))
    if entry.loop:
        _add_loop_end(canvas, team, entry.loop, entry.corner[0])


def _add_judge(canvas: Canvas, team: TeamFile, answer: Node, x: int) -> tuple[Node, Position]:
    """The node whose second output needs attention, and where it stands."""
    if team.enforcement == "python":
        add_outcome(scratch := Workflow(), (0, 0), language=team.language)
        first, last, corner = canvas.paste(read_steps(scratch.to_clipboard()), (x, 0))
        canvas.connect(answer, first)
        return last, corner
    judge = nodes.if_true("Answered?", HARDWALL_OK)
    if team.enforcement == "guard":
        judge = ai_nodes.outcome("Outcome", language=team.language)
    canvas.connect(answer, judge := canvas.add(judge, (x, 0)))
    return judge, (x, 0)


def _add_delivery(canvas: Canvas, team: TeamFile, entry: Entry, reply: Node, at: Position) -> int:
    """Gives the height of the highest node."""
    x, top = at
    last = entry.loop
    if answers_by_node(team):
        text = "typeof $json.output === 'string' ? $json.output : JSON.stringify($json.output)"
        last = canvas.add(ai_nodes.chat_message("Send Reply", code(text)), at)
    elif team.deliver and not last and team.trigger.kind in kinds.MESSAGE_TRIGGERS:
        # A caller gets the output of the node that ran last.
        last = canvas.add(nodes.no_op("Response"), at)
    if team.deliver:
        steps = read_actions(team.deliver)
        first, _, (_, top) = canvas.paste(steps, (x, top - _ABOVE if last else top))
        canvas.connect(reply, first)
    if last:
        canvas.connect(reply, last)
    return top


def _add_loop_end(canvas: Canvas, team: TeamFile, loop: Node, x: int) -> None:
    """A run stops only once every item has had its turn."""
    done = nodes.no_op("Response")
    if team.treatment != "stop":
        canvas.connect(loop, canvas.add(done, (x, -_ABOVE)))
        return
    check = canvas.add(nodes.if_true("Left undone?", code("!!$json.hardwall")), (x, -_ABOVE))
    stop = canvas.add(stop_with("Stop", code(_CAUSE)), (x + STEP, -2 * _ABOVE))
    canvas.chain(loop, check, stop)
    canvas.connect(check, canvas.add(done, (x + STEP, -_ABOVE)), output=nodes.FALSE)


def _answer(team: TeamFile) -> str:
    """JavaScript for the orchestrator's answer, beside the specialists' work that `stands`."""
    pass_on = team.orchestrator.pass_on
    names = [pass_on] if pass_on else [member.name for member in team.specialists]
    resolved = _ALL_ITS_WORDS if pass_on else "reply.summary"
    tools, needed = (
        json.dumps(list(map(tool_name_of, each))) for each in (names, team.orchestrator.must_call)
    )
    fallback = string_literal(prompts.fallback(team))
    answered = f"isText($json.output) && $json.output !== {fallback}"
    if team.orchestrator.output_schema:
        answered = "typeof $json.output === 'object' && $json.output !== null"
    if pass_on:
        # Told not to copy the work, a model may well say nothing after it.
        answered = f"({answered}) || (stands.length > 0 && ['', {fallback}].includes($json.output))"
    # Work that lacks a step is not passed on.
    stands = "lacking ? [] : results.slice(-1).filter(isText)"
    if not pass_on:
        stands = "results.filter((text, index) => text && results.indexOf(text) === index)"
    lack = "lacking ? lacking + ' had to be called, and brought no answer.' : ''"
    cause = f"answered ? ({lack}) : $json.error || 'The orchestrator gave no answer.'"
    if pass_on and team.treatment == "stop":
        no_work = string_literal(f"{pass_on} gave no work to pass on.")
        cause = f"({cause}) || (stands.length ? '' : {no_work})"
    output = "stands[0] || $json.output" if pass_on else "$json.output"
    no_answers = f"'', '{SILENT_CUT_OFF}'"
    return f"""(() => {{
  const isText = text => typeof text === 'string' && ![{no_answers}].includes(text.trim());
{_RESULTS.format(resolved=resolved)}  const results = resultsOf({tools});
  const lacking = {needed}.find(tool => !resultsOf([tool]).some(isText));
  const stands = {stands};
  const answered = {answered};
  const cause = {cause};
  const hardwall = cause ? {{ ok: false, cause }} : {{ ok: true }};
  return {{ output: {output}, error: $json.error, answered, stands, hardwall }};
}})()"""


def _flagged(team: TeamFile) -> str:
    """JavaScript for an item that needs attention. `answer` keeps what would have been sent."""
    texts: dict[str, dict[str, str]] = MODEL_GUARD_TEXTS
    message = f"$json.hardwall.message || {string_literal(texts['needs_attention'][team.language])}"
    if team.needs_attention.message:
        message = string_literal(team.needs_attention.message)
    before = "$json.output" if team.treatment == "append" else "...$json.stands"
    told = "$json.output" if team.treatment == "keep" else f"[{before}, {message}].join('\\n\\n')"
    output = f"$json.answered ? {told} : {string_literal(prompts.fallback(team))}"
    return f"{{ output: {output}, answer: $json.output, hardwall: $json.hardwall }}"


def _reply(team: TeamFile) -> str:
    if team.trigger.kind != kinds.SUB_WORKFLOW_TRIGGER:
        return "{ output: $json.output }"
    # A guard in the calling workflow reads what was left undone.
    return "{ output: $json.output, hardwall: $json.hardwall.ok ? undefined : $json.hardwall }"
