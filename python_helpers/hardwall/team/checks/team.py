"""Checks a whole team: its agents, their models and its limits."""

from hardwall.cloud.tool import GUARD_NAME
from hardwall.n8n.builders.parameters import is_unreadable
from hardwall.team.checks.ends import ending_faults, trigger_faults
from hardwall.team.checks.schemas import schema_faults
from hardwall.team.checks.secrets import secret_faults
from hardwall.team.checks.tools import (
    N8N_FIELDS,
    clashes,
    copy_faults,
    too_long,
    tool_faults,
    url_faults,
)
from hardwall.team.document import KeyPath, Objections
from hardwall.team.model import Model, Orchestrator, Specialist, TeamFile
from hardwall.team.names import entry_names

# An agent that fails may pass its task on, and one with a status would be read as its reply.
_TASK_FIELDS = N8N_FIELDS | {"task", "attempt", "topic", "previous", "hardwall", "error", "status"}
_NO_MODEL_GUARD = "Only a Model Guard counts this. Set enforcement to guard."
_NO_GUARD = "A prompt cannot hold this. Set enforcement to guard or python."


def find_faults(team: TeamFile) -> Objections:
    if (team.trigger.type is None) == (team.trigger.node is None):
        yield ("trigger",), 'A trigger needs either a "type" or a "node".'
        return
    yield from secret_faults(team.model_dump(exclude_defaults=True))
    agents: dict[KeyPath, Orchestrator | Specialist] = {("orchestrator",): team.orchestrator}
    agents |= {("specialists", index): member for index, member in enumerate(team.specialists)}
    guard: list[tuple[KeyPath, str]] = [((), GUARD_NAME)] if team.enforcement == "python" else []
    yield from clashes([*guard, *((place, agent.name) for place, agent in agents.items())])
    for place, agent in agents.items():
        if agent.model or team.model:
            yield from _model(team, agent, (*place, "model") if agent.model else ("model",))
        else:
            yield place, f'{agent.name} has no model. Set "model" for it, or for the whole team.'
        yield from tool_faults(team, agent, place)
        if isinstance(agent, Specialist):
            yield from _specialist(team, agent, place)
    for check in _orchestrator, _limits, _rulings, trigger_faults, ending_faults:
        yield from check(team)


def _limits(team: TeamFile) -> Objections:
    if team.max_delegations and team.enforcement == "prompt":
        yield ("max_delegations",), _NO_GUARD
    if team.enforcement != "guard":
        for key in team.budget.model_dump(exclude_none=True):
            yield ("budget", key), _NO_MODEL_GUARD


def _orchestrator(team: TeamFile) -> Objections:
    lead, place = team.orchestrator, ("orchestrator",)
    for key in "table", "credential":
        if getattr(team.memory, key) and team.memory.type != "postgres":
            yield (*place, "memory", key), "Only postgres memory has this."
    if team.memory.type == "none" and "turns" in team.memory.model_fields_set:
        yield (*place, "memory", "turns"), "With no memory, no turn is kept."
    if lead.max_iterations == 1:
        yield (*place, "max_iterations"), "It needs 2: one to delegate, one to answer."
    yield from schema_faults(lead.output, lead.output_example, (*place, "output"))
    names = [member.name for member in team.specialists]
    for index, name in enumerate(lead.must_call):
        if name not in names:
            yield (*place, "must_call", index), _name_a_specialist(team)
    if lead.pass_on and lead.pass_on not in names:
        yield (*place, "pass_on"), _name_a_specialist(team)
    elif lead.pass_on and (lead.output or lead.output_example):
        yield (*place, "pass_on"), "The answer is a specialist's text or an output, not both."


def _name_a_specialist(team: TeamFile) -> str:
    return f"Name one of the specialists: {', '.join(m.name for m in team.specialists)}."


def _rulings(team: TeamFile) -> Objections:
    names = [member.name for member in team.specialists]
    owners: dict[str, str] = {}
    for index, ruling in enumerate(team.rulings):
        if ruling.owner not in names:
            yield ("rulings", index, "owner"), _name_a_specialist(team)
        elif (first := owners.setdefault(ruling.case.casefold(), ruling.owner)) != ruling.owner:
            yield ("rulings", index), f"An earlier ruling gives this case to {first}."


def _model(team: TeamFile, agent: Orchestrator | Specialist, place: KeyPath) -> Objections:
    model = team.model_of(agent)
    if model.price and team.enforcement != "guard":
        yield (*place, "price"), _NO_MODEL_GUARD
    elif team.budget.cost and team.enforcement == "guard" and not model.price:
        yield place, 'A budget of cost needs its "price", as in { input: 0.25, output: 2 }.'
    if model.node:
        for key in model.model_dump(exclude_none=True, exclude={"node", "price"}):
            yield (*place, key), "A copied node brings its own. Change it in the node."
        yield from copy_faults(model.node, (*place, "node"), entry_names(team, agent))
    elif not (model.provider and model.name):
        yield place, 'A model needs a "provider" and a "name", or else a copied "node".'
    else:
        yield from _named_model(model, place)


def _named_model(model: Model, place: KeyPath) -> Objections:
    if model.provider == "anthropic" and (model.temperature or 0) > 1:
        yield (*place, "temperature"), "Anthropic takes a temperature from 0 to 1."
    if model.provider != "compatible":
        if model.url:
            advice = "Put it in the credential in n8n, or set provider to compatible."
            yield (*place, "url"), f"n8n's {model.provider} node takes no URL. {advice}"
    elif model.url and model.url.rstrip("/").endswith("/chat/completions"):
        yield (*place, "url"), "Leave out /chat/completions, which n8n adds."
    elif model.url:
        yield from url_faults(model.url, (*place, "url"))
    else:
        yield place, 'A compatible model needs a "url", such as http://localhost:1234/v1.'


def _specialist(team: TeamFile, member: Specialist, place: KeyPath) -> Objections:
    if team.mechanism_of(member) == "agent_tool":
        if team.enforcement == "python":
            yield (
                (*place, "mechanism"),
                "An AI Agent Tool has no place for a Code node, so python cannot enforce it. "
                "Set mechanism to sub_workflow, or enforcement to guard.",
            )
        elif member.timeout:
            yield (*place, "timeout"), "Only a sub_workflow has a time-out of its own."
    elif member.timeout and member.timeout >= team.timeout:
        yield (*place, "timeout"), too_long("the team", team.timeout)
    if member.tools and member.max_iterations == 1:
        yield (*place, "max_iterations"), "It needs 2: one to call a tool, one to reply."
    for key in member.required:
        if key in _TASK_FIELDS or is_unreadable(key):
            yield (*place, "required", key), "n8n or Hardwall uses this name. Choose another."
    yield from _reply(team, member, place)


def _reply(team: TeamFile, member: Specialist, place: KeyPath) -> Objections:
    if member.fields_without_proof and team.enforcement == "prompt":
        yield (*place, "fields_without_proof"), "Only the guard asks for proof. Leave this out."
    yield from schema_faults(member.data, member.data_example, (*place, "data"))
    if member.answer == "contract" and team.answers_in_text(member):
        yield (*place, "answer"), "Its work is passed on whole, so its answer is text."
    for key in "data", "data_example":
        if getattr(member, key) and team.answers_in_text(member):
            yield (*place, key), "It answers in text, and only the contract has data."
