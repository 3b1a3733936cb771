"""Takes credentials out of a trace, or all that anyone wrote."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from hardwall.n8n.executions.results import TOO_DEEP, compact, shallow
from hardwall.n8n.executions.secrets import SECRET_NAME
from hardwall.n8n.executions.steps import Step, walk
from hardwall.trace.masking import HIDDEN, Mask

_SECRET_KEY = re.compile(rf"(?:{SECRET_NAME}|headers?)$", re.IGNORECASE)


def hide_secrets(tree: Sequence[Step], secrets: Iterable[str]) -> None:
    """Hide the known `secrets`, and whatever is written as a credential, header or stack."""
    steps = list(walk(tree))
    everything = compact(
        [
            (s.task, s.arguments, s.reply, s.error, s.summary, s.guard and s.guard.told)
            for s in steps
        ]
    )
    if TOO_DEEP in everything:
        # What could not be searched must not be shown.
        _rewrite(steps, lambda value: shallow(value, 50))
    if mask := Mask(everything, secrets):
        once_each = cache(mask)
        _rewrite(steps, lambda value: _masked(value, once_each))


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list):
        return [_masked(member, mask) for member in value]
    if not isinstance(value, dict):
        return value
    named = "value" if "value" in value and _names_a_secret(str(value.get("name"))) else None
    return {
        mask(key): HIDDEN if key == named or _names_a_secret(key) else _masked(member, mask)
        for key, member in value.items()
    }


@lru_cache(maxsize=1024)
def _names_a_secret(key: str) -> bool:
    """Cached, since records repeat their keys."""
    return _SECRET_KEY.search(key) is not None


def remove_content(tree: Sequence[Step]) -> None:
    """Leave only names, states, statuses, counts and times."""
    steps = list(walk(tree))
    statuses = [(s.guard, s.guard.told.get("status")) for s in steps if s.guard and s.guard.told]
    _rewrite(steps, lambda _: None)
    for guard, status in statuses:
        guard.told = {"status": status}


def _rewrite(steps: list[Step], change: Callable[[Any], Any]) -> None:
    for step in steps:
        step.task, step.arguments = change(step.task), change(step.arguments)
        step.reply, step.error = change(step.reply), change(step.error)
        step.summary, step.missing = change(step.summary), change(list(step.missing)) or ()
        if step.guard:
            step.guard.topic, step.guard.told = change(step.guard.topic), change(step.guard.told)
