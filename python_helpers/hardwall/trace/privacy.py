"""Takes credentials out of a trace, or all that anyone wrote."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any
from urllib.parse import quote

from hardwall.n8n.results import TOO_DEEP, compact, shallow
from hardwall.n8n.secrets import SECRET_NAME
from hardwall.n8n.steps import Step, walk

HIDDEN = "[hidden]"
_Q = r"""(?:\\{0,15}["'])"""  # JSON inside JSON escapes its quotes.
_NAME = rf"(?:{SECRET_NAME})"
_FORMS = re.compile(
    "|".join(
        (
            rf"(?P<a>headers{_Q}?\s{{0,9}}[:=]\s{{0,9}})\{{[^{{}}]*\}}?",
            rf"""(?P<b>{_NAME}{_Q}\s{{0,9}}:\s{{0,9}}{_Q})[^"\\]+""",
            r"""(?P<c>(?:authorization|cookie)\s{0,9}:\s{0,9})[^"\\\n]+""",
            rf"""(?P<d>(?:{_NAME}\s{{0,9}}[:=]\s{{0,9}}{_Q}?|[?&](?:key|sig)=))[^\s"'\\&]+""",
            r"(?P<e>bearer\s{1,9})[\w.~+/=-]{8,}",
            r"""(?P<f>://)[^\s/:@"]{0,200}:[^\s/@"]{1,200}(?=@)""",
            r"(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|xox[a-z]-|gh[pousr]_|AIza|AKIA|eyJ)[\w.-]{16,}",
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*",
        )
    ),
    re.IGNORECASE,
)
# Each of the forms holds one of these, and plain searches are many times quicker than the pattern.
_CLUES = (
    *("header", "authorization", "cookie", "pass", "contrase", "secret", "token", "sig"),
    *("credential", "key", "jwt", "bearer", "://", "sk-", "k_", "xox", "aiza", "akia", "eyj"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "  at "),
)
_IS_SECRET_KEY = re.compile(rf"(?:{SECRET_NAME}|headers?)$", re.IGNORECASE).search
_STACK = re.compile(r"(?:(?:\n|\\n) {2,9}at [^\n\\]*)+")


def hide_secrets(tree: Sequence[Step], secrets: Iterable[str]) -> None:
    """Hide the known `secrets`, and whatever is written as a credential, header or stack."""
    steps = list(walk(tree))
    everything = compact(
        [
            (s.task, s.arguments, s.reply, s.error, s.summary, s.guard and s.guard.told)
            for s in steps
        ]
    )
    spellings = {
        form
        for secret in secrets
        for form in (secret, json.dumps(secret)[1:-1], quote(secret, errors="replace"))
    }
    if TOO_DEEP in everything:
        # What could not be searched must not be shown.
        _rewrite(steps, lambda value: shallow(value, 50))
    present = sorted((form for form in spellings if form in everything), key=len, reverse=True)
    clues = _clues_in(everything, _CLUES)
    if not (present or clues):
        return

    @cache
    def mask(text: str) -> str:
        for secret in present:
            text = text.replace(secret, HIDDEN)
        return _FORMS.sub(_hidden, _STACK.sub("", text)) if _clues_in(text, clues) else text

    _rewrite(steps, lambda value: _masked(value, mask))


def _clues_in(text: str, clues: Sequence[str]) -> list[str]:
    # Every task that passes the guard speaks of the contract's keys.
    lowered = text.lower().replace(" keys", " s")
    return [clue for clue in clues if clue in lowered]


def _hidden(match: re.Match[str]) -> str:
    return (match[match.lastgroup] if match.lastgroup else "") + HIDDEN


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list):
        return [_masked(member, mask) for member in value]
    if not isinstance(value, dict):
        return value
    named = "value" if _IS_SECRET_KEY(str(value.get("name"))) else None
    return {
        mask(key): HIDDEN if key == named or _IS_SECRET_KEY(key) else _masked(member, mask)
        for key, member in value.items()
    }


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
