"""Joins an execution and its sub-executions into one tree."""

import math
from collections import defaultdict

from hardwall.n8n.executions.execution import Execution, SubExecutions
from hardwall.n8n.executions.run_tree import RunTree
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows.graph import as_id

MAX_DEPTH = 50
# The two clocks are one, but a sub-execution's date is stored a moment apart from its start.
_SLACK_MS = 50


class Family:
    """`executions` are all that the tree was read from. `absent` are the calls left unfilled."""

    def __init__(self, root: Execution, others: SubExecutions) -> None:
        self.executions = [root]
        self.absent: list[Step] = []
        self.unlogged: list[Step] = []
        """Nodes that call a model and log no call."""
        self._others, self._seen = others, {root.id}
        self.steps = self._read(root, 0)

    def _read(self, execution: Execution, depth: int) -> list[Step]:
        tree = RunTree(execution)
        self.unlogged += tree.unlogged
        unlinked: dict[str | None, list[Step]] = defaultdict(list)
        for step, ids in tree.links:
            if not (ids := [each for each in ids if each not in self._seen]):
                node = execution.graph.node(step.name)
                target = as_id(node.choice("workflowId")) if node else None
                unlinked[None if not target or "{{" in target else target].append(step)
            for each in ids:
                self._seen.add(each)
                step.execution_id = step.execution_id or each
                self._fill(step, self._others.by_id(each), depth)
        for target, steps in unlinked.items():
            found = self._others.started_by(execution, target)
            spare = [sub for sub in found if sub.id not in self._seen]
            spare.sort(key=lambda sub: sub.start or 0, reverse=True)
            is_one_each = len(spare) == len(steps)
            for step in sorted(steps, key=lambda step: step.start or math.inf):
                sub = spare.pop() if spare and (is_one_each or _fits(spare[-1], step)) else None
                if sub is not None:
                    self._seen.add(sub.id)
                    step.execution_id = sub.id
                self._fill(step, sub, depth)
        return tree.steps

    def _fill(self, call: Step, sub: Execution | None, depth: int) -> None:
        if sub is None or not sub.runs or depth == MAX_DEPTH:
            call.has_gap = True
            self.absent.append(call)
            return
        self.executions.append(sub)
        call.children = [*call.children, *self._read(sub, depth + 1)]
        if call.state == "not-run":
            call.state, call.start = "cancelled", sub.start
        if sub.status == "waiting":
            call.state, call.reply = "waiting", None


def _fits(sub: Execution, call: Step) -> bool:
    return not (sub.start and call.end) or sub.start <= call.end + _SLACK_MS
