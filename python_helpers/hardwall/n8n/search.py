"""Searches a stream for workflows or executions, and tells damaged ones from other content."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from hardwall.files.json_stream import pieces_in
from hardwall.files.limits import Limit
from hardwall.n8n.builders.workflow import Json


class Sought(NamedTuple):
    limit: Limit
    found_in: Callable[[Any], Iterable[Json]]
    is_part_of_one: Callable[[bytes | bytearray], bool]
    """Whether text that cannot be read looks as if it had been one."""
    what_else: Callable[[Any], str | None]
    """What a value that holds none is, if that is worth saying."""
    absent: str
    error: type[ValueError]
    """Raised if the stream is something else."""


class Unreadable(NamedTuple):
    """A part of a stream that is, or stands beside, what is sought."""

    reason: str


def search(chunks: Iterable[bytes], sought: Sought) -> Iterator[Json | Unreadable]:
    has_any = has_json = has_notes = False
    doubts: list[str] = []
    hint = None
    for piece in pieces_in(chunks, sought.limit):
        if piece.fault is None:
            has_json = True
            for found in sought.found_in(piece.value):
                has_any = True
                yield found
            hint = None if has_any else hint or sought.what_else(piece.value)
        elif sought.is_part_of_one(piece.data):
            has_any = True
            yield Unreadable(piece.fault)
        elif piece.is_note:
            has_notes = True
        else:
            doubts.append(piece.fault)
    if not has_any:
        reason = sought.absent if has_json else "it is not JSON" if has_notes else "it is empty"
        raise sought.error(doubts[0] if doubts else hint or reason)
    yield from map(Unreadable, doubts)
