"""An execution as n8n stores it, in its API or in its database."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from hardwall.files import limits
from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import MAIN, Graph, as_id, embedded

DAMAGE = LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError
"""What reading raises where the data is not laid out as n8n stores it."""
_STATUSES = frozenset({"success", "error", "crashed", "canceled", "waiting", "running", "new"})
# The entries of a flatted table are shared, so a small one can stand for more than memory holds.
_MOST_GROWTH, _ALWAYS_READ = 200, 4 << 20

RunKey = tuple[str, int]
"""A node's name, and the index of one of its runs."""


class Execution:
    """`runs` holds the runs of each node. It is empty if n8n kept, or was asked for, no data."""

    def __init__(self, raw: Json) -> None:
        stored: Any = raw if "resultData" in raw else raw.get("data")
        data = _unflatted(stored) if is_flatted(stored) else embedded(stored, dict)
        result = embedded(data.get("resultData"), dict)
        self.raw, self.id = raw, id_of(raw)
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
        self.status = str(raw.get("status"))
        if self.status not in _STATUSES:
            self.status = "error" if self.error else "success" if raw.get("finished") else "unknown"
        self.retry_of = as_id(raw.get("retryOf"))
        self.stored_runs = self.runs
        """A retry starts with a copy of the failed execution's runs, which only this keeps."""
        if self.retry_of and self.start:
            with suppress(*DAMAGE):
                self.runs = {name: _since(self.start, runs) for name, runs in self.runs.items()}
                self.runs = {name: runs for name, runs in self.runs.items() if any(runs)}
        self.links = self._links()

    def _links(self) -> dict[RunKey, list[str]]:
        """The runs that called a sub-workflow, with the sub-executions that n8n noted for each."""
        found: dict[RunKey, list[str]] = {}
        if self.graph.nodes and self.graph.kinds.isdisjoint(kinds.LINKS):
            return found
        # The engine lists a tool call when it is asked for, and stamps it only when it ends.
        was_interrupted = self.status in ("canceled", "crashed", "running")
        linking = [node.name for node in self.graph.of_kind(kinds.LINKS)]
        # Damage is reported when the execution is read into a tree.
        with suppress(*DAMAGE):
            for name in linking if self.graph.nodes else self.runs:
                ran = {
                    (name, index): _sub_execution_ids(run)
                    for index, run in enumerate(self.runs.get(name, ()))
                    if run and (run.get("startTime") or was_interrupted)
                }
                found |= ran if linking or any(ran.values()) else {}
        return found


def _since(start: float, runs: list[Json | None]) -> list[Json | None]:
    """A run keeps its index, since other runs name it by that."""
    return [None if run and 0 < (run.get("startTime") or 0) < start else run for run in runs]


def id_of(raw: Json) -> str | None:
    return as_id(raw.get("id") or raw.get("executionId"))


def _sub_execution_ids(run: Json) -> list[str]:
    """Execute Sub-workflow, when it runs once for each item, notes them on the items."""
    links = [(holder.get("metadata") or {}).get("subExecution") for holder in (run, *items_of(run))]
    return list({str(link["executionId"]): None for link in links if link})


def source_of(run: Json) -> Json:
    """Where the run's input came from."""
    sources = run.get("source")
    return (sources[0] if sources else None) or {}


def outputs_of(run: Json, port: str = MAIN) -> list[list[Json] | None]:
    """The items on each output."""
    return (run.get("data") or {}).get(port) or []


def items_of(run: Json) -> list[Json]:
    return [item for output in outputs_of(run) for item in output or ()]


def item_index(item: Json) -> int:
    """The input item that an output item came from."""
    paired = item.get("pairedItem")
    return int(paired.get("item", 0)) if type(paired) is dict else 0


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


def is_flatted(value: Any) -> bool:
    """Whether it is the database's form of run data: entries that name each other by index."""
    if type(value) is str:
        return value.startswith("[{") and '"resultData"' in value[:500]
    first = value[0] if type(value) is list and value else None
    return type(first) is dict and type(at := first.get("resultData")) is str and at.isdecimal()


def _unflatted(stored: str | list[Any]) -> Json:
    """Raises `ValueError` if it is damaged. A reference that closes a cycle becomes None."""
    table = embedded(stored, list)
    read: dict[int, tuple[Any, int]] = {}

    def resolve(member: Any) -> tuple[Any, int]:
        """The value, and about how many characters it has when written out."""
        if type(member) is not str:
            return member, 1
        if (index := int(member)) not in read:
            read[index], entry = (None, 1), table[index]
            size = _size(entry)
            if type(entry) in (dict, list):
                entry = entry.copy()
                for key in entry if type(entry) is dict else range(len(entry)):
                    entry[key], below = resolve(entry[key])
                    size += below
            read[index] = entry, size
        return read[index]

    try:
        data, size = resolve("0")
    except RecursionError:
        raise ValueError(limits.too_deep("its stored run data")) from None
    except (IndexError, ValueError):
        raise ValueError("its stored run data is cut short or damaged") from None
    if size > max(_ALWAYS_READ, _MOST_GROWTH * sum(map(_size, table))):
        raise ValueError(
            f"its stored run data unfolds past the limit of {_MOST_GROWTH} times its size "
            "(fetch the execution from n8n's API instead)"
        )
    if size > limits.EXECUTION.bytes:
        raise ValueError(limits.EXECUTION.refusal("unfolded, its stored run data"))
    return embedded(data, dict)


def _size(entry: Any) -> int:
    if type(entry) is dict:
        return sum(map(len, entry)) + 1
    return len(entry) + 1 if type(entry) in (str, list) else 1
