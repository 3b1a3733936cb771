"""Asserts that a reply is a contract."""

import json
from typing import Any

from hardwall import normalize
from hardwall.display import plain
from hardwall.n8n import Json

_SHOWN_CHARACTERS = 2000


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


def shown(value: Any) -> str:
    """A value on one line of a failure message, with nothing that a terminal would act on."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=repr)
    head = plain(text[:_SHOWN_CHARACTERS])
    return head if len(text) <= _SHOWN_CHARACTERS else f"{head}... ({len(text)} characters)"
