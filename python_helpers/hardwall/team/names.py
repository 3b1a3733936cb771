"""The names and ids that a build derives. They never change, since n8n knows a team by them."""

import hashlib
import re
import unicodedata

from hardwall.n8n.builders.copied import read_trigger
from hardwall.team.model import Orchestrator, Specialist, TeamFile

MESSAGE, TASK, REPLY, NEEDS_ATTENTION = "Message", "Task", "Reply", "Needs Attention"
TRIGGERS = {"chat": "Chat", "webhook": "Webhook", "schedule": "Schedule", "sub_workflow": TASK}


def slug(name: str) -> str:
    """For a file or a URL."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters.lower()))


def trigger_names(team: TeamFile) -> list[str]:
    if team.trigger.type:
        return [TRIGGERS[team.trigger.type]]
    return [node.name for node, _ in read_trigger(team.trigger.node).nodes]


def entry_names(team: TeamFile, agent: Orchestrator | Specialist) -> list[str]:
    """The nodes by which a message or task enters the canvas that `agent` is on."""
    if isinstance(agent, Specialist) and team.mechanism_of(agent) == "sub_workflow":
        return [TASK]
    return trigger_names(team) if team.trigger.type == "chat" else [*trigger_names(team), MESSAGE]


def workflow_id(team: TeamFile, agent: str) -> str:
    return hashlib.sha256(f"{team.name}\n{agent}".encode()).hexdigest()[:16]


def workflow_name(team: TeamFile, agent: str) -> str:
    return f"{' '.join(team.name.split())}: {agent}"
