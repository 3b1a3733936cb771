"""Keeps track of the runs that have been checked, so that a scheduled job sees each one once."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from hardwall.files.reading import read_text
from hardwall.files.writing import write_file
from hardwall.n8n import Json
from hardwall.n8n.client import ApiError, Client
from hardwall.n8n.executions.execution import instant

UNDER_WAY = ("new", "running", "waiting")
_FORMAT, _PAGE = 1, 250


class Bookmark:
    """Each run up to the id `newest` has been checked, but for those that are `open`.

    A new or restored database gives out the same ids again. Its runs are told from the checked
    ones by their start, which is after `latest_start`.
    """

    def __init__(self, path: Path, client: Client, workflow: str | None) -> None:
        self._path, self._client, self._workflow = path, client, workflow
        self._scope = {"format": _FORMAT, "url": client.url, "workflow": workflow}
        self.newest: int | None = None
        self.open: set[int] = set()
        self.latest_start = 0.0
        if not path.exists():
            return
        try:
            stored = json.loads(read_text(path))
            scope = {key: stored[key] for key in self._scope}
            self.newest, self.open = int(stored["newest"]), set(map(int, stored["open"]))
            self.latest_start = float(stored["latest_start"])
        except (ValueError, TypeError, LookupError):
            message = f"{path} is not a file that --since wrote. Name one that does not exist yet."
            raise ValueError(message) from None
        if scope != self._scope:
            raise ValueError(
                f"{path} is for another n8n or workflow. Give each check its own file."
            )

    def advance(self, first_count: int) -> list[int]:
        """Opens every run that has begun since, and gives the open ones that may have ended.

        The first check starts `first_count` runs back.
        """
        if self.newest is None:
            runs = list(islice(self._wanted(self._listed()), first_count))
            floor = min(_ids(runs), default=1) - 1
        else:
            runs = list(self._wanted(self._after(floor := self.newest)))
        listed, newest = _ids(runs), self.newest or 0
        has_restarted = any(each <= newest for each in listed - self.open)
        newest = max(listed if has_restarted else {newest, *listed})
        # n8n lists no running execution unless asked. One that ends just before it is asked is in
        # neither list, so the first is read again. What lies past the first is left for next time.
        under_way = _ids(raw for state in UNDER_WAY for raw in self._wanted(self._listed(state)))
        last = max(listed | self.open, default=0)
        missed = {each for each in _ids(self._wanted(self._after(floor))) if each <= last}
        self.open = {each for each in self.open | listed | under_way | missed if each <= newest}
        self.newest = newest
        for raw in runs:
            self.note_start(raw)
        if not self.open:
            self._require_workflow()
        self.save()
        return sorted(self.open - under_way)

    def note_start(self, raw: Json) -> None:
        """A run that n8n has queued gets its start only later, so note it again once it is read."""
        self.latest_start = max(self.latest_start, instant(raw.get("startedAt")) or 0)

    def save(self) -> None:
        mark = {"newest": self.newest, "open": sorted(self.open), "latest_start": self.latest_start}
        write_file(self._path, json.dumps(self._scope | mark).encode() + b"\n")

    def _require_workflow(self) -> None:
        """n8n lists no runs for a workflow that it does not have, as if it were only idle."""
        try:
            if self._workflow:
                self._client.workflow(self._workflow)
        except ApiError as error:
            # Any other refusal proves nothing: a key may be allowed to read executions only.
            if error.status == 404:
                raise ValueError(
                    f"{self._client.url} has no workflow {self._workflow}. If it was imported "
                    "again, give its new id and a new file for --since."
                ) from None

    def _listed(self, status: str | None = None) -> Iterator[Json]:
        """Newest first, and without their data."""
        query = {"workflowId": self._workflow, "status": status, "limit": _PAGE}
        return self._client.pages("executions", query)

    def _after(self, floor: int) -> Iterator[Json]:
        """The listed runs that have a higher id, or that began after all the known ones."""
        for raw in self._listed():
            start = instant(raw.get("startedAt"))
            if int(raw["id"]) > floor or 0 < self.latest_start < (start or 0):
                yield raw
            elif start:
                return

    def _wanted(self, listed: Iterable[Json]) -> Iterator[Json]:
        """A sub-execution is traced with its caller, unless its own workflow is asked for."""
        return (raw for raw in listed if self._workflow or raw.get("mode") != "integrated")


def _ids(runs: Iterable[Json]) -> set[int]:
    return {int(raw["id"]) for raw in runs}
