"""Checks how a request arrives, and what becomes of the answer."""

import re
import zoneinfo

from hardwall.n8n.builders.copied import nodes_named_in, nodes_read_by, read_trigger
from hardwall.n8n.workflows.agents import tool_name_of
from hardwall.n8n.workflows.graph import texts_in
from hardwall.team.checks.tools import copy_faults
from hardwall.team.document import Objections
from hardwall.team.model import TeamFile, Trigger
from hardwall.team.names import MESSAGE, NEEDS_ATTENTION, REPLY, entry_names, trigger_names
from hardwall.team.tools import name_of

_COPIED = "copied"
_ONLY_FOR = {
    "public": ["chat"],
    "path": ["webhook"],
    "credential": ["webhook"],
    "cron": ["schedule"],
    "timezone": ["schedule", _COPIED],
    "message": ["webhook", "schedule", _COPIED],
    "session": ["webhook", "schedule", _COPIED],
}
_NEEDED = {"schedule": ["cron", "message"], _COPIED: ["message"]}
# The least, the most and the names of each field. The first, for seconds, may be left out.
_CRON_FIELDS = [
    *((0, 59, ""), (0, 59, ""), (0, 23, ""), (1, 31, "")),
    (1, 12, "|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"),
    (0, 7, "|sun|mon|tue|wed|thu|fri|sat"),
]


def trigger_faults(team: TeamFile) -> Objections:
    trigger = team.trigger
    kind = trigger.type or _COPIED
    for key, owners in _ONLY_FOR.items():
        if getattr(trigger, key) and kind not in owners:
            yield ("trigger", key), f"Only a {' or '.join(owners)} trigger has this."
    for key in _NEEDED.get(kind, ()):
        if not getattr(trigger, key):
            yield ("trigger",), f'A {kind} trigger needs a "{key}".'
    yield from _templates(trigger, trigger_names(team))
    if trigger.cron and not _is_cron(trigger.cron):
        advice = "as in '0 9 * * 1' for Mondays at 9:00"
        yield ("trigger", "cron"), f"Give the minute, hour, day, month and weekday, {advice}."
    if trigger.timezone and not _is_timezone(trigger.timezone):
        yield ("trigger", "timezone"), "Give a name such as Europe/Madrid or America/New_York."
    if trigger.node:
        yield from _copied(team)
    if team.memory.type != "none" and not trigger.has_sessions:
        advice = 'Give the trigger a "session", or set memory to none.'
        yield ("orchestrator", "memory"), f"Nothing tells one conversation from another. {advice}"


def _templates(trigger: Trigger, known: list[str]) -> Objections:
    for key in "message", "session":
        text = getattr(trigger, key) or ""
        outside = re.sub(r"(?s)\{\{.*?\}\}", "", text)
        if "{{" in outside or re.search(r"\$json\b|\$\(['\"]", outside):
            yield ("trigger", key), "Put an expression in braces, as in '{{ $json.message.text }}'."
        elif key == "session" and trigger.type != "schedule" and text and outside == text:
            advice = "Read it from the item, as in '{{ $json.message.chat.id }}'."
            yield ("trigger", key), f"With a fixed session, everyone shares one memory. {advice}"
        for name in nodes_named_in(text).difference(known):
            yield ("trigger", key), f'It reads the node "{name}", which the build lacks. Use $json.'


def _is_cron(cron: str) -> bool:
    fields = cron.lower().split()
    if len(fields) not in (5, 6):
        return False
    for field, (least, most, names) in zip(fields, _CRON_FIELDS[-len(fields) :], strict=True):
        one = f"(?:0?(?:{'|'.join(map(str, range(least, most + 1)))}){names})"
        term = rf"(?:\*|{one}(?:-{one})?)(?:/[1-9][0-9]?)?"
        if not re.fullmatch(f"{term}(?:,{term})*", field):
            return False
    return True


def _is_timezone(name: str) -> bool:
    # Windows has no list of them.
    known = zoneinfo.available_timezones()
    return name in known if known else bool(re.fullmatch(r"[\w+/-]+", name))


def _copied(team: TeamFile) -> Objections:
    place, clipboard = ("trigger", "node"), team.trigger.node
    yield from copy_faults(clipboard, place, [], "Copy that node too.")
    taken = {tool_name_of(name) for name in (MESSAGE, *(m.name for m in team.specialists))}
    for name in trigger_names(team):
        if tool_name_of(name) in taken:
            yield place, f'The build has another node named "{name}". Rename this one.'
    first = read_trigger(clipboard).first.to_json((0, 0))["parameters"]
    if ("responseMode", "streaming") in ((key, text) for _, key, text in texts_in(first)):
        advice = "Choose another Response Mode, and copy it again."
        yield place, f"A streamed answer is read before it can be checked. {advice}"


def ending_faults(team: TeamFile) -> Objections:
    attention, entries = team.needs_attention, entry_names(team, team.orchestrator)
    beside = [member for member in team.specialists if team.mechanism_of(member) == "agent_tool"]
    tools = [*team.orchestrator.tools, *(tool for member in beside for tool in member.tools)]
    taken = {member.name for member in team.specialists}
    taken |= {name_of(tool) for tool in tools if tool.name or tool.node}.difference(entries)
    for place, clipboard, before in (
        (("deliver",), team.deliver, REPLY),
        (("needs_attention", "notify"), attention.notify, NEEDS_ATTENTION),
    ):
        if clipboard:
            advice = f"It can read {', '.join(entries)}, and the answer in $('{before}')."
            yield from copy_faults(clipboard, place, [*entries, before], advice)
            for name in nodes_read_by(clipboard) & taken & {*entries, before}:
                yield place, f'It reads "{name}", the name of a specialist or a tool. Rename that.'
    if team.enforcement == "prompt" and attention.model_dump(exclude_none=True):
        advice = "Set enforcement to guard or python."
        yield ("needs_attention",), f"Under prompt, nothing knows what was left undone. {advice}"
    if attention.message and team.treatment in ("keep", "stop"):
        advice = "Set answer to replace or append."
        yield ("needs_attention", "message"), f"With {team.treatment}, it is not sent. {advice}"
    if team.treatment == "append" and team.orchestrator.output_schema:
        yield ("needs_attention",), "A sentence cannot be appended to an object. Choose another."
