"""Matches executions with their sub-executions as they are read, in any order."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

from hardwall.n8n.executions import Execution
from hardwall.n8n.results import compact

_KEPT_IN_MEMORY = 200


class StoredExecutions:
    """The `SubExecutions` among those at hand."""

    def __init__(self, executions: Iterable[Execution] = ()) -> None:
        self._held: dict[str, Execution] = {}
        self._children: dict[str | None, list[str]] = defaultdict(list)
        for execution in executions:
            self.add(execution)

    def add(self, execution: Execution) -> None:
        if execution.id is not None:
            self._held[execution.id] = execution
            self._children[execution.parent_id].append(execution.id)

    def by_id(self, execution_id: str) -> Execution | None:
        return self._held.get(execution_id)

    def started_by(self, parent: Execution, workflow_id: str | None) -> Iterator[Execution]:
        for execution_id in self._children.get(parent.id or "", ()):
            if workflow_id in (None, (sub := self._held[execution_id]).workflow_id):
                yield sub


class _Shelf:
    """Executions by id. Those that wait long go to a nameless file, so that memory stays flat."""

    def __init__(self, files: ExitStack) -> None:
        self._files = files
        self._file: IO[bytes] | None = None
        self._recent: dict[str, Execution] = {}
        self._offsets: dict[str, int] = {}

    def put(self, execution_id: str, execution: Execution) -> None:
        self._recent[execution_id] = execution
        if len(self._recent) > _KEPT_IN_MEMORY:
            self._file = self._file or self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            oldest = next(iter(self._recent))
            self._offsets[oldest] = self._file.seek(0, 2)
            self._file.write(compact(self._recent.pop(oldest).raw).encode() + b"\n")

    def take(self, execution_id: str) -> Execution:
        if self._file is None or execution_id in self._recent:
            return self._recent.pop(execution_id)
        self._file.seek(self._offsets.pop(execution_id))
        return Execution(json.loads(self._file.readline()))


class _Waiting:
    """Executions whose relatives have not all been read."""

    def __init__(self, shelf: _Shelf) -> None:
        self._shelf = shelf
        self.expected: dict[str, int] = {}
        self.parents: dict[str, str] = {}
        self._roots: set[str] = set()
        self._children: dict[str, set[str]] = defaultdict(set)

    def add(self, own: str, execution: Execution) -> str | None:
        """The id of the run that is now whole, if one is."""
        self._shelf.put(own, execution)
        self.expected[own] = len(execution.links)
        if not execution.is_sub_execution:
            self._roots.add(own)
        elif execution.parent_id:
            self._link(execution.parent_id, own)
        for sub in filter(None, execution.links):
            self._link(own, sub)
        seen = set()
        while own not in self._roots and own in self.parents and own not in seen:
            seen.add(own)
            own = self.parents[own]
        return own if own in self._roots and self._is_whole(own) else None

    def _link(self, parent: str, child: str) -> None:
        if child not in self._roots and self.parents.setdefault(child, parent) == parent:
            self._children[parent].add(child)

    def _is_whole(self, root: str) -> bool:
        pending = [root]
        for own in pending:
            children = self._children.get(own, ())
            if own not in self.expected or len(children) < self.expected[own]:
                return False
            pending += children
        return True

    def take(self, root: str) -> tuple[Execution, StoredExecutions]:
        self._roots.discard(root)
        family, pending = [], [root]
        for own in pending:
            self.parents.pop(own, None)
            pending += self._children.pop(own, ())
            if self.expected.pop(own, None) is not None:
                family.append(self._shelf.take(own))
        return family[0], StoredExecutions(family[1:])


def families(executions: Iterable[Execution]) -> Iterator[tuple[Execution, StoredExecutions]]:
    """Each run once, with its sub-executions. One whose caller is absent stands alone."""
    with ExitStack() as files:
        waiting, alone = _Waiting(_Shelf(files)), StoredExecutions()
        seen = set()
        for execution in executions:
            own = execution.id
            if own and execution.runs:
                if (identity := hash((own, execution.workflow_id, execution.start))) in seen:
                    continue
                seen.add(identity)
            # Exports of two instances can share an id.
            is_free = own is not None and own not in waiting.expected
            if own and is_free and (execution.is_sub_execution or execution.links):
                if root := waiting.add(own, execution):
                    yield waiting.take(root)
            else:
                yield execution, alone
        tops = [own for own in waiting.expected if waiting.parents.get(own) not in waiting.expected]
        for own in (*tops, *waiting.expected):
            if own in waiting.expected:
                yield waiting.take(own)
