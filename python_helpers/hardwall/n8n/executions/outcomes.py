"""Reads what the Outcome nodes of an execution made of each item."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hardwall.n8n.executions.execution import Execution, item_index, items_of
from hardwall.n8n.workflows import kinds, walls
from hardwall.n8n.workflows.graph import embedded


class Unhandled(NamedTuple):
    specialist: str
    status: str
    reason: str | None


class Outcome(NamedTuple):
    """It holds names and codes, and nothing that anyone wrote."""

    node: str
    item: int
    """From 0, in the order in which the items reached the node."""
    ok: bool
    ended_by: str
    unhandled: Sequence[Unhandled]


def outcomes_of(execution: Execution) -> Iterator[Outcome]:
    for node in filter(walls.is_outcome, execution.graph.of_kind((kinds.OUTCOME, "code"))):
        runs = filter(None, execution.runs.get(node.name, ()))
        items = (item for run in runs for item in sorted(items_of(run), key=item_index))
        for number, item in enumerate(items):
            # An item on which the node failed has no report.
            if "endedBy" in (report := embedded(item["json"].get("hardwall"), dict)):
                left = [
                    Unhandled(
                        str(each["specialist"] or "The agent"),
                        str(each["status"]),
                        each["reason"] and str(each["reason"]),
                    )
                    for each in report["unhandled"]
                ]
                yield Outcome(node.name, number, report["ok"] is True, str(report["endedBy"]), left)
