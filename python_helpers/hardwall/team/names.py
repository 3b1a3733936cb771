"""The names and ids that a build derives. They never change, since n8n knows a team by them."""

import hashlib
import re
import unicodedata

from hardwall.team.model import Team


def slug(name: str) -> str:
    """For a file or a URL."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters.lower()))


def workflow_id(team: Team, agent: str) -> str:
    return hashlib.sha256(f"{team.name}\n{agent}".encode()).hexdigest()[:16]


def workflow_name(team: Team, agent: str) -> str:
    return f"{' '.join(team.name.split())}: {agent}"
