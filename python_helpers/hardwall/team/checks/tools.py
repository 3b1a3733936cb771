"""Checks an agent's tools, and what holds for every copied node."""

import re
from collections.abc import Iterable

from hardwall.cloud.tool import GUARD_NAME
from hardwall.n8n import Json
from hardwall.n8n.builders.copied import nodes_read_by, read_approval, read_tool
from hardwall.n8n.builders.http_tool import BODYLESS, PLACEHOLDER
from hardwall.n8n.builders.parameters import is_unreadable
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.agents import tool_name_of
from hardwall.secrets import is_secret_name
from hardwall.team.checks.secrets import secret_faults
from hardwall.team.document import KeyPath, Objections
from hardwall.team.model import Http, Orchestrator, Specialist, TeamFile, Tool
from hardwall.team.names import entry_names, slug, workflow_id
from hardwall.team.tools import name_of

# n8n lays its own fields over a call's arguments.
N8N_FIELDS = {"tool", "toolCallId"}


def tool_faults(team: TeamFile, agent: Orchestrator | Specialist, place: KeyPath) -> Objections:
    agents = GUARD_NAME, team.orchestrator.name, *(other.name for other in team.specialists)
    own, seconds = {workflow_id(team, name) for name in agents}, team.timeout_of(agent)
    tools = {(*place, "tools", index): tool for index, tool in enumerate(agent.tools)}
    yield from clashes((at, tool.name) for at, tool in tools.items() if tool.name)
    for at, tool in tools.items():
        yield from _tool(tool, at, entry_names(team, agent))
        if tool.http and (tool.http.timeout or 0) >= seconds:
            yield (*at, "http", "timeout"), too_long(agent.name, seconds)
        if tool.workflow in own:
            yield (*at, "workflow"), "This is one of the team. A tool may call no agent."
        if tool.once and team.enforcement != "guard":
            advice = "Set enforcement to guard, or have your API refuse a repeat."
            yield (*at, "once"), f"Only the guard nodes can keep a tool from running. {advice}"
        if tool.approval:
            yield from _approval(team, agent, tool.approval, (*at, "approval"))
    if isinstance(agent, Specialist) and agent.must_call:
        yield from _must_call(team, agent, (*place, "must_call"))


def clashes(names: Iterable[tuple[KeyPath, str]]) -> Objections:
    seen: dict[str, str] = {}
    for place, name in names:
        forms = slug(name), tool_name_of(name)
        if other := next((seen[form] for form in forms if form in seen), None):
            yield (*place, "name"), f'"{name}" cannot be told from "{other}". Rename one.'
        seen |= dict.fromkeys(forms, name)


def too_long(above: str, seconds: int) -> str:
    return f"This must be under the {seconds} seconds that {above} has. Raise that timeout first."


def url_faults(url: str, place: KeyPath) -> Objections:
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", url):
        yield place, "Write a whole URL that starts with http:// or https:// and has no space."
    elif re.match(r"https?://[^/?#]*\{", url):
        yield place, "The model may not choose the host. Keep arguments to the path and query."


def copy_faults(clipboard: Json, place: KeyPath, known: list[str], advice: str = "") -> Objections:
    """`known` are the nodes of the build that it may read."""
    advice = advice or f"Read $('{known[-1]}') instead, or let the model fill the value in."
    for name in nodes_read_by(clipboard).difference(known):
        yield place, f'It reads the node "{name}", which the build lacks. {advice}'
    yield from secret_faults(clipboard, place, settings=True)


def _approval(
    team: TeamFile, agent: Orchestrator | Specialist, clipboard: Json, place: KeyPath
) -> Objections:
    yield from copy_faults(clipboard, place, entry_names(team, agent))
    is_apart = isinstance(agent, Specialist) and team.mechanism_of(agent) == "sub_workflow"
    asks_in_chat = read_approval(clipboard).type.endswith(".chatHitlTool")
    if team.agent_version == 2:
        yield place, "AI Agent 2 cannot pause for a person. Set agent_version to 3."
    elif asks_in_chat and (is_apart or team.trigger.kind != "chatTrigger"):
        advice = "Ask in another app, or give the tool to an agent beside the chat trigger."
        yield place, f"This asks in the chat, and its workflow has none. {advice}"
    if team.trigger.type == "webhook" and not team.deliver:
        advice = 'Give "deliver" the nodes that send the answer when it is ready.'
        yield place, f"A webhook's caller cannot wait for a person. {advice}"


def _must_call(team: TeamFile, member: Specialist, place: KeyPath) -> Objections:
    if team.enforcement == "prompt":
        yield place, "A prompt cannot check what ran. Set enforcement to guard or python."
    tools = {name_of(tool): tool for tool in member.tools if tool.name or tool.node}
    for name in member.must_call:
        if not (tool := tools.get(name)):
            yield place, f'"{name}" is not among its tools: {", ".join(tools) or "it has none"}.'
        elif tool.approval:
            yield place, f'n8n reports a declined approval as a call, so "{name}" cannot be proved.'
        elif tool.node and kinds.kind_of(read_tool(tool.node).root.type) == "mcpClientTool":
            yield place, f'"{name}" stands for many tools, so a call to it cannot be proved.'


def _tool(tool: Tool, place: KeyPath, entries: list[str]) -> Objections:
    if [tool.http, tool.workflow, tool.node].count(None) != 2:
        yield place, 'A tool needs exactly one of "http", "workflow" and "node".'
    elif tool.node is not None:
        for key in "description", "arguments":
            if getattr(tool, key):
                yield (*place, key), "A copied node brings its own. Change it in the node."
        yield from copy_faults(tool.node, (*place, "node"), entries)
    elif not (tool.name and tool.description):
        yield place, 'This tool needs a "name" and a "description".'
    for key in tool.arguments:
        if key in N8N_FIELDS or is_unreadable(key):
            yield (*place, "arguments", key), "n8n uses this name. Choose another."
    if tool.http:
        yield from _http(tool, tool.http, (*place, "http"))


def _http(tool: Tool, http: Http, place: KeyPath) -> Objections:
    yield from url_faults(http.url, (*place, "url"))
    secrets = dict(secret_faults(http.model_dump(exclude={"credential"}), place, settings=True))
    yield from secrets.items()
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
