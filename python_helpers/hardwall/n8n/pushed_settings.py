"""Tells the workflow settings that a push set from those that someone chose in n8n.

n8n merges the settings of an update into those that it holds, and a change to them makes no new
version. So a stamp records what the file set, and each setting is compared three ways.
"""

from urllib.parse import parse_qsl, urlencode

from hardwall.n8n import Json
from hardwall.n8n.stamp import digest, stamp_of

_TIMEOUT = "executionTimeout"
LABELS = {"errorWorkflow": "Error Workflow", "timezone": "Timezone", _TIMEOUT: "Timeout Workflow"}
_RESETS = {"errorWorkflow": "DEFAULT", "timezone": "DEFAULT", _TIMEOUT: -1}
"""The API has no value that takes any other setting away."""
_REMOVABLE = (
    *("errorWorkflow", "timezone", "saveManualExecutions", "saveExecutionProgress"),
    *("saveDataErrorExecution", "saveDataSuccessExecution"),
)
"""The editor can remove these. Where another is absent, n8n did not store it."""
_UNCOMPARED = ("executionOrder", "binaryMode", "credentialResolverId")
"""A conversion changes the first, and the API ignores the others."""


def record_of(workflow: Json) -> str:
    """For a stamp."""
    return urlencode(sorted(_digests(workflow).items()))


def changed_in_n8n(workflow: Json, stored: Json) -> list[str]:
    """The labels of the settings in which `workflow` would replace someone's choice."""
    wanted, held, stamp = _digests(workflow), _digests(stored), stamp_of(stored)
    # The stamps of 0.1.0 record no settings, but their fingerprint covers the time-out.
    pushed = {_TIMEOUT: held.get(_TIMEOUT), **_recorded(stored)} if stamp else wanted
    return [
        LABELS.get(key, key)
        for key, value in wanted.items()
        if held.get(key) not in (value, pushed.get(key)) and (key in held or key in _REMOVABLE)
    ]


def resetting_dropped(workflow: Json, stored: Json) -> Json:
    """A copy that also takes away what only the earlier push set, as far as the API can."""
    resets = {key: _RESETS[key] for key in _dropped(workflow, stored) if key in _RESETS}
    return workflow | {"settings": workflow["settings"] | resets}


def left_in_n8n(workflow: Json, stored: Json) -> list[str]:
    """The settings that only the earlier push set, and that the API cannot take away."""
    return [key for key in _dropped(workflow, stored) if key not in _RESETS]


def _dropped(workflow: Json, stored: Json) -> list[str]:
    wanted, held, pushed = _digests(workflow), _digests(stored), _recorded(stored)
    return [key for key, value in pushed.items() if key not in wanted and held.get(key) == value]


def _recorded(stored: Json) -> dict[str, str]:
    stamp = stamp_of(stored)
    return dict(parse_qsl(stamp.settings)) if stamp else {}


def _digests(workflow: Json) -> dict[str, str]:
    return {
        key: digest(value)
        for key, value in (workflow.get("settings") or {}).items()
        if key not in _UNCOMPARED and value not in (None, "", *_RESETS.values())
    }
