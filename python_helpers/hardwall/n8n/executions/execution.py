"""An execution as n8n's API gives it, and how it is linked to its sub-executions."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Protocol

from hardwall.n8n import Json
from hardwall.n8n.executions.flatted import is_flatted, unflatted
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import MAIN, Graph, as_id, embedded

DAMAGE = LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError
"""What reading raises where the data is not laid out as n8n stores it."""
_STATUSES = frozenset({"success", "error", "crashed", "canceled", "waiting", "running", "new"})


class Execution:
    """`runs` holds the runs of each node. It is empty if n8n kept, or was asked for, no data."""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        stored: Any = raw if "resultData" in raw else raw.get("data")
        data = unflatted(stored) if is_flatted(stored) else embedded(stored, dict)
        result = embedded(data.get("resultData"), dict)
        self.id = id_of(raw)
        self.graph = Graph(embedded(raw.get("workflowData"), dict))
        self.workflow_id = as_id(raw.get("workflowId")) or self.graph.id
        self.runs: dict[str, list[Json | None]] = embedded(result.get("runData"), dict)
        if embedded(data.get("redactionInfo"), dict).get("isRedacted"):
            self.runs = {}  # n8n has emptied every item, which would read as empty replies.
        self.error: Json = embedded(result.get("error"), dict)
        self.last_node = result.get("lastNodeExecuted")
        parent = embedded(data.get("parentExecution"), dict)
        # A row of the table execution_data has no mode.
        self.is_sub_execution = raw["mode"] == "integrated" if "mode" in raw else bool(parent)
        self.parent_id = as_id(parent.get("executionId")) if self.is_sub_execution else None
        self.start, self.end = instant(raw.get("startedAt")), instant(raw.get("stoppedAt"))

    @property
    def status(self) -> str:
        if (status := str(self.raw.get("status"))) in _STATUSES:
            return status
        return "error" if self.error else "success" if self.raw.get("finished") else "unknown"

    def may_have_run(self, run: Json) -> bool:
        """The engine lists a tool call when it is asked for, and stamps it only when it ends."""
        return bool(run.get("startTime")) or self.status in ("canceled", "crashed", "running")

    @property
    def linking_nodes(self) -> list[str]:
        """The nodes that call sub-workflows. With no workflowData, those known to have done so."""
        if self.graph.nodes:
            return [node.name for node in self.graph.of_kind(kinds.LINKS)]
        return [
            name
            for name, runs in self.runs.items()
            if any(run and sub_execution_ids(run) for run in runs)
        ]

    @cached_property
    def links(self) -> list[str | None]:
        """The id of each sub-execution that it started, or None where n8n did not keep it."""
        found: list[str | None] = []
        # Damage is reported when the execution is read into a tree.
        with suppress(*DAMAGE):
            for name in self.linking_nodes:
                for run in self.runs.get(name, ()):
                    if run and self.may_have_run(run):
                        found += sub_execution_ids(run) or [None]
        return found


class SubExecutions(Protocol):
    """Where sub-executions are found."""

    def by_id(self, execution_id: str) -> Execution | None: ...

    def started_by(self, parent: Execution, workflow_id: str | None) -> Iterable[Execution]:
        """Its sub-executions of that workflow. A call that fails does not record its own."""


def id_of(raw: Json) -> str | None:
    return as_id(raw.get("id") or raw.get("executionId"))


def sub_execution_ids(run: Json) -> list[str]:
    """Execute Sub-workflow, when it runs once for each item, notes them on the items."""
    holders = run, *items_of(run)
    links = ((holder.get("metadata") or {}).get("subExecution") for holder in holders)
    return list(dict.fromkeys(str(link["executionId"]) for link in links if link))


def source_of(run: Json) -> Json:
    """Where the run's input came from."""
    sources = run.get("source")
    return (sources[0] if sources else None) or {}


def outputs_of(run: Json, port: str = MAIN) -> list[list[Json] | None]:
    """The items on each output."""
    return (run.get("data") or {}).get(port) or []


def items_of(run: Json) -> list[Json]:
    return [item for output in outputs_of(run) for item in output or ()]


def span_of(run: Json) -> tuple[float, float]:
    start = run["startTime"] + 0.0
    return start, start + run.get("executionTime", 0)


def instant(written: Any) -> float | None:
    """A date of n8n's, which is in UTC unless it says otherwise, in milliseconds since 1970."""
    try:
        date = datetime.fromisoformat(written)
    except (TypeError, ValueError):
        return None
    return round((date if date.tzinfo else date.replace(tzinfo=UTC)).timestamp() * 1000)


def is_execution(value: Json) -> bool:
    data = value.get("data")
    return (
        "resultData" in value
        or (isinstance(data, dict) and "resultData" in data)
        or is_flatted(data)
        or ("startedAt" in value and ("workflowId" in value or "workflowData" in value))
    )
