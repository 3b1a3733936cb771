"""Builds the specialists: the tools by which they are called, their guard and their workflows."""

from typing import NamedTuple

from hardwall.cloud.guard import guard_workflow
from hardwall.cloud.tool import GUARD_NAME, specialist_tool
from hardwall.core.tables import GUARD_DEFAULTS
from hardwall.n8n import Json
from hardwall.n8n.builders import ai_nodes, nodes, team_nodes
from hardwall.n8n.builders.parameters import Expression, from_ai, from_ai_call
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows.agents import tool_name_of
from hardwall.team import limits, prompts
from hardwall.team.canvas import STEP, Canvas, Tree
from hardwall.team.chat_models import model_tree
from hardwall.team.model import Specialist, TeamFile
from hardwall.team.names import TASK, workflow_id, workflow_name
from hardwall.team.tools import tools_of

# Beside an id that an import has changed, a name would be a second, dead entry in the list.
_NO_NAME = ""


class Delegation(NamedTuple):
    tools: list[Tree]
    """For the orchestrator's Tool port."""
    canvases: dict[str, Canvas]
    """Of the specialists that are sub-workflows, by name."""


def delegation(canvas: Canvas, team: TeamFile) -> Delegation:
    """`canvas` is the orchestrator's."""
    trees, canvases, rows = [], {}, {}
    for member in team.specialists:
        if team.mechanism_of(member) == "agent_tool":
            tools, must_call = tools_of(canvas, team, member)
            parts = [model_tree(team, member, f"{member.name} Model"), *tools]
            trees.append(Tree(_agent_tool(team, member, must_call), parts, named=True))
            rows[member.name] = _settings_of(team, member, must_call)
        else:
            own = canvases[member.name] = Canvas(workflow_id(team, member.name))
            # Of a sub-workflow's run, a guard sees only the names that the model called.
            must_call = list(map(tool_name_of, _add_specialist(own, team, member)))
            rows[member.name] = _settings_of(team, member, must_call)
            trees.append(Tree(_workflow_tool(team, member, rows[member.name]), named=True))
    if team.enforcement == "guard":
        schemas = {m.name: schema for m in team.specialists if (schema := m.data_schema)}
        settings = _guard_settings(team)
        guard = ai_nodes.delegation_guard(
            "Delegation Guard", data_schemas=schemas, rows=rows, **settings
        )
        trees = [Tree(guard, trees)]
    return Delegation(trees, canvases)


def guard_of(team: TeamFile) -> Json:
    """Each team has a guard workflow of its own, so that a push can change its settings."""
    name, id = workflow_name(team, GUARD_NAME), workflow_id(team, GUARD_NAME)
    return guard_workflow(_guard_settings(team) | {"taskFields": "task"}, name=name, id=id)


def _guard_settings(team: TeamFile) -> Json:
    defaults: Json = GUARD_DEFAULTS
    return {
        "contract": "required",
        "maxAttemptsPerTopic": team.max_attempts,
        "maxDelegations": limits.delegations(team),
        "maxOutOfScope": max(defaults["maxOutOfScope"], team.max_attempts),
        "language": team.language,
    }


def _settings_of(team: TeamFile, member: Specialist, must_call: list[str]) -> Json:
    """Where the specialist differs from the guard's settings."""
    is_text, is_python = team.answers_in_text(member), team.enforcement == "python"
    has_wall = not is_python and team.mechanism_of(member) == "sub_workflow"
    settings = {
        "contract": is_text and "optional",
        # The guard tells a workflow tool how to decline only if its task is named.
        "taskArgument": is_text and not is_python and "task",
        "mustCall": ", ".join(name.replace(",", " ") for name in must_call),
        "exemptFields": ", ".join(member.fields_without_proof),
        "requiredFields": not has_wall and ", ".join(member.required),
        "hideSteps": is_python and bool(member.tools),
    }
    chosen: Json = {name: value for name, value in settings.items() if value}
    # With no tool that could fail it has little to decline, and the note can spoil its writing.
    return chosen | {"note": False} if is_text and not member.tools else chosen


def _arguments(team: TeamFile, member: Specialist) -> dict[str, Expression]:
    return {key: from_ai(key, text) for key, text in prompts.task_arguments(team, member).items()}


def _agent_tool(team: TeamFile, member: Specialist, must_call: list[str]) -> Node:
    node = ai_nodes.agent_tool(
        member.name,
        description=prompts.description(team, member),
        prompt=team_nodes.task_text(_arguments(team, member)),
        system=prompts.specialist_prompt(team, member, must_call),
        max_iterations=limits.specialist_iterations(member),
    )
    is_bare = team.agent_version == 2 and team.enforcement != "guard"
    return team_nodes.returning_errors(node) if is_bare else node


def _workflow_tool(team: TeamFile, member: Specialist, settings: Json) -> Node:
    description, id = prompts.description(team, member), workflow_id(team, member.name)
    if team.enforcement != "python":
        return ai_nodes.workflow_tool(
            member.name,
            description=description,
            workflow_id=id,
            workflow_name=_NO_NAME,
            fields=_fields(member),
            values=_arguments(team, member),
        )
    described = prompts.task_arguments(team, member)
    return specialist_tool(
        member.name,
        description=description,
        specialist=id,
        guard_id=workflow_id(team, GUARD_NAME),
        guard_name=_NO_NAME,
        task=from_ai("task", described["task"]),
        inputs={key: from_ai_call(key, described[key]) for key in member.required},
        data_schema=member.data_schema,
        options=settings,
        language=team.language,
    )


def _fields(member: Specialist) -> dict[str, nodes.FieldType]:
    return dict.fromkeys(("task", *member.required), "string")


def _add_specialist(canvas: Canvas, team: TeamFile, member: Specialist) -> list[str]:
    """Fills a sub-workflow, and gives the names of the tools that must be called."""
    trigger = canvas.add(nodes.sub_workflow_trigger(TASK, _fields(member)), (0, 0))
    tools, must_call = tools_of(canvas, team, member)
    values = {key: Expression(f"{{{{ $json.{key} }}}}") for key in _fields(member)}
    node = ai_nodes.agent(
        f"{member.name} Agent",
        prompt=team_nodes.task_text(values),
        system=prompts.specialist_prompt(team, member, must_call),
        max_iterations=limits.specialist_iterations(member),
        # An agent that cannot start hands its task on, which would pass for an answer in text.
        continue_on_error=team.enforcement == "prompt" or not team.answers_in_text(member),
        return_steps=team.enforcement == "python" and bool(member.tools),
    )
    tree = Tree(node, [model_tree(team, member, "Model"), *tools])
    if team.enforcement != "guard" or not member.required:
        canvas.chain(trigger, canvas.plant(tree, (STEP + 64, 0)))
        return must_call
    wall = team_nodes.hard_wall(
        "Hard Wall",
        max_attempts=team.max_attempts,
        required=list(member.required),
        language=team.language,
    )
    # A refusal runs straight across, so the agent and its sub-nodes stand above that line.
    # The wires to and from the agent pass the sub-nodes halfway, hence a whole width each side.
    wall, span = canvas.add(wall, (STEP, 0)), max(tree.width, 2 * STEP)
    agent = canvas.plant(tree, (STEP + span - 64, 48 - tree.height))
    result = canvas.add(nodes.no_op("Result"), (STEP + 2 * span, 16))
    canvas.chain(trigger, wall, agent, result)
    canvas.connect(wall, result, output=nodes.FALSE)
    return must_call
