"""Creates and updates a team's workflows in an n8n."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.builders.providers import credentials_unknown_to_n8n
from hardwall.n8n.client import ApiError, Client
from hardwall.n8n.workflows.editing import linked
from hardwall.team.releases import USE_AGENT_2
from hardwall.team.stamp import Stamp, fingerprint, keeping_choices, stamp_of, stamped

_NEW = "new"
"""In a stamp, until n8n has given the workflow an id."""

Action = Literal["created", "updated", "unchanged"]


class ConflictError(Exception):
    """The push would overwrite someone's work, so it changed nothing."""

    def __init__(self, reasons: list[str]) -> None:
        super().__init__("\n".join(reasons))
        self.reasons = reasons


class Pushed(NamedTuple):
    name: str
    id: str
    action: Action
    fault: str | None
    """What keeps the workflow from running."""


def push(client: Client, workflows: Sequence[Json], *, force: bool = False) -> Iterator[Pushed]:
    """Push `workflows` and publish all but the last, which is the orchestrator.

    `force` overwrites edits to a workflow that a push created, and never any other workflow.
    """
    targets = _targets(workflows, client.workflows(), force=force)
    ids: dict[str, str] = {}
    for workflow, target in zip(workflows, targets, strict=True):
        stored, action = _store(client, linked(workflow, ids), target)
        ids[workflow["id"]] = stored["id"]
        fault = None
        if unknown := credentials_unknown_to_n8n(stored):
            names = ", ".join(f'"{name}"' for name in unknown)
            fault = f"n8n has no single credential of the right type named {names}."
        elif workflow is not workflows[-1] and stored.get("activeVersionId") != stored["versionId"]:
            fault = _publish(client, stored["id"])
        yield Pushed(workflow["name"], stored["id"], action, fault)


def _targets(
    workflows: Sequence[Json], present: Iterable[Json], *, force: bool
) -> list[Json | None]:
    """The workflow in n8n that each of `workflows` replaces. Raises `ConflictError`."""
    keys = {workflow["id"] for workflow in workflows}
    names = {workflow["name"] for workflow in workflows}
    own: dict[str, Json] = {}
    foreign: dict[str, str] = {}
    for other in present:
        stamp = stamp_of(other)
        if other.get("isArchived"):
            continue
        if stamp and stamp.key in keys and stamp.id in (other["id"], _NEW):
            own[stamp.key] = other
        elif other["name"] in names:
            foreign[other["name"]] = other["id"]
    reasons = []
    for workflow in workflows:
        name, target = workflow["name"], own.get(workflow["id"])
        if target is None and name in foreign:
            reasons.append(
                f'"{name}" ({foreign[name]}) was not created by a push. '
                "Rename or archive it in n8n, or give the team another name."
            )
        elif target and _is_edited(target) and not force:
            reasons.append(
                f'"{name}" ({target["id"]}) was edited in n8n since the last push. '
                "Carry the edit over to the team file, then overwrite it with --force."
            )
    if reasons:
        raise ConflictError(reasons)
    return [own.get(workflow["id"]) for workflow in workflows]


def _is_edited(stored: Json) -> bool:
    stamp = stamp_of(stored)
    return stamp is None or (stamp.id != _NEW and stamp.stored != fingerprint(stored))


def _store(client: Client, workflow: Json, target: Json | None) -> tuple[Json, Action]:
    stamp = Stamp(workflow["id"], _NEW, fingerprint(workflow), _NEW)
    action: Action = "updated" if target else "created"
    if target is None:
        stored = client.workflow(client.create_workflow(stamped(workflow, stamp)))
    else:
        stamp = stamp._replace(id=target["id"], stored=fingerprint(target))
        if stamp_of(target) == stamp and not credentials_unknown_to_n8n(target):
            return target, "unchanged"
        workflow = keeping_choices(workflow, target)
        stamp = stamp._replace(stored=fingerprint(workflow))
        stored = client.update_workflow(target["id"], stamped(workflow, stamp))
    # n8n fills in ids as it stores a workflow, so only its answer shows what counts as unedited.
    final = stamp._replace(id=stored["id"], stored=fingerprint(stored))
    if final != stamp:
        content = {**stored, "settings": workflow["settings"]}
        stored = client.update_workflow(stored["id"], stamped(content, final))
    return stored, action


def _publish(client: Client, workflow_id: str) -> str | None:
    try:
        client.publish(workflow_id)
    except ApiError as error:
        if error.status != 400:
            raise
        if error.is_for_a_newer_node:
            return f"This n8n is too old for one of its nodes. {USE_AGENT_2}"
        return f"It is not published. Name each model's credential in the team file. {error}"
    return None
