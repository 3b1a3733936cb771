"""Sub-executions that are at hand, as opposed to those of a live n8n."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from hardwall.n8n.executions.execution import Execution


class StoredExecutions:
    """The `SubExecutions` among those at hand."""

    def __init__(self, executions: Iterable[Execution] = ()) -> None:
        self._held: dict[str, Execution] = {}
        self._children: dict[str | None, list[str]] = defaultdict(list)
        for execution in executions:
            if execution.id is not None:
                self._held[execution.id] = execution
                self._children[execution.parent_id].append(execution.id)

    def by_id(self, execution_id: str) -> Execution | None:
        return self._held.get(execution_id)

    def started_by(self, parent: Execution, workflow_id: str | None) -> Iterator[Execution]:
        for execution_id in self._children.get(parent.id or "", ()):
            if workflow_id in (None, (sub := self._held[execution_id]).workflow_id):
                yield sub
