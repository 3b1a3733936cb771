"""Copies a reply as plain JSON within the limits, before anything else looks at it."""

from typing import Any

from hardwall.core.tables import MAX_REPLY_BYTES, MAX_REPLY_DEPTH
from hardwall.core.values import note_lone_surrogates


def take_in(reply: Any, repairs: dict[str, bool]) -> Any:
    # What normalising adds to a reply must not push it past the limit the second time.
    room = MAX_REPLY_BYTES + (1024 if isinstance(reply, dict) and "hardwall" in reply else 0)

    def copy(value: Any, depth: int) -> Any:
        nonlocal room
        if isinstance(value, str) and len(value) <= room and not value.isascii():
            try:
                room -= len(value.encode()) - len(value)
            except UnicodeEncodeError:
                return copy(note_lone_surrogates(value, repairs), depth)
        room -= len(value) if isinstance(value, str) and value else 1
        if room < 0:
            raise ValueError("too_large")
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, (int, float)):
            if value - value != 0 or (isinstance(value, int) and value.bit_length() > 13300):
                raise ValueError("bad_number")
            return value
        if depth > MAX_REPLY_DEPTH:
            raise ValueError("too_deep")
        if isinstance(value, (list, tuple)):
            return [copy(member, depth + 1) for member in value]
        if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
            raise ValueError("wrong_shape")
        members = {copy(key, depth): copy(member, depth + 1) for key, member in value.items()}
        if len(members) != len(value):
            raise ValueError("conflicting")
        return members

    return copy(reply, 1)
