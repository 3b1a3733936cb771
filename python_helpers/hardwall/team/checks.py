"""The rules of a team file that span more than one value."""

import difflib
import re
from collections.abc import Iterable, Iterator

from jsonschema import Draft7Validator, Draft202012Validator

from hardwall.core.schema.examples import schema_from_example
from hardwall.n8n.builders.copied import nodes_read_by, read_copied
from hardwall.n8n.builders.http_tool import BODYLESS, PLACEHOLDER
from hardwall.n8n.builders.parameters import is_unreadable
from hardwall.n8n.workflows.agents import tool_name_of
from hardwall.secrets import is_secret_name
from hardwall.snippets.user_schema import check_schema
from hardwall.team.document import KeyPath
from hardwall.team.model import Http, Model, Orchestrator, Specialist, TeamFile, Tool
from hardwall.team.names import entry_names, slug, workflow_id
from hardwall.team.secrets import find_secrets

Objections = Iterator[tuple[KeyPath, str]]
"""Where the team file is wrong, and what to do about it."""

# n8n lays its own fields over a call's arguments.
_N8N_FIELDS = {"tool", "toolCallId"}
# An agent that fails may pass its task on, and one with a status would be read as its reply.
_TASK_FIELDS = _N8N_FIELDS | {"task", "attempt", "topic", "previous", "hardwall", "error", "status"}
_KEYWORDS = sorted({*Draft7Validator.VALIDATORS, *Draft202012Validator.VALIDATORS})
_SECRET = (
    "This looks like a key or password, and a build holds none. "
    "Store it as a credential in n8n, and give that credential's name."
)


def find_faults(team: TeamFile) -> Objections:
    for place in find_secrets(team.model_dump(exclude_defaults=True)):
        yield place, _SECRET
    agents: dict[KeyPath, Orchestrator | Specialist] = {("orchestrator",): team.orchestrator}
    agents |= {("specialists", index): member for index, member in enumerate(team.specialists)}
    yield from _clashes((place, agent.name) for place, agent in agents.items())
    yield from _model(team.model, ("model",))
    for place, agent in agents.items():
        yield from _model(agent.model, (*place, "model"))
        if not (agent.model or team.model):
            yield place, f'{agent.name} has no model. Set "model" for it, or for the whole team.'
        if isinstance(agent, Specialist):
            yield from _specialist(team, agent, place)
    yield from _settings(team)
    yield from _rulings(team)


def _clashes(names: Iterable[tuple[KeyPath, str]]) -> Objections:
    seen: dict[str, str] = {}
    for place, name in names:
        forms = slug(name), tool_name_of(name)
        if other := next((seen[form] for form in forms if form in seen), None):
            yield (*place, "name"), f'"{name}" cannot be told from "{other}". Rename one.'
        seen |= dict.fromkeys(forms, name)


def _settings(team: TeamFile) -> Objections:
    trigger, memory = team.trigger, team.orchestrator.memory
    for key, kind in ("public", "chat"), ("path", "webhook"), ("credential", "webhook"):
        if getattr(trigger, key) and trigger.type != kind:
            yield ("trigger", key), f"Only a {kind} trigger has this."
    for key in "table", "credential":
        if getattr(memory, key) and memory.type != "postgres":
            yield ("orchestrator", "memory", key), "Only postgres memory has this."
    if team.max_delegations and team.enforcement != "guard":
        yield ("max_delegations",), "Only the guard counts this. Set enforcement to guard."
    if team.orchestrator.max_iterations == 1:
        yield ("orchestrator", "max_iterations"), "It needs 2: one to delegate, one to answer."


def _rulings(team: TeamFile) -> Objections:
    names = [member.name for member in team.specialists]
    owners: dict[str, str] = {}
    for index, ruling in enumerate(team.rulings):
        if ruling.owner not in names:
            yield ("rulings", index, "owner"), f"Name one of the specialists: {', '.join(names)}."
        elif (first := owners.setdefault(ruling.case.casefold(), ruling.owner)) != ruling.owner:
            yield ("rulings", index), f"An earlier ruling gives this case to {first}."


def _model(model: Model | None, place: KeyPath) -> Objections:
    if model is None:
        return
    if model.provider != "compatible":
        if model.url:
            advice = "Put it in the credential in n8n, or set provider to compatible."
            yield (*place, "url"), f"n8n's {model.provider} node takes no URL. {advice}"
    elif model.url and model.url.rstrip("/").endswith("/chat/completions"):
        yield (*place, "url"), "Leave out /chat/completions, which n8n adds."
    elif model.url:
        yield from _url(model.url, (*place, "url"))
    else:
        yield place, 'A compatible model needs a "url", such as http://localhost:1234/v1.'


def _url(url: str, place: KeyPath) -> Objections:
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", url):
        yield place, "Write a whole URL that starts with http:// or https:// and has no space."
    elif re.match(r"https?://[^/?#]*\{", url):
        yield place, "The model may not choose the host. Keep arguments to the path and query."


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
        yield (*place, "timeout"), _too_long("the team", team.timeout)
    if member.tools and member.max_iterations == 1:
        yield (*place, "max_iterations"), "It needs 2: one to call a tool, one to reply."
    for key in member.required:
        if key in _TASK_FIELDS or is_unreadable(key):
            yield (*place, "required", key), "n8n or Hardwall uses this name. Choose another."
    yield from _reply(team, member, place)
    agents = team.orchestrator.name, *(other.name for other in team.specialists)
    own = {workflow_id(team, agent) for agent in agents}
    tools = {(*place, "tools", index): tool for index, tool in enumerate(member.tools)}
    yield from _clashes((at, tool.name) for at, tool in tools.items() if tool.name)
    for at, tool in tools.items():
        yield from _tool(tool, at, entry_names(team, member))
        if tool.http and (tool.http.timeout or 0) >= team.timeout_of(member):
            yield (*at, "http", "timeout"), _too_long(member.name, team.timeout_of(member))
        if tool.workflow in own:
            yield (*at, "workflow"), "This is one of the team. A specialist may call no agent."


def _too_long(above: str, seconds: int) -> str:
    return f"This must be under the {seconds} seconds that {above} has. Raise that timeout first."


def _reply(team: TeamFile, member: Specialist, place: KeyPath) -> Objections:
    if member.fields_without_proof and team.enforcement != "guard":
        yield (*place, "fields_without_proof"), "Only the guard asks for proof. Leave this out."
    if member.data_example is None:
        if member.data is not None:
            yield from _data(member.data, (*place, "data"))
    elif member.data is not None:
        yield (*place, "data_example"), 'Give "data" or "data_example", not both.'
    else:
        try:
            check_schema(schema_from_example(member.data_example))
        except ValueError as error:
            yield (*place, "data_example"), str(error)


def _data(schema: dict[str, object], place: KeyPath) -> Objections:
    try:
        check_schema(schema)
    except ValueError as error:
        yield place, str(error).replace("as the example and not as the schema", 'as "data_example"')
        return
    yield from _misspelled(schema, place)
    kind = schema.get("type")
    is_composed = schema.keys() & {"$ref", "allOf", "anyOf", "oneOf", "properties", "required"}
    if "object" not in str(kind) and (kind or not is_composed):
        yield (
            place,
            (
                "data is an object. Write a JSON Schema with type: object and properties, "
                'or an example as "data_example".'
            ),
        )


def _misspelled(schema: object, place: KeyPath) -> Objections:
    """JSON Schema ignores a keyword that it does not know, so a typo would check nothing."""
    if not isinstance(schema, dict):
        return
    for key in schema.keys() - _KEYWORDS:
        if near := difflib.get_close_matches(key, _KEYWORDS, 1, 0.8):
            yield (*place, key), f'JSON Schema has no such keyword. Did you mean "{near[0]}"?'
    yield from _misspelled(schema.get("items"), (*place, "items"))
    for name, part in schema.get("properties", {}).items():
        yield from _misspelled(part, (*place, "properties", name))


def _tool(tool: Tool, place: KeyPath, entries: list[str]) -> Objections:
    if [tool.http, tool.workflow, tool.node].count(None) != 2:
        yield place, 'A tool needs exactly one of "http", "workflow" and "node".'
    elif tool.node is not None:
        yield from _copied(tool, place, entries)
    elif not (tool.name and tool.description):
        yield place, 'This tool needs a "name" and a "description".'
    for key in tool.arguments:
        if key in _N8N_FIELDS or is_unreadable(key):
            yield (*place, "arguments", key), "n8n uses this name. Choose another."
    if tool.http:
        yield from _http(tool, tool.http, (*place, "http"))


def _copied(tool: Tool, place: KeyPath, entries: list[str]) -> Objections:
    for key in "description", "arguments":
        if getattr(tool, key):
            yield (*place, key), "A copied node brings its own. Change it in the node."
    try:
        read_copied(tool.node)
    except ValueError as error:
        yield (*place, "node"), str(error)
    for name in nodes_read_by(tool.node).difference(entries):
        advice = f"Read $('{entries[-1]}') instead, or let the model fill the value in."
        yield (*place, "node"), f'It reads the node "{name}", which the build lacks. {advice}'
    for at in find_secrets(tool.node, (*place, "node"), settings=True):
        yield at, _SECRET


def _http(tool: Tool, http: Http, place: KeyPath) -> Objections:
    yield from _url(http.url, (*place, "url"))
    secrets = list(find_secrets(http.model_dump(exclude={"credential"}), place, settings=True))
    for at in secrets:
        yield at, _SECRET
    if re.search("[{}]", PLACEHOLDER.sub("", http.url)):
        yield (*place, "url"), "Write an argument as {order_id}. A URL holds no n8n expression."
    for key in set(PLACEHOLDER.findall(http.url)) - tool.arguments.keys():
        yield (*place, "url"), f'Describe {key} under the tool\'s "arguments".'
    if http.body and http.method in BODYLESS:
        yield (*place, "body"), f"{http.method} sends no body. Set method, or use query."
    for part in "query", "headers", "body":
        for key, value in getattr(http, part).items():
            if part != "headers" and key in tool.arguments:
                yield (*place, part, key), "This is also an argument, which is sent by itself."
            elif tool.arguments.keys() & set(PLACEHOLDER.findall(str(value))):
                advice = "Arguments stand only in the URL. The others are sent under their name."
                yield (*place, part, key), f"This value is fixed. {advice}"
            elif is_secret_name(key) and "{" in str(value) and (*place, part, key) not in secrets:
                advice = 'Store the key as a credential in n8n, and name it under "credential".'
                yield (*place, part, key), f"This would be sent as it is written. {advice}"
