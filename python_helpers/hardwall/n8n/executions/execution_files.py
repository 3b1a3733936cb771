"""Finds executions and copied outputs in a file, however n8n or its API wrapped them."""

from collections.abc import Iterator
from typing import Any

from hardwall.files import limits
from hardwall.n8n import Json
from hardwall.n8n.executions.copied_output import is_copied_output
from hardwall.n8n.executions.execution import is_execution, is_flatted
from hardwall.n8n.search import ExportFormat
from hardwall.n8n.workflows.exports import is_workflow

_WRAPPER_KEYS = ("data", "json", "executions", "results", "body")
_TELLING_KEYS = (b'"startedAt"', b'"resultData"', b'"intermediateSteps"', b'"executionId"')


def _objects_in(value: Any) -> Iterator[tuple[Json, bool]]:
    """Each object down to the runs, and whether it is one."""
    pending = [value]
    while pending:
        if is_flatted(value := pending.pop()):
            value = {"data": value}
        if isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict):
            yield value, (is_run := is_execution(value) or is_copied_output(value))
            if not is_run:
                pending += [value[key] for key in _WRAPPER_KEYS if key in value]


def _what_else(value: Any) -> str | None:
    for each, _ in _objects_in(value):
        if is_workflow(each):
            return "it is a workflow, not an execution of one (`hardwall lint` reads workflows)"
        if "output" in each:
            return "it is an agent's output without intermediateSteps (trace the execution instead)"
    return None


EXECUTIONS = ExportFormat(
    limits.EXECUTION,
    lambda entry: (each for each, is_run in _objects_in(entry.value) if is_run),
    lambda data: any(key in data for key in _TELLING_KEYS),
    _what_else,
    "it is JSON, but holds no n8n execution",
)
