"""Runs the support team in a real n8n, with no help and behind each of the two guards."""

import sys
from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from examples import scenarios
from examples.variants import load_guarded_team, load_team
from hardwall.testing import Deployed, HarnessError, N8n, start_n8n
from hardwall.testing.server.progress import step
from hardwall.trace import Trace, trace_execution
from hardwall.trace.reports.text import trace_text
from scripts.pack import packed_nodes

_Traces = dict[tuple[str, str], Trace]
"""By the scenario's title and the team's label."""

_SHOWN = (
    scenarios.PING_PONG,
    scenarios.STUBBORN,
    scenarios.TRUNCATED,
    scenarios.UNPROVEN_REFUND,
    scenarios.INVENTED_ID,
    scenarios.TWO_TOPICS,
    scenarios.ALL_DONE,
)
_CAPTION = (
    "The models are scripted, and the same scripts serve all three runs. 'none' has only its "
    "prompts. 'Python' calls the same sub-workflows through the guard workflow. 'guard' has "
    "AI Agent Tool specialists behind the Delegation Guard, and Model Guards."
)


def compare(n8n: N8n, traces: _Traces | None = None) -> Table:
    """A row for each run. The calls are counted by its trace, which is added to `traces`."""
    traces = {} if traces is None else traces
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
            with n8n.model.play(scenario.scripts):
                received = _received(n8n, team, scenario.message)
            trace = trace_execution(n8n.last_execution(team), n8n.client)
            traces[scenario.title, label] = trace
            title = scenario.title if row == 0 else ""
            table.add_row(title, label, str(trace.model_calls), received)
        table.add_section()
    return table


def explain(traces: _Traces) -> Iterator[Text]:
    for label in ("none", "guard"):
        yield Text(f"\nThe first case with '{label}', in `hardwall trace --brief`:", style="bold")
        yield Text(trace_text(traces[_SHOWN[0].title, label], detail="brief").rstrip())


def _received(n8n: N8n, team: Deployed, message: str) -> Text:
    response = n8n.chat(team, message)
    if response.ok:
        return Text(response.json()["output"])
    return Text(f"HTTP {response.status_code}: {response.json()['message']}", style="red")


def main() -> None:
    traces: _Traces = {}
    try:
        with start_n8n(packages=[packed_nodes()]) as n8n, step("Running the support team"):
            table = compare(n8n, traces)
    except HarnessError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    Console().print(table, *explain(traces), sep="\n")


if __name__ == "__main__":
    main()
