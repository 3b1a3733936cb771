"""Joins an execution with its sub-executions."""

import marshal
import math
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple, Protocol

from hardwall.n8n.executions.execution import Execution, RunKey, span_of
from hardwall.n8n.workflows.graph import as_id

MAX_DEPTH = 50
# n8n stores a sub-execution's date a moment apart from the start of the call.
_SLACK_MS = 50
_MOST_IN_MEMORY = 200


class SubExecutions(Protocol):
    """Where sub-executions are found."""

    def by_id(self, execution_id: str) -> Execution | None: ...

    def started_by(self, parent: Execution, workflow_id: str | None) -> Iterable[Execution]:
        """Its sub-executions of that workflow. A call that fails does not note its own."""


class Family(NamedTuple):
    execution: Execution
    started: dict[RunKey, list[tuple[str | None, "Family | None"]]]
    """The id and family of what each call to a sub-workflow started, as far as they are known."""

    def members(self) -> Iterator["Family"]:
        yield self
        for subs in self.started.values():
            for _, sub in subs:
                yield from sub.members() if sub else ()


def family_of(root: Execution, others: SubExecutions) -> Family:
    seen = {root.id}

    def join(execution: Execution, depth: int) -> Family:
        found: dict[RunKey, list[tuple[str | None, Execution | None]]] = {}
        unlinked: dict[str | None, list[RunKey]] = defaultdict(list)
        for key, ids in execution.links.items():
            found[key] = [(each, others.by_id(each)) for each in ids if each not in seen]
            seen.update(ids)
            if not found[key] and (node := execution.graph.node(key[0])):
                target = as_id(node.choice("workflowId"))
                unlinked[None if not target or "{{" in target else target].append(key)
        for target, keys in unlinked.items():
            spare = [sub for sub in others.started_by(execution, target) if sub.id not in seen]
            for key, sub in _paired_by_time(execution, keys, spare):
                found[key] = [(sub.id if sub else None, sub)]
                seen.update([sub.id] if sub else ())
        family = Family(execution, defaultdict(list))
        for key, subs in found.items():
            for sub_id, sub in subs:
                below = join(sub, depth + 1) if sub and sub.runs and depth < MAX_DEPTH else None
                family.started[key].append((sub_id, below))
        return family

    return join(root, 0)


def _paired_by_time(
    execution: Execution, keys: list[RunKey], subs: list[Execution]
) -> Iterator[tuple[RunKey, Execution | None]]:
    runs = {key: execution.runs[key[0]][key[1]] or {} for key in keys}
    subs.sort(key=lambda sub: sub.start or 0, reverse=True)
    is_one_each = len(subs) == len(keys)
    for key in sorted(keys, key=lambda key: runs[key].get("startTime") or math.inf):
        has_ended = runs[key].get("executionStatus", "success") in ("success", "error")
        end = span_of(runs[key])[1] if has_ended and runs[key].get("startTime") else math.inf
        fits = subs and (is_one_each or (subs[-1].start or 0) <= end + _SLACK_MS)
        yield key, subs.pop() if fits else None


class StoredExecutions:
    """The `SubExecutions` among those at hand, which may arrive in any order."""

    def __init__(self, executions: Iterable[Execution] = ()) -> None:
        self._held: dict[str, Execution | range] = {}
        """Each execution, or the bytes that it takes in `_shelf`."""
        self._in_memory: dict[str, Execution] = {}
        """Those that `add` may yet move to the shelf, oldest first."""
        self._shelf: IO[bytes] | None = None
        self._parents: dict[str, str] = {}
        self._children: dict[str, list[str]] = defaultdict(list)
        self._whole: set[str] = set()
        self._lacking: dict[str, int] = {}
        """For each that is held, how many of its sub-executions are absent or not yet whole."""
        for execution in executions:
            self._hold(execution.id or "", execution)

    def by_id(self, execution_id: str) -> Execution | None:
        held = self._held.get(execution_id)
        if self._shelf and type(held) is range:
            self._shelf.seek(held.start)
            held = Execution(marshal.loads(self._shelf.read(len(held))))
            self._held[execution_id] = self._in_memory[execution_id] = held
        return held if isinstance(held, Execution) else None

    def started_by(self, parent: Execution, workflow_id: str | None) -> Iterator[Execution]:
        subs = filter(None, map(self.by_id, self._children.get(parent.id or "", ())))
        return (sub for sub in subs if workflow_id in (None, sub.workflow_id))

    def holds(self, execution: Execution) -> bool:
        return self._held.get(execution.id or "") is execution

    def add(self, execution: Execution) -> Execution | None:
        """The run that this execution makes whole, if there is one. `release` it after use."""
        own = execution.id
        # An execution whose id is already held comes from another n8n, so it stands alone.
        if not own or own in self._held or not (execution.is_sub_execution or execution.links):
            return execution
        self._shelve_oldest()
        self._hold(own, execution)
        self._in_memory[own] = execution
        while own in self._held and own not in self._whole and self._lacking[own] <= 0:
            if (whole := self.by_id(own)) and not whole.is_sub_execution:
                return whole
            self._whole.add(own)
            if (own := self._parents.get(own, "")) in self._held:
                self._lacking[own] -= 1
        return None

    def rest(self) -> Iterator[Execution]:
        """The runs that lack a part. A sub-execution whose caller is absent stands alone."""
        tops = [own for own in self._held if self._parents.get(own) not in self._held]
        return filter(None, map(self.by_id, (*tops, *self._held)))

    def release(self, run: Execution) -> None:
        family = [run.id or ""] if self.holds(run) else []
        for own in family:
            family += self._children.pop(own, ())
            self._whole.discard(own)
            for index in (self._held, self._in_memory, self._parents, self._lacking):
                index.pop(own, None)

    def close(self) -> None:
        if self._shelf:
            self._shelf.close()

    def _shelve_oldest(self) -> None:
        """Executions that wait long go to a nameless file, so that memory stays flat."""
        while len(self._in_memory) >= _MOST_IN_MEMORY:
            self._shelf = self._shelf or tempfile.TemporaryFile()  # noqa: SIM115
            oldest = next(iter(self._in_memory))
            start = self._shelf.seek(0, os.SEEK_END)
            marshal.dump(self._in_memory.pop(oldest).raw, self._shelf)
            self._held[oldest] = range(start, self._shelf.tell())

    def _hold(self, own: str, execution: Execution) -> None:
        self._held[own] = execution
        pairs = [(own, sub) for ids in execution.links.values() for sub in ids]
        for parent, sub in [(execution.parent_id, own), *pairs]:
            if parent and sub not in self._parents:
                self._parents[sub] = parent
                self._children[parent].append(sub)
        expected = sum(len(ids) or 1 for ids in execution.links.values())
        self._lacking[own] = expected - len(self._whole.intersection(self._children.get(own, ())))
