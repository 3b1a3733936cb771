"""Keeps track of the runs that have been checked, so that a scheduled job sees each one once."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path

from hardwall.files.reading import read_text
from hardwall.files.writing import write_file
from hardwall.n8n import Json
from hardwall.n8n.client import Client

UNDER_WAY = ("new", "running", "waiting")
_FORMAT, _PAGE = 1, 250


class Bookmark:
    """Each run up to the id `newest` has been checked, but for those that are `open`."""

    def __init__(self, path: Path, client: Client, workflow: str | None) -> None:
        self._path, self._client, self._workflow = path, client, workflow
        self._scope = {"format": _FORMAT, "url": client.url, "workflow": workflow}
        self.newest: int | None = None
        self.open: set[int] = set()
        if not path.exists():
            return
        try:
            stored = json.loads(read_text(path))
            scope = {key: stored[key] for key in self._scope}
            self.newest, self.open = int(stored["newest"]), set(map(int, stored["open"]))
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
            listed = list(islice(self._wanted(self._listed()), first_count))
            floor = min(listed, default=1) - 1
        else:
            listed = self._after(floor := self.newest)
        # n8n lists no running execution unless asked. One that ends just before it is asked is in
        # neither list, so the first is read again. What lies past the first is left for next time.
        newest = max(listed, default=self.newest or 0)
        under_way = [each for status in UNDER_WAY for each in self._wanted(self._listed(status))]
        found = {*listed, *under_way, *self._after(floor)}
        self.open |= {each for each in found if (self.newest or 0) < each <= newest}
        self.newest = newest
        self.save()
        return sorted(self.open.difference(under_way))

    def save(self) -> None:
        stored = self._scope | {"newest": self.newest, "open": sorted(self.open)}
        write_file(self._path, json.dumps(stored).encode() + b"\n")

    def _listed(self, status: str | None = None) -> Iterator[Json]:
        """Newest first, and without their data."""
        query = {"workflowId": self._workflow, "status": status, "limit": _PAGE}
        return self._client.pages("executions", query)

    def _after(self, floor: int) -> list[int]:
        return list(self._wanted(takewhile(lambda raw: int(raw["id"]) > floor, self._listed())))

    def _wanted(self, listed: Iterable[Json]) -> Iterator[int]:
        """A sub-execution is traced with its caller, unless its own workflow is asked for."""
        return (
            int(raw["id"]) for raw in listed if self._workflow or raw.get("mode") != "integrated"
        )
