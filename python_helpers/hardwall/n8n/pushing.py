"""Creates, links and publishes workflows in an n8n.

Each step is decided from what n8n holds, so the next push completes one that stopped anywhere.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.builders.providers import credentials_unknown_to_n8n
from hardwall.n8n.client import ApiError, Client
from hardwall.n8n.pushed_settings import changed_in_n8n, left_in_n8n, record_of, resetting_dropped
from hardwall.n8n.stamp import Stamp, fingerprint, keeping_choices, outline, stamp_of, stamped
from hardwall.n8n.workflows.editing import called_ids, linked

_NEW = "new"
"""In a stamp, until n8n has given the workflow an id."""

Action = Literal["created", "updated", "published", "unchanged", "kept"]


class ConflictError(Exception):
    """The push would overwrite someone's work, so it changed nothing."""

    def __init__(self, reasons: list[str]) -> None:
        super().__init__("\n".join(reasons))
        self.reasons = reasons


class Advice(NamedTuple):
    """What the user can do about each obstacle, which depends on where the workflows came from."""

    name_taken: str
    edited: str
    node_too_new: str
    not_published: str


class Pushed(NamedTuple):
    name: str
    id: str
    action: Action
    fault: str | None
    """What keeps the workflow from running as its file says."""
    awaits_publishing: bool = False
    """Whether it is an entry that is not published, which a push leaves to the user."""


def push(
    client: Client,
    workflows: Sequence[Json],
    advice: Advice,
    *,
    entries: Collection[str] | None = None,
    shared: Collection[str] = (),
    force: bool = False,
) -> Iterator[Pushed]:
    """Push `workflows`, given with each before its callers. Each needs an id and an `own_note`.

    All are published but the `entries`, by default the last: those only if they already are.
    A `shared` one that the user made or edited in n8n is linked and kept as it is.
    `force` overwrites edits to a workflow that a push created or that the file was downloaded
    from, and never any other workflow.
    """
    entries = [workflows[-1]["id"]] if entries is None else entries
    targets, kept = _targets(workflows, client.workflows(), advice, shared, force)
    # Creating comes first, so that a workflow can also be linked to one that follows it.
    created = {each["id"]: _create(client, each) for each in workflows if each["id"] not in targets}
    targets |= created
    ids = {key: target["id"] for key, target in targets.items()}
    unready: dict[str, str] = {}
    for workflow in workflows:
        key, fault = workflow["id"], None
        stored = target = targets[key]
        waiting = [unready[each] for each in called_ids(workflow) if each in unready]
        action: Action = "kept"
        if waiting and target.get("active"):
            fault = f'It is published, and would fail until "{waiting[0]}" can run.'
        elif apart := _in_another_project(workflow, targets):
            fault = f"Move {apart} to its project in n8n, and push again. It cannot call them now."
        else:
            if key not in kept:
                with _staying_published(client, target):
                    stored = _store(client, linked(workflow, ids), target)
                action = "unchanged" if stored is target else "updated"
            if unknown := credentials_unknown_to_n8n(stored):
                names = ", ".join(f'"{name}"' for name in unknown)
                fault = f"n8n has no single credential of the right type named {names}."
            elif _needs_publishing(stored, is_entry=key in entries, is_kept=key in kept):
                try:
                    with _staying_published(client, target):
                        if client.publish(stored["id"]) and stored is target:
                            action = "published"
                except ApiError as error:
                    fault = _refusal(error, advice)
        if waiting or (fault and not target.get("active")):
            unready[key] = waiting[0] if waiting else workflow["name"]
        if action == "updated" and not fault and (left := left_in_n8n(workflow, target)):
            fault = f"n8n keeps {', '.join(left)} as last pushed. Reset that in its settings."
        action = "created" if key in created else action
        awaits_publishing = key in entries and not target.get("active")
        yield Pushed(workflow["name"], target["id"], action, fault, awaits_publishing)


def _targets(
    workflows: Sequence[Json],
    present: Iterable[Json],
    advice: Advice,
    shared: Collection[str],
    force: bool,
) -> tuple[dict[str, Json], set[str]]:
    """By id in the files: what n8n has of each, and which to keep. Raises `ConflictError`."""
    keys = {workflow["id"] for workflow in workflows}
    downloads = {workflow["id"] for workflow in workflows if "versionId" in workflow}
    names = {workflow["name"] for workflow in workflows}
    own: dict[str, Json] = {}
    foreign: dict[str, Json] = {}
    for other in present:
        if other.get("isArchived"):
            continue
        stamp = stamp_of(other)
        if other["id"] in downloads:
            own[other["id"]] = other
        elif stamp and stamp.key in keys and stamp.id in (other["id"], _NEW):
            # One that comes back from the archive must not displace the one that replaced it.
            own[stamp.key] = max(other, own.get(stamp.key, other), key=_standing)
        elif other["name"] in names:
            foreign[other["name"]] = other
    reasons, kept = [], set()
    for workflow in workflows:
        key, name, target = workflow["id"], workflow["name"], own.get(workflow["id"])
        if target is None and name in foreign:
            if key in shared:
                own[key] = foreign[name]
                kept.add(key)
            else:
                place = f'"{name}" ({foreign[name]["id"]})'
                reasons.append(f"{place} was not created by a push. {advice.name_taken}")
        elif target and (reason := _objection(workflow, target, advice)):
            if key in shared:
                kept.add(key)
            elif not force:
                reasons.append(f'"{name}" ({target["id"]}) {reason}')
    if reasons:
        raise ConflictError(reasons)
    return own, kept


def _standing(stored: Json) -> tuple[bool, str]:
    return bool(stored.get("active")), stored.get("createdAt", "")


def _objection(workflow: Json, target: Json, advice: Advice) -> str | None:
    """Why `workflow` must not replace `target`, if it must not."""
    if changed := changed_in_n8n(workflow, target):
        return f"was edited in n8n, under Settings: {', '.join(changed)}. {advice.edited}"
    stamp = stamp_of(target)
    if stamp and stamp.stored in (_NEW, fingerprint(target), outline(target)):
        return None
    if workflow.get("versionId") != target["versionId"]:
        since = "the last push" if stamp else "it was downloaded"
        return f"was edited in n8n since {since}. {advice.edited}"
    if target.get("activeVersionId") not in (None, target["versionId"]):
        return "has changes that are not published, and a push would publish them. Do that first."
    return None


def _in_another_project(workflow: Json, targets: dict[str, Json]) -> str:
    """n8n creates a workflow in the key's own project, which a download may not come from."""

    def project(stored: Json) -> list[str]:
        shares = stored.get("shared") or ()
        return [each.get("projectId") for each in shares if each.get("role") == "workflow:owner"]

    own = project(targets[workflow["id"]]) if "versionId" in workflow else None
    called = (targets[key] for key in dict.fromkeys(called_ids(workflow)) if key in targets)
    return ", ".join(f'"{c["name"]}"' for c in called if own and project(c) not in ([], own))


def _create(client: Client, workflow: Json) -> Json:
    stamp = Stamp(
        workflow["id"], _NEW, fingerprint(workflow), outline(workflow), record_of(workflow)
    )
    return client.workflow(client.create_workflow(stamped(workflow, stamp)))


@contextmanager
def _staying_published(client: Client, target: Json) -> Iterator[None]:
    """n8n can unpublish a workflow whose new trigger fails to start, so its old version goes back.

    Otherwise the team would be down, and the next push would leave its entry unpublished.
    """
    try:
        yield
    except ApiError as error:
        if error.status != 400 or not (live := target.get("activeVersionId")):
            raise
        try:
            if not client.workflow(target["id"]).get("active"):
                client.publish(target["id"], live)
            state = "Its earlier version stays published."
        except ApiError:
            state = "It may no longer be published, so check that in n8n."
        raise ApiError(f'n8n refused "{target["name"]}". {state} {error}', 400) from error


def _store(client: Client, workflow: Json, target: Json) -> Json:
    """What n8n holds afterwards, which is `target` itself if nothing had to be written."""
    stored, built, earlier = target, fingerprint(workflow), stamp_of(target)
    stamp = Stamp(workflow["id"], target["id"], built, fingerprint(target), record_of(workflow))
    is_sent = (
        earlier
        and (earlier.built, earlier.settings) == (built, stamp.settings)
        and earlier.stored in (stamp.stored, outline(target))
    )
    if not is_sent or changed_in_n8n(workflow, target) or credentials_unknown_to_n8n(target):
        draft = resetting_dropped(keeping_choices(workflow, target), target)
        draft = stamped(draft, stamp._replace(stored=outline(workflow)))
        stored = client.update_workflow(target["id"], draft)
    # n8n fills in ids as it stores a workflow, so only its answer shows what counts as unedited.
    stamp = stamp._replace(stored=fingerprint(stored))
    if stamp_of(stored) == stamp:
        return stored
    content = {**stored, "settings": workflow["settings"]}
    return client.update_workflow(target["id"], stamped(content, stamp))


def _needs_publishing(stored: Json, *, is_entry: bool, is_kept: bool) -> bool:
    """n8n saves an update of a published workflow even where it then refuses to publish it."""
    if live := stored.get("activeVersionId"):
        return live != stored["versionId"] and not is_kept
    return not is_entry


def _refusal(error: ApiError, advice: Advice) -> str:
    """The fault, if n8n refused to publish this one workflow. Any other error ends the push."""
    if error.status == 403:
        return f"It is not published. {error}"
    if error.status != 400:
        raise error
    if error.is_for_a_newer_node:
        return f"This n8n is too old for one of its nodes. {advice.node_too_new}"
    return f"It is not published. {advice.not_published} {error}"
