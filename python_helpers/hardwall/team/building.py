"""Builds a team's workflows."""

import json
import uuid
from dataclasses import replace

from hardwall.core.tables import GUARD_DEFAULTS, MODEL_GUARD_DEFAULTS
from hardwall.n8n import Json
from hardwall.n8n.builders import ai_nodes, nodes, providers, team_nodes
from hardwall.n8n.builders.clipboard import HARDWALL_OK
from hardwall.n8n.builders.parameters import Expression, from_ai
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows.walls import RUN_COUNTER
from hardwall.snippets.bundle import build_snippet
from hardwall.team import prompts
from hardwall.team.canvas import Canvas, Tree
from hardwall.team.model import Orchestrator, Specialist, TeamFile
from hardwall.team.names import CHAT, MESSAGE, TASK, WEBHOOK, slug, workflow_id, workflow_name
from hardwall.team.stamp import BUILT_BY
from hardwall.team.tools import tool_tree

_LEAST_ORCHESTRATOR_ITERATIONS = 8
_STEP = 224
_HOLDS = {
    "guard": "The **Delegation Guard** ends loops and checks each reply. **Model Guards** hold the "
    "budget, and the **Outcome** tags a run that needs a person.",
    "python": "Each specialist's **Hard Wall** refuses calls past the budget, which n8n counts in "
    "`attempt`. **Normalize** turns each reply, even an error, into the contract.",
    "prompt": "Only the prompts hold the budget and the contract.",
}


def build_team(team: TeamFile) -> dict[str, Json]:
    """Each workflow by the name of its file: sub-workflows first, and the orchestrator last."""
    apart = [m for m in team.specialists if team.mechanism_of(m) == "sub_workflow"]
    workflows = {member.name: _sub_workflow(team, member) for member in apart}
    workflows[team.orchestrator.name] = _orchestrator(team)
    return {f"{slug(name)}.json": workflow for name, workflow in workflows.items()}


def file_text(workflow: Json) -> str:
    return json.dumps(workflow, indent=2, ensure_ascii=False) + "\n"


def _orchestrator(team: TeamFile) -> Json:
    lead = team.orchestrator
    canvas = Canvas(member.name for member in team.specialists)
    entry = [canvas.add(node, (_STEP * step, 0)) for step, node in enumerate(_entry(team))]
    node = ai_nodes.agent(
        f"{lead.name} Agent",
        prompt=team_nodes.MESSAGE,
        system=prompts.orchestrator_prompt(team),
        max_iterations=_lead_iterations(team),
        continue_on_error=True,
    )
    tools = [_delegation(team, member) for member in team.specialists]
    if team.enforcement == "guard":
        tools = [Tree(_guard(team), tools)]
    left = _STEP * len(entry) + 64
    parts = [_model(team, lead, "Model"), Tree(_memory(team)), *tools]
    agent = canvas.plant(Tree(node, parts), (left, 0))
    steps = [*entry, agent]
    if team.enforcement == "guard":
        outcome = ai_nodes.outcome("Outcome", language=team.language)
        steps.append(canvas.add(outcome, (left + 400, 0)))
        left += _STEP + 64
    answered = canvas.add(nodes.if_true("Answered?", team_nodes.ANSWERED), (left + 400, 0))
    if team.enforcement == "guard":
        canvas.connect(steps[-1], answered, output=ai_nodes.NEEDS_ATTENTION)
    reply = nodes.set_text("Reply", {"output": team_nodes.ANSWER})
    fallback = nodes.set_text("Fallback Reply", {"output": prompts.fallback(team)})
    canvas.chain(*steps, answered, canvas.add(reply, (left + 656, -160)))
    canvas.connect(answered, canvas.add(fallback, (left + 656, 16)), output=nodes.FALSE)
    return _finished(canvas, team, lead.name, team.timeout)


def _lead_iterations(team: TeamFile) -> int:
    """By default, enough to spend the budget one call at a time, be refused, and still reply."""
    if team.orchestrator.max_iterations:
        return team.orchestrator.max_iterations
    enough = len(team.specialists) * (team.max_attempts + 1) + 1
    if team.enforcement == "guard":
        enough = max(enough, _max_delegations(team) + 2)
    return max(enough, _LEAST_ORCHESTRATOR_ITERATIONS)


def _max_delegations(team: TeamFile) -> int:
    defaults: Json = GUARD_DEFAULTS
    return team.max_delegations or max(int(defaults["maxDelegations"]), team.max_attempts)


def _entry(team: TeamFile) -> list[Node]:
    trigger = team.trigger
    webhook_id = str(uuid.uuid5(uuid.NAMESPACE_OID, workflow_id(team, team.orchestrator.name)))
    if trigger.type == "chat":
        return [team_nodes.chat(CHAT, webhook_id, public=trigger.public)]
    path = trigger.path or webhook_id
    webhook = team_nodes.message_webhook(WEBHOOK, webhook_id, path, credential=trigger.credential)
    return [webhook, team_nodes.as_chat_message(MESSAGE)]


def _memory(team: TeamFile) -> Node:
    memory = team.orchestrator.memory
    if memory.type == "simple":
        return ai_nodes.simple_memory("Memory", turns=memory.turns)
    return providers.postgres_memory("Memory", **memory.model_dump(exclude={"type"}))


def _model(team: TeamFile, agent: Orchestrator | Specialist, name: str) -> Tree:
    model = team.model_of(agent)
    node = providers.chat_model(
        name, model.provider, model.name, url=model.url, credential=model.credential
    )
    if team.enforcement != "guard":
        return Tree(node)
    settings: Json = {"language": team.language}
    if isinstance(agent, Orchestrator):
        settings |= {
            "maxModelCalls": _max_model_calls(team),
            "fallbackAnswer": prompts.fallback(team),
        }
    return Tree(ai_nodes.model_guard(f"{name} Guard", **settings), [Tree(node)])


def _max_model_calls(team: TeamFile) -> int:
    """Healthy work within the team's own limits must not meet this one."""
    defaults: Json = MODEL_GUARD_DEFAULTS
    work = _max_delegations(team) * max(map(_iterations, team.specialists))
    # The guard keeps the last call for winding down.
    return max(int(defaults["maxModelCalls"]), _lead_iterations(team) + work + 1)


def _guard(team: TeamFile) -> Node:
    defaults: Json = GUARD_DEFAULTS
    return ai_nodes.delegation_guard(
        "Delegation Guard",
        data_schemas={m.name: schema for m in team.specialists if (schema := m.data_schema)},
        without_proof={member.name: member.fields_without_proof for member in team.specialists},
        contract="required",
        maxAttemptsPerTopic=team.max_attempts,
        maxDelegations=_max_delegations(team),
        maxOutOfScope=max(defaults["maxOutOfScope"], team.max_attempts),
        language=team.language,
    )


def _delegation(team: TeamFile, member: Specialist) -> Tree:
    """The tool by which the orchestrator calls `member`."""
    description = prompts.description(team, member)
    values = {key: from_ai(key, text) for key, text in prompts.task_arguments(team, member).items()}
    if team.mechanism_of(member) == "agent_tool":
        node = ai_nodes.agent_tool(
            member.name,
            description=description,
            prompt=team_nodes.task_text(values),
            system=prompts.specialist_prompt(team, member),
            max_iterations=_iterations(member),
        )
        if team.agent_version == 2 and team.enforcement != "guard":
            node = team_nodes.returning_errors(node)
        return Tree(node, _parts(team, member, f"{member.name} Model"), named=True)
    if team.enforcement == "python":
        values["attempt"] = Expression(RUN_COUNTER.removeprefix("="))
    node = ai_nodes.workflow_tool(
        member.name,
        description=description,
        workflow_id=workflow_id(team, member.name),
        workflow_name=workflow_name(team, member.name),
        fields=_fields(team, member),
        values=values,
    )
    return Tree(node, named=True)


def _fields(team: TeamFile, member: Specialist) -> dict[str, nodes.FieldType]:
    fields: dict[str, nodes.FieldType] = dict.fromkeys(("task", *member.required), "string")
    if team.enforcement == "python":
        fields["attempt"] = "number"
    return fields


def _iterations(member: Specialist) -> int:
    return member.max_iterations or len(member.tools) + 3


def _parts(team: TeamFile, member: Specialist, model_name: str) -> list[Tree]:
    tools = [tool_tree(tool, team.timeout_of(member)) for tool in member.tools]
    if team.agent_version == 2:
        tools = [replace(tool, node=team_nodes.returning_errors(tool.node)) for tool in tools]
    return [_model(team, member, model_name), *tools]


def _sub_workflow(team: TeamFile, member: Specialist) -> Json:
    canvas = Canvas()
    before, after = _wall_and_ending(team, member)
    before = [nodes.sub_workflow_trigger(TASK, _fields(team, member)), *before]
    before = [canvas.add(node, (_STEP * step, 0)) for step, node in enumerate(before)]
    values = {key: Expression(f"{{{{ $json.{key} }}}}") for key in ("task", *member.required)}
    node = ai_nodes.agent(
        f"{member.name} Agent",
        prompt=team_nodes.task_text(values),
        system=prompts.specialist_prompt(team, member),
        max_iterations=_iterations(member),
        continue_on_error=True,
    )
    tree = Tree(node, _parts(team, member, "Model"))
    if after is None:
        canvas.chain(*before, canvas.plant(tree, (_STEP + 64, 0)))
    else:
        # A refusal runs straight across, so the agent and its sub-nodes stand above that line.
        # The wires to and from the agent pass the sub-nodes halfway, hence a whole width each side.
        left, span = _STEP * (len(before) - 1), max(tree.width, 2 * _STEP)
        agent = canvas.plant(tree, (left + span - 64, 48 - tree.height))
        ending = canvas.add(after, (left + 2 * span, 16))
        canvas.chain(*before, agent, ending)
        canvas.connect(before[-1], ending, output=nodes.FALSE)
    return _finished(canvas, team, member.name, team.timeout_of(member))


def _wall_and_ending(team: TeamFile, member: Specialist) -> tuple[list[Node], Node | None]:
    """The nodes before the agent, and the one that takes both its reply and their refusal."""
    wall: Json = {
        "max_attempts": team.max_attempts,
        "required": list(member.required),
        "language": team.language,
    }
    if team.enforcement == "python":
        code = nodes.python_code("Hard Wall", build_snippet("hard_wall", **wall))
        normalize = build_snippet("normalize", schema=member.data_schema, language=team.language)
        branch = nodes.if_true("Proceed?", HARDWALL_OK)
        return [code, branch], nodes.python_code("Normalize", normalize)
    if team.enforcement == "guard" and member.required:
        return [team_nodes.hard_wall("Hard Wall", **wall)], nodes.no_op("Result")
    return [], None


def _finished(canvas: Canvas, team: TeamFile, agent: str, timeout: int) -> Json:
    needs = (
        " On n8n 1 or early 2, build with `agent_version: 2`." if team.agent_version == 3 else ""
    )
    note = f"### {agent}\n{_HOLDS[team.enforcement]}{needs}\n\n{BUILT_BY}"
    canvas.add(nodes.sticky_note("About", note, width=544, height=192), (-176, -304))
    built = canvas.to_json(workflow_name(team, agent), id=workflow_id(team, agent), timeout=timeout)
    return ai_nodes.with_agent_version(built, 2.2) if team.agent_version == 2 else built
