"""Finds out which release an n8n is, and what a team cannot do there."""

import base64
import json
import re
from typing import NamedTuple

import requests

from hardwall.n8n.pushing import Advice
from hardwall.team.model import TeamFile

_TIMEOUT_SECONDS = 10
# The public API does not give the release. The editor's page does, even before signing in.
_TAG = re.compile(r'<meta name="n8n:config:sentry" content="([^"]*)"')
_RELEASE = re.compile(r"n8n@(\d+)\.(\d+)\.(\d+)")
_HAS_AGENT_3_1 = (2, 1)
_SURVIVES_A_FAILED_TOOL = (2, 25)

USE_AGENT_2 = "Set agent_version: 2 in the team file."
PUSH_ADVICE = Advice(
    name_taken="Rename or archive it in n8n, or give the team another name.",
    edited="Carry the edit over to the team file, then overwrite it with --force.",
    node_too_new=USE_AGENT_2,
    not_published="Name each model's credential in the team file.",
)


class Release(NamedTuple):
    major: int
    minor: int
    patch: int

    def __str__(self) -> str:
        return f"n8n {self.major}.{self.minor}.{self.patch}"


def release_at(url: str) -> Release | None:
    """`None` if the editor is off, behind a sign-in page or out of reach."""
    try:
        page = requests.get(f"{url}/", timeout=_TIMEOUT_SECONDS, allow_redirects=False).text
        tag = _TAG.search(page)
        named = tag and _RELEASE.match(json.loads(base64.b64decode(tag[1]))["release"])
    except (requests.RequestException, ValueError, LookupError, TypeError):
        return None
    return Release(*map(int, named.groups())) if named else None


def obstacle(team: TeamFile, release: Release) -> str | None:
    """Why the team's workflows could not start. n8n would store them all the same."""
    if team.agent_version == 3 and release < _HAS_AGENT_3_1:
        return f"{release} lacks AI Agent 3.1, which came with n8n 2.1. {USE_AGENT_2}"
    return None


def caveat(team: TeamFile, release: Release) -> str | None:
    # Setting the tools to continue on error is no cure: such an n8n then gives the model a
    # failed tool's own arguments as its result.
    has_tools = any(member.tools for member in team.specialists)
    if team.agent_version == 3 and has_tools and release < _SURVIVES_A_FAILED_TOOL:
        return (
            f"On {release}, a tool that fails under AI Agent 3 ends its workflow's run, and the "
            f"specialist is not told. {USE_AGENT_2} Or update to n8n 2.25 or later."
        )
    return None
