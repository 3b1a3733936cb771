"""Builds a team's workflows."""

import json

from hardwall.cloud.steps import code
from hardwall.cloud.tool import GUARD_NAME
from hardwall.n8n import Json
from hardwall.n8n.builders import ai_nodes, nodes, providers
from hardwall.n8n.pushed_settings import LABELS
from hardwall.team import limits, prompts
from hardwall.team.canvas import STEP, Canvas, Tree
from hardwall.team.chat_models import model_tree
from hardwall.team.delegation import delegation, guard_of
from hardwall.team.ending import add_ending, reads_steps
from hardwall.team.entry import Entry, add_entry
from hardwall.team.model import TeamFile
from hardwall.team.names import slug, workflow_id, workflow_name
from hardwall.team.stamp import BUILT_BY
from hardwall.team.tools import tools_of

_HOLDS = {
    "guard": "The **Delegation Guard** ends loops and checks each reply. **Model Guards** hold the "
    "budget, and the **Outcome** finds what was left undone.",
    "python": "Each call to a specialist goes through the team's **Hardwall guard** workflow, "
    "which ends loops and checks each reply. The **Outcome** finds what was left undone.",
    "prompt": "Only the prompts hold the budget and the contract.",
}
_RELINKING = {
    "python": " In each specialist's tool, choose the guard under **Workflow**, and paste the "
    "address of the specialist's workflow into **specialist**.",
    "other": " In each specialist's tool, choose its workflow.",
}
_NOTE_WIDTH, _NOTE_HEIGHT = 720, 256


def build_team(team: TeamFile) -> dict[str, Json]:
    """Each workflow by the name of its file: sub-workflows first, and the orchestrator last."""
    lead = team.orchestrator
    canvas = Canvas(workflow_id(team, lead.name), (member.name for member in team.specialists))
    entry = add_entry(canvas, team)
    tools, apart = delegation(canvas, team)
    _add_orchestrator(canvas, team, entry, tools)
    workflows = {
        member.name: _finished(own, team, member.name, team.timeout_of(member), 0)
        for member in team.specialists
        if (own := apart.get(member.name))
    }
    if team.enforcement == "python":
        guard = workflows[GUARD_NAME] = guard_of(team)
        note = nodes.sticky_note("About", BUILT_BY, width=900, height=96)
        guard["nodes"].append(note.to_json((-32, -624)))
    top = min(entry.corner[1], -416 if entry.loop else 0)
    workflows[lead.name] = _finished(canvas, team, lead.name, team.timeout, top)
    return {f"{slug(name)}.json": workflow for name, workflow in workflows.items()}


def file_text(workflow: Json) -> str:
    return json.dumps(workflow, indent=2, ensure_ascii=False) + "\n"


def _add_orchestrator(canvas: Canvas, team: TeamFile, entry: Entry, tools: list[Tree]) -> None:
    lead, schema = team.orchestrator, team.orchestrator.output_schema
    node = ai_nodes.agent(
        f"{lead.name} Agent",
        # An agent would send null to its model. On undefined it fails, which gives the fallback.
        prompt=code("$json.chatInput ?? undefined"),
        system=prompts.orchestrator_prompt(team),
        max_iterations=limits.orchestrator_iterations(team),
        continue_on_error=True,
        return_steps=reads_steps(team),
        has_parser=bool(schema),
    )
    parts = [model_tree(team, lead, "Model"), *_memory(team), *tools]
    parts += tools_of(canvas, team, lead).trees
    parts += [Tree(ai_nodes.output_parser("Output Parser", schema))] if schema else []
    x = entry.corner[0] + STEP + 64
    agent = canvas.plant(Tree(node, parts), (x, 0))
    canvas.connect(entry.last, agent)
    add_ending(canvas, team, entry, agent, x + 400)


def _memory(team: TeamFile) -> list[Tree]:
    memory = team.memory
    if memory.type == "postgres":
        return [Tree(providers.postgres_memory("Memory", **memory.model_dump(exclude={"type"})))]
    simple = ai_nodes.simple_memory("Memory", turns=memory.turns)
    return [Tree(simple)] if memory.type == "simple" else []


def _finished(canvas: Canvas, team: TeamFile, agent: str, timeout: int, top: int) -> Json:
    """`top` is the height of the highest node on the left, above which the note stands."""
    is_lead = agent == team.orchestrator.name
    chosen = {"errorWorkflow": team.error_workflow, "timezone": team.trigger.timezone}
    settings = {key: value for key, value in chosen.items() if value and is_lead}
    dropped = [f"**Timeout Workflow** to {timeout} seconds"]
    dropped += (f"**{LABELS[key]}** to `{value}`" for key, value in settings.items())
    note = f"### {agent}\n{_HOLDS[team.enforcement]}"
    if team.agent_version == 3:
        note += " On n8n 1 or early 2, build with `agent_version: 2`."
    note += "\n\n**Did you import this file in the editor?** n8n dropped its settings. "
    note += f"Under **⋯ > Settings**, set {', and '.join(dropped)}."
    if is_lead and "sub_workflow" in map(team.mechanism_of, team.specialists):
        note += _RELINKING.get(team.enforcement, _RELINKING["other"])
    about = nodes.sticky_note(
        "About", f"{note}\n\n{BUILT_BY}", width=_NOTE_WIDTH, height=_NOTE_HEIGHT
    )
    canvas.add(about, (368 - _NOTE_WIDTH, top - _NOTE_HEIGHT - 112))
    built = canvas.to_json(workflow_name(team, agent), id=canvas.id, timeout=timeout)
    built["settings"] |= settings
    return ai_nodes.with_agent_version(built, 2.2) if team.agent_version == 2 else built
