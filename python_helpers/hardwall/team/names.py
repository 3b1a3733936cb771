"""The names and ids that a build derives. They never change, since n8n knows a team by them."""

import hashlib
import re
import unicodedata

from hardwall.team.model import Specialist, TeamFile

CHAT, WEBHOOK, MESSAGE, TASK = "Chat", "Webhook", "Message", "Task"


def slug(name: str) -> str:
    """For a file or a URL."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters.lower()))


def entry_names(team: TeamFile, member: Specialist) -> list[str]:
    """The nodes by which a message or task enters the canvas that `member` is on."""
    if team.mechanism_of(member) == "sub_workflow":
        return [TASK]
    return [CHAT] if team.trigger.type == "chat" else [WEBHOOK, MESSAGE]


def workflow_id(team: TeamFile, agent: str) -> str:
    return hashlib.sha256(f"{team.name}\n{agent}".encode()).hexdigest()[:16]


def workflow_name(team: TeamFile, agent: str) -> str:
    return f"{' '.join(team.name.split())}: {agent}"
