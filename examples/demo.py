"""Runs the support team in a real n8n, with no help, with pasted Python and with the guard."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from examples import scenarios
from examples.variants import load_guarded_team, load_team
from hardwall.testing import Deployed, HarnessError, N8n, start_n8n
from hardwall.testing.progress import step
from scripts.pack import packed_nodes

_SHOWN = (
    scenarios.PING_PONG,
    scenarios.TRUNCATED,
    scenarios.UNPROVEN_REFUND,
    scenarios.TWO_TOPICS,
)
_CAPTION = (
    "The models are scripted, and the same scripts and limits serve all three runs. "
    "'none' has no wall, no normaliser and no fallback reply. 'Python' has them, pasted into "
    "sub-workflows. 'guard' has AI Agent Tool specialists behind the Delegation Guard."
)


def compare(n8n: N8n) -> Table:
    teams = {
        "none": n8n.deploy(*load_team(helpers=False)),
        "Python": n8n.deploy(*load_team()),
        "guard": n8n.deploy(load_guarded_team()),
    }
    table = Table(box=box.SQUARE, caption=_CAPTION, caption_justify="left")
    table.add_column("What happens", max_width=24)
    table.add_column("Helpers")
    table.add_column("Model\ncalls", justify="right")
    table.add_column("The customer receives", max_width=60)
    for scenario in _SHOWN:
        for row, (label, team) in enumerate(teams.items()):
            with n8n.model.play(scenario.scripts) as recording:
                received = _received(n8n, team, scenario.message)
            title = scenario.title if row == 0 else ""
            table.add_row(title, label, str(len(recording.calls())), received)
        table.add_section()
    return table


def _received(n8n: N8n, team: Deployed, message: str) -> Text:
    response = n8n.chat(team, message)
    if response.ok:
        return Text(response.json()["output"])
    return Text(f"HTTP {response.status_code}: {response.json()['message']}", style="red")


def main() -> None:
    try:
        with start_n8n(packages=[packed_nodes()]) as n8n, step("Running the support team"):
            table = compare(n8n)
    except HarnessError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    Console().print(table)


if __name__ == "__main__":
    main()
