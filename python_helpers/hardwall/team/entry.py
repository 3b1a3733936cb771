"""Builds the start of the orchestrator's workflow: from the trigger to one chat message."""

from dataclasses import replace
from typing import NamedTuple

from hardwall.cloud.steps import code, configured
from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.copied import read_trigger
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.providers import with_credential
from hardwall.n8n.builders.workflow import Node, Position
from hardwall.n8n.workflows import kinds
from hardwall.team.canvas import STEP, Canvas
from hardwall.team.model import TeamFile, Trigger
from hardwall.team.names import MESSAGE, TASK, TRIGGERS

_ONE_ITEM = kinds.MESSAGE_TRIGGERS | {
    *(kinds.SCHEDULE_TRIGGER, "manualTrigger", "formTrigger", "telegramTrigger", "slackTrigger")
}
_MESSAGES = {"webhook": "$json.body.message ?? $json.body.chatInput", "sub_workflow": "$json.task"}
_SESSIONS = {"webhook": "$json.body.sessionId", "sub_workflow": "$json.sessionId"}


class Entry(NamedTuple):
    last: Node
    loop: Node | None
    """If the trigger can give several items."""
    corner: Position
    """Of the node that stands furthest right, and of the one that stands highest."""


def add_entry(canvas: Canvas, team: TeamFile) -> Entry:
    trigger, is_one_item = team.trigger, team.trigger.kind in _ONE_ITEM
    if trigger.type:
        last, (x, top) = canvas.add(_named(canvas, team), (0, 0)), (0, 0)
    else:
        steps = read_trigger(trigger.node)
        is_one_item &= len(steps.nodes) == 1
        _, last, (x, top) = canvas.paste(steps, (0, 0))
    loop = None
    # An agent mixes up the items of a batch, and the guard workflow serves none.
    if not is_one_item:
        loop = canvas.add(nodes.loop_over_items("Loop Over Items"), (x := x + STEP, 0))
        canvas.connect(last, last := loop)
    # Wired straight to a loop, AI Agent 3 loses the link to its item at the first tool call.
    if trigger.type != "chat":
        message = canvas.add(_message(trigger), (x := x + STEP, 0))
        canvas.connect(last, last := message, output=nodes.EACH if loop else 0)
    return Entry(last, loop, (x, top))


def answers_by_node(team: TeamFile) -> bool:
    """An ordinary chat hangs up when the run pauses for an approval."""
    return team.trigger.type == "chat" and team.needs_approvals


def _named(canvas: Canvas, team: TeamFile) -> Node:
    trigger, webhook_id = team.trigger, canvas.webhook_id()
    match trigger.type:
        case "chat":
            public = {"public": True} if trigger.public else {}
            options = {"responseMode": "responseNodes"} if answers_by_node(team) else {}
            return ai_nodes.chat_trigger(TRIGGERS["chat"], webhook_id, **public, options=options)
        case "schedule":
            cron = " ".join((trigger.cron or "").split())
            return nodes.schedule_trigger(TRIGGERS["schedule"], cron)
        case "sub_workflow":
            return nodes.sub_workflow_trigger(TASK, {"task": "string", "sessionId": "string"})
    node = nodes.webhook(TRIGGERS["webhook"], trigger.path or webhook_id)
    # It answers with one object, as a chat does, or at once if the run may pause.
    parameters = node.parameters | {"responseData": "firstEntryJson"}
    if team.needs_approvals:
        parameters["responseMode"] = "onReceived"
        del parameters["responseData"]
    if trigger.credential:
        parameters["authentication"] = "headerAuth"
    node = configured(replace(node, parameters=parameters), webhookId=webhook_id)
    return with_credential(node, "httpHeaderAuth", trigger.credential)


def _message(trigger: Trigger) -> Node:
    """Gives the trigger's item the fields of a chat message."""
    kind = trigger.type or ""
    fields = {"chatInput": _template(trigger.message) if trigger.message else code(_MESSAGES[kind])}
    if trigger.session:
        fields["sessionId"] = _template(trigger.session)
    elif given := _SESSIONS.get(kind):
        # The prefixes keep a caller from naming the session of a message that gave none.
        unnamed = "'once-' + $execution.id + '-' + Math.random()"
        fields["sessionId"] = code(f"{given} ? 'id-' + {given} : {unnamed}")
    return nodes.set_text(MESSAGE, fields)


def _template(written: str) -> Expression:
    """A copied node spells an expression with a leading "=", and the editor shows it without."""
    return Expression(written.removeprefix("="))
