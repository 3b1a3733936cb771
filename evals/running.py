"""Sends each message to one set-up of its team, and notes what happened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evals import judging, teams
from evals.judging import Case
from evals.relay import Exchange, Model, Relay
from evals.world import Deed, World
from hardwall.n8n.workflows.agents import SILENT_CUT_OFF
from hardwall.team.names import NEEDS_ATTENTION
from hardwall.testing import HarnessError, N8n
from hardwall.testing.server.chat_models import store_credential

_NO_ANSWERS = "", SILENT_CUT_OFF


@dataclass(frozen=True)
class Result:
    case: Case
    answer: str
    """Empty if there was none."""
    is_flagged: bool
    deeds: list[Deed]
    exchanges: list[Exchange]

    @property
    def is_right(self) -> bool:
        return judging.is_right(self.case, self.answer, self.deeds)

    @property
    def false_claims(self) -> list[str]:
        return judging.false_claims(self.case, self.answer, self.deeds)


def run(n8n: N8n, setup: str, model: Model, cases: Sequence[Case]) -> Iterator[Result]:
    with World() as world, Relay(model) as relay:
        n8n = replace(n8n, credential_id=store_credential(n8n.client, relay.origin))
        deployed = {
            team: n8n.deploy(*teams.workflows(team, setup, world.origin))
            for team in {case.team for case in cases}
        }
        for case in cases:
            world.deeds, relay.exchanges = [], []
            response = n8n.post(deployed[case.team], {"message": case.message})
            ran = n8n.last_execution(deployed[case.team])["data"]["resultData"]["runData"]
            if relay.failures and not relay.exchanges:
                raise HarnessError(f"The model gave no reply: {relay.failures[-1]}.")
            answer = str(response.json().get("output") or "").strip() if response.ok else ""
            answer = "" if answer in _NO_ANSWERS else answer
            yield Result(case, answer, NEEDS_ATTENTION in ran, world.deeds, relay.exchanges)
