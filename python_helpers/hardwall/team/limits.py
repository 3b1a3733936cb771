"""The limits that a team file leaves unsaid. Healthy work must meet none of them."""

from hardwall.core.tables import GUARD_DEFAULTS, MODEL_GUARD_DEFAULTS
from hardwall.n8n import Json
from hardwall.team.model import Specialist, TeamFile

_LEAST_ORCHESTRATOR_ITERATIONS = 8
_DEFAULTS: Json = GUARD_DEFAULTS | MODEL_GUARD_DEFAULTS


def delegations(team: TeamFile) -> int:
    return team.max_delegations or max(int(_DEFAULTS["maxDelegations"]), team.max_attempts)


def specialist_iterations(member: Specialist) -> int:
    return member.max_iterations or len(member.tools) + 3


def orchestrator_iterations(team: TeamFile) -> int:
    """Enough to spend the budget one call at a time, be refused, and still answer."""
    lead = team.orchestrator
    enough = len(team.specialists) * (team.max_attempts + 1) + 1
    # With no Model Guard, only this limit stops an orchestrator that ignores every refusal.
    if team.enforcement == "guard" or team.max_delegations:
        enough = max(enough, delegations(team) + 2)
    return lead.max_iterations or max(enough, _LEAST_ORCHESTRATOR_ITERATIONS) + 2 * len(lead.tools)


def model_calls(team: TeamFile) -> int:
    work = delegations(team) * max(map(specialist_iterations, team.specialists))
    # The guard keeps the last call for winding down.
    enough = orchestrator_iterations(team) + work + 1
    return team.budget.model_calls or max(int(_DEFAULTS["maxModelCalls"]), enough)
