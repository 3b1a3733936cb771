"""What one run gave, and the assertions about it."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import requests

from hardwall import normalize
from hardwall.display import plain
from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution, outputs_of, source_of
from hardwall.n8n.executions.node_runs import unwrap
from hardwall.testing.errors import HarnessError
from hardwall.testing.scripts.model import Recording
from hardwall.testing.team.stubs import StubCall
from hardwall.trace import Trace
from hardwall.trace.reports.text import trace_text

_SHOWN_CHARACTERS = 2000
_SHOWN_LINES = 5


@dataclass(frozen=True, repr=False)
class Run:
    """One finished run. `str(run)` is its tree, which every failed assertion prints."""

    answer: Any
    trace: Trace
    model: Recording
    """The requests to the scripted model, and its answers."""
    response: requests.Response
    execution: Json
    stub_calls: Sequence[StubCall]
    stub_names: Collection[str]
    specialists: Collection[str]
    differences: Sequence[str] | None = None
    """After a replay, a sentence for each way in which the run did not fit the recording."""

    def __repr__(self) -> str:
        return f"<run: {self.trace.status}, {self.trace.model_calls} model calls>"

    def __str__(self) -> str:
        lines = [trace_text(self.trace), f"Answer: {shown(self.answer)}"]
        if self.error:
            lines.append(f"Error: {shown(self.error)}")
        return "\n".join(lines)

    @property
    def error(self) -> str | None:
        """Why the execution failed, if it did."""
        return Execution(self.execution).error.get("message")

    @property
    def status(self) -> str:
        """The execution's, such as `success`, `error` or `waiting`."""
        return self.trace.status

    @property
    def output(self) -> Any:
        """What the last node gave, whatever the caller got."""
        return final_output(self.execution)

    @property
    def findings(self) -> list[str]:
        """The rules of `hardwall trace` that have something to report, sorted."""
        return sorted({finding.rule for finding in self.trace.findings})

    def assert_succeeded(self) -> None:
        """The execution succeeded, and no agent or tool in it failed or was cut off."""
        __tracebackhide__ = True
        if self.status != "success":
            node = Execution(self.execution).last_node
            self._fail(f"The run ended as {self.status} at {node!r}: {shown(self.error)}")
        for step in reversed(self.trace.steps()):
            if step.state in ("failed", "cut-off") and step.kind != "model":
                self._fail(f"{step.name!r} ended as {step.state}: {shown(step.error)}")

    def assert_reached(self, *names: str) -> None:
        """Each of these agents, specialists or tools ran at least once."""
        __tracebackhide__ = True
        ran = {step.name for step in self.trace.steps() if step.state != "not-run"}
        if missed := [name for name in names if name not in ran]:
            self._fail(f"The run did not reach {missed}.")

    def assert_replayed(self) -> None:
        """The whole recording was played, to agents and nodes that it still fits."""
        __tracebackhide__ = True
        if self.differences is None:
            raise HarnessError("This run is no replay. Start one with hardwall_team.replay.")
        if self.differences:
            lines = [
                *self.differences[:_SHOWN_LINES],
                *(["..."] if self.differences[_SHOWN_LINES:] else []),
            ]
            self._fail("\n  ".join(["The run differs from the recorded one:", *lines]))

    def calls_to(self, stub: str) -> list[Json]:
        """The arguments of each call to a stub, in order."""
        if stub not in self.stub_names:
            raise HarnessError(f"{stub!r} is not among the stubs {sorted(self.stub_names)}.")
        return [call.arguments for call in self.stub_calls if call.name == stub]

    def input_of(self, step: str) -> Any:
        """What a step of the first workflow was given in its last run, unwrapped as `output` is."""
        return last_input(Execution(self.execution), step)

    def assert_delegated(self, specialist: str, *, times: int = 1) -> None:
        """The specialist, in upper or lower case, ran this often. A guard's refusal is no run."""
        __tracebackhide__ = True
        delegations = self.trace.delegations()
        known = sorted({*self.specialists, *(step.name for step in delegations)})
        if specialist.casefold() not in map(str.casefold, known):
            raise HarnessError(f"No specialist is named {specialist!r}. Choose from {known}.")
        # A stubbed specialist has no agent, so the trace may take it for a plain tool.
        stubbed = [call.name.rpartition("/")[2] for call in self.stub_calls]
        count = max(
            [name.casefold() for name in names].count(specialist.casefold())
            for names in (stubbed, [step.name for step in delegations])
        )
        if count != times:
            self._fail(f"Delegations to {specialist!r}: expected {times}, but there were {count}.")

    def assert_model_calls(self, *, at_most: int) -> None:
        """The whole run, with its sub-workflows, called a model no more often than this."""
        __tracebackhide__ = True
        # The scripted model also sees the requests that n8n repeats without logging them.
        count = max(self.trace.model_calls or 0, len(self.model.calls()))
        if count > at_most:
            self._fail(f"Model calls: expected at most {at_most}, but there were {count}.")
        if not self.trace.is_complete:
            self._fail(f"Model calls: there were {count} or more, and the rest cannot be counted.")

    def assert_no_findings(self, *, ignore: Collection[str] = ()) -> None:
        """`hardwall trace` has nothing to report, but for the rules in `ignore`."""
        __tracebackhide__ = True
        lines = [
            f"{finding.rule} ({finding.severity}): {shown(finding.message)}\n  Fix: {finding.fix}"
            for finding in self.trace.findings
            if finding.rule not in ignore
        ]
        if lines:
            self._fail("\n".join(lines))

    def assert_contract(
        self, status: str | None = None, *, data_schema: Any = None, repairs: bool = True
    ) -> Json:
        """The answer as a contract. See `hardwall.testing.assert_contract`."""
        __tracebackhide__ = True
        try:
            return assert_contract(self.answer, status, data_schema=data_schema, repairs=repairs)
        except AssertionError as error:
            self._fail(str(error))

    def _fail(self, message: str) -> NoReturn:
        __tracebackhide__ = True
        raise AssertionError(f"{message}\n\n{self}") from None


def final_output(execution: Json) -> Any:
    """The items of the node that ran last, unwrapped, if the run succeeded."""
    stored = Execution(execution)
    runs = stored.runs.get(stored.last_node or "") if stored.status == "success" else None
    outputs = ((runs[-1] or {}).get("data") or {}).get("main", []) if runs else []
    items = [item["json"] for output in outputs for item in output or ()]
    return unwrap(items) if items else None


def last_input(execution: Execution, step: str) -> Any:
    runs = execution.runs.get(step) or [None]
    items = [item["json"] for item in input_of(execution, runs[-1] or {})]
    return unwrap(items) if items else None


def input_of(execution: Execution, run: Json) -> list[Json]:
    """The items at the first input of a step's run."""
    source = source_of(run)
    before = execution.runs.get(source.get("previousNode", ""), ())
    earlier = before[source.get("previousNodeRun") or 0] if before else None
    outputs = outputs_of(earlier or {})[source.get("previousNodeOutput") or 0 :]
    return (outputs[0] if outputs else None) or []


def assert_contract(
    reply: Any, status: str | None = None, *, data_schema: Any = None, repairs: bool = True
) -> Json:
    """The contract in `reply`, read as `hardwall.normalize` reads it.

    A refusal fails, also one that a Hardwall node made earlier. Without `repairs`, so does a reply
    that had to be repaired.
    """
    __tracebackhide__ = True
    found = normalize(reply, data_schema)
    report = found["hardwall"]
    if not report["ok"]:
        faults = [f"The reply was refused ({report['reason']}): {found['summary']}"]
        faults += [f"  {v['path']}: {v['message']}" for v in report.get("violations", [])]
    elif status not in (None, found["status"]):
        faults = [f"status: expected {status!r}, but it is {found['status']!r}."]
    elif report["repairs"] and not repairs:
        faults = [f"The reply needed repairs: {', '.join(report['repairs'])}."]
    else:
        return found
    raise AssertionError("\n".join([*faults, f"Reply: {shown(reply)}"]))


def shown(value: Any, most: int = _SHOWN_CHARACTERS) -> str:
    """A value on one line of a failure message, with nothing that a terminal would act on."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=repr)
    head = plain(text[:most])
    return head if len(text) <= most else f"{head}... ({len(text)} characters)"
