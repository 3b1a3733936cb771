"""The answers to how many items a node gives."""

from enum import Enum, auto


class Gives(Enum):
    """What leaves one run of a node by one of its outputs."""

    ONE = auto()
    SEVERAL = auto()
    SAME = auto()
    """No more than the items that came in, and several if several came."""
    ONE_FOR_ONE = auto()
    """At most one if each input got one. Otherwise any number."""
    EACH = auto()
    """An item for each that came in, and perhaps more."""
    UNKNOWN = auto()
