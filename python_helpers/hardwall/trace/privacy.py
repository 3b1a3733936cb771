"""Takes credentials out of a trace, or all that anyone wrote."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

from hardwall.n8n.executions.execution import Execution, items_of
from hardwall.n8n.executions.guard_workflow import is_guard
from hardwall.n8n.executions.node_runs import TOO_DEEP, compact, shallow
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import MAIN, embedded, texts_in
from hardwall.secrets import (
    HIDDEN,
    SHORTEST_SECRET,
    Mask,
    assigned_secrets,
    is_secret_header,
    is_secret_name,
)

_SEPARATORS = re.compile(r"[\s;,]+")
_QUOTED_VALUE = re.compile(r""":\s*["']([^"'\n]+)""")
_WITHOUT_SECRETS = kinds.AGENTS | {
    kinds.GUARD,
    kinds.MODEL_GUARD,
    kinds.SUB_WORKFLOW_TRIGGER,
    kinds.SPLIT_OUT,
}

Copies = dict[Step, Step]
"""For each step, the one to show in its place."""


def without_secrets(steps: Sequence[Step], executions: Iterable[Execution]) -> Copies:
    """Hides what the executions hold in clear, and all that is written as a credential or stack.

    It makes no copy where there is nothing to hide.
    """
    everything = compact(_written_in(steps))
    mask = Mask(everything, {secret for each in executions for secret in secrets_in(each)})
    if not (mask or TOO_DEEP in everything):
        return {}
    once_each = cache(mask)
    if TOO_DEEP in everything:
        # What is nested too deeply to be searched must not be shown.
        return _copies(steps, lambda value: masked(shallow(value, 50), once_each))
    return _copies(steps, lambda value: masked(value, once_each))


def _written_in(steps: Sequence[Step]) -> list[Any]:
    """Each text only once, since a task or a reply is passed on from step to step."""
    values: list[Any] = []
    for step in steps:
        if step.usage:
            values += [step.error] if step.error else ()
            continue
        values += step.task, step.error, step.reply
        if step.arguments:
            values += step.arguments
            values += step.arguments.values()
        if step.contract.status:
            values += step.contract.summary, *step.contract.missing
        if step.guard:
            values.append(step.guard.topic)
    texts = {value for value in values if type(value) is str}
    return [*texts, *[value for value in values if value and type(value) is not str]]


def without_content(steps: Sequence[Step]) -> Copies:
    """Leaves only names, states, statuses, counts and times."""
    return _copies(steps, lambda _: None)


def _copies(steps: Sequence[Step], change: Callable[[Any], Any]) -> Copies:
    """`steps` has each step before those under it."""
    copies: Copies = {}
    for step in reversed(steps):
        guard, contract = step.guard, step.contract
        missing = change(list(contract.missing)) or ()
        copies[step] = step.but(
            task=change(step.task),
            arguments=change(step.arguments),
            reply=change(step.reply),
            error=change(step.error),
            prompt="",
            children=[copies[child] for child in step.children],
            guard=guard and guard._replace(topic=change(guard.topic)),
            contract=contract._replace(
                summary=change(contract.summary), missing=missing, data=change(contract.data)
            ),
        )
    return copies


def masked(
    value: Any, mask: Callable[[str], str], hide: Callable[[Any], Any] = lambda _: HIDDEN
) -> Any:
    """`hide` gives what stands in place of a value whose name says that it is a secret."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list):
        return [masked(member, mask, hide) for member in value]
    if not isinstance(value, dict):
        return value
    named = (
        "value"
        if "value" in value and _holds_secrets(str(value.get("name")), value["value"])
        else None
    )
    return {
        mask(key): hide(member)
        if key == named or _holds_secrets(key, member)
        else masked(member, mask, hide)
        for key, member in value.items()
    }


def _holds_secrets(key: str, value: Any) -> bool:
    if key.lower().endswith(("pwd", "_pass")):
        return isinstance(value, str) and not value.startswith(("/", "~"))
    return is_secret_name(key) or key.lower().endswith(("header", "headers"))


def secrets_in(execution: Execution) -> set[str]:
    """The request's headers, and the credentials in the nodes that ran and in their items."""
    if is_guard(execution):
        return set()  # Its code has words such as `token =`, and no credential.
    found: list[str] = []
    for node in execution.graph.nodes:
        runs = execution.stored_runs.get(node.name)
        if not runs or node.kind in _WITHOUT_SECRETS:
            continue
        found += _typed_in_cached(compact(node.raw.get("parameters")))
        for run in runs:
            if run and MAIN in (run.get("data") or ()):
                for item in items_of(run):
                    found += _carried_by(item["json"])
    return _with_parts(found) if found else set()


def secrets_typed_in(parameters: Any) -> set[str]:
    """The credentials in the parameters of one node."""
    return _with_parts(_typed_in_cached(compact(parameters)))


def _with_parts(found: Sequence[str]) -> set[str]:
    # "Bearer abc" and "a=1; b=2" may be quoted in part.
    parts = (part for value in found for part in _SEPARATORS.split(value))
    tails = (part.partition("=")[2].strip("=") or part for part in parts)
    whole = {value for value in found if len(value) >= SHORTEST_SECRET}
    return whole | {tail for tail in tails if len(tail) >= 2 * SHORTEST_SECRET}


def _carried_by(item: Any) -> list[str]:
    found = [*map(item.get, filter(is_secret_name, item))]
    for key, is_secret in ("headers", is_secret_header), ("query", is_secret_name):
        if type(request := item.get(key)) is dict:
            found += map(request.get, filter(is_secret, request))
    return [value for value in found if type(value) is str] if found else found


@lru_cache(maxsize=2048)
def _typed_in_cached(parameters: str) -> tuple[str, ...]:
    """Every run of a node repeats its parameters."""
    return tuple(_typed_in(embedded(parameters, dict)))


def _typed_in(parameters: Any) -> Iterator[str]:
    for key, value in parameters.items():
        if "eader" in key:
            for holder, name, text in texts_in([value]):
                if name == "value" and is_secret_header(str(holder.get("name"))):
                    yield text.removeprefix("=")
                elif name == 0:
                    yield from _QUOTED_VALUE.findall(text)
    for holder, key, text in texts_in(parameters):
        if is_secret_name(str(holder.get("name") if key == "value" else key)):
            yield text.removeprefix("=")
        elif len(text) > 2 * SHORTEST_SECRET:
            yield from assigned_secrets(text)
