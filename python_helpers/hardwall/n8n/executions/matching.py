"""Matches executions with their sub-executions as they are read, in any order."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.family import MAX_DEPTH
from hardwall.n8n.executions.results import compact
from hardwall.n8n.executions.stored_executions import StoredExecutions

_KEPT_IN_MEMORY = 200
Run = tuple[Execution, StoredExecutions]
"""An execution, with its sub-executions."""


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
        self._unchecked: dict[str, list[str]] = defaultdict(list)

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
        root = own
        # One that lies deeper is not traced, and its run waits for the end of the input.
        for _ in range(MAX_DEPTH):
            if root in self._roots or root not in self.parents:
                break
            root = self.parents[root]
        if root not in self._roots:
            return None
        self._unchecked[root].append(own)
        return root if self._is_whole(root) else None

    def _link(self, parent: str, child: str) -> None:
        if child not in self._roots and self.parents.setdefault(child, parent) == parent:
            self._children[parent].add(child)

    def _is_whole(self, root: str) -> bool:
        """Goes on where it last stopped, since a run can have thousands of sub-executions."""
        pending = self._unchecked[root]
        while pending:
            children = self._children.get(own := pending[-1], ())
            if own not in self.expected or len(children) < self.expected[own]:
                return False
            pending[-1:] = children
        return True

    def take(self, root: str) -> Run:
        self._roots.discard(root)
        self._unchecked.pop(root, None)
        family, pending = [], [root]
        for own in pending:
            self.parents.pop(own, None)
            pending += self._children.pop(own, ())
            if self.expected.pop(own, None) is not None:
                family.append(self._shelf.take(own))
        return family[0], StoredExecutions(family[1:])


class Matcher:
    """Gives each run once. Its temporary file is closed with `files`."""

    def __init__(self, files: ExitStack) -> None:
        self._waiting = _Waiting(_Shelf(files))
        self._seen: set[int] = set()

    def add(self, execution: Execution) -> Run | None:
        """The run that `execution` completes, if any."""
        own, waiting = execution.id, self._waiting
        if own and execution.runs:
            if (identity := hash((own, execution.workflow_id, execution.start))) in self._seen:
                return None
            self._seen.add(identity)
        # Exports of two instances can share an id.
        if own and own not in waiting.expected and (execution.is_sub_execution or execution.links):
            root = waiting.add(own, execution)
            return waiting.take(root) if root else None
        return execution, StoredExecutions()

    def rest(self) -> Iterator[Run]:
        """The runs that lack a part. A sub-execution whose caller is absent stands alone."""
        waiting = self._waiting
        tops = [own for own in waiting.expected if waiting.parents.get(own) not in waiting.expected]
        for own in (*tops, *waiting.expected):
            if own in waiting.expected:
                yield waiting.take(own)
