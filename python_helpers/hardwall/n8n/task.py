"""Decides which argument of a call carries the task, as the Delegation Guard does."""

import re
from functools import lru_cache
from typing import NamedTuple

from hardwall.core.ledger.proof import words_of_name
from hardwall.core.tables import SYSTEM_WORDS, TASK_NAMES, TASK_WORDS, VALUE_WORDS
from hardwall.n8n import Json

_JSON_OPENING = re.compile(r'\{\s*["}]|\[\s*["{\[\]0-9]')
_ONE_TOKEN = re.compile(r"(?=.*[0-9@/_])[!-~]+")
# Every call of a tool repeats the names of its arguments.
_words_of = lru_cache(maxsize=256)(words_of_name)


class TaskArgument(NamedTuple):
    name: str
    is_named: bool
    """Whether its name says that it is the task. If not, its text does."""


def find_task(kind: str, arguments: Json) -> TaskArgument | None:
    """`kind` is that of the tool: `agent`, `workflow` or any other. In doubt there is no task."""
    texts = {name: value for name, value in arguments.items() if isinstance(value, str)}
    for name in texts:
        if name.lower() in TASK_NAMES:
            return TaskArgument(name, is_named=True)
    if kind not in ("agent", "workflow"):
        return None
    free = {name: text.strip() for name, text in texts.items() if _may_be_the_task(name)}
    for word in TASK_WORDS:
        for name, text in free.items():
            if word in _words_of(name):
                # An agent's arguments reach only its prompt. A workflow may hand them to code.
                is_task = kind == "agent" or not _is_for_code(text)
                return TaskArgument(name, is_named=True) if is_task else None
    prose = {name: text for name, text in free.items() if not _is_for_code(text)}
    if not prose:
        return None
    longest = max(prose, key=lambda name: len(prose[name]))
    is_sentence = len(prose) == 1 and len(prose[longest].split(maxsplit=3)) > 3
    return TaskArgument(longest, is_named=False) if kind == "agent" or is_sentence else None


def _may_be_the_task(name: str) -> bool:
    words = _words_of(name)
    holds_a_value = bool(words) and words[-1] in VALUE_WORDS
    return not holds_a_value and not any(word in SYSTEM_WORDS for word in words)


def _is_for_code(text: str) -> bool:
    """JSON, or one token such as an order number, an address or a URL."""
    is_json = _JSON_OPENING.match(text) and text.endswith(("}", "]"))
    return bool(is_json or _ONE_TOKEN.fullmatch(text))
