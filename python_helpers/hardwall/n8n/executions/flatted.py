"""Reads the form in which n8n stores run data: a table whose entries name each other by index."""

from typing import Any

from hardwall.files import limits
from hardwall.n8n import Json
from hardwall.n8n.workflows.graph import embedded

# Entries are shared, so a small table can stand for more than any memory holds.
_MOST_GROWTH, _ALWAYS_READ = 200, 4 << 20


def is_flatted(value: Any) -> bool:
    """Whether it is such a table of run data, parsed or still as text."""
    if type(value) is str:
        return value.startswith("[{") and '"resultData"' in value[:500]
    first = value[0] if type(value) is list and value else None
    return type(first) is dict and type(at := first.get("resultData")) is str and at.isdecimal()


def unflatted(stored: str | list[Any]) -> Json:
    """Raises `ValueError` if it is damaged. A reference that closes a cycle becomes None."""
    table = embedded(stored, list)
    read: dict[int, tuple[Any, int]] = {}

    def resolve(member: Any) -> tuple[Any, int]:
        """The value, and about how many characters it has when written out."""
        if type(member) is not str:
            return member, 1
        if (index := int(member)) not in read:
            read[index], entry = (None, 1), table[index]
            size = _size(entry)
            if type(entry) in (dict, list):
                entry = entry.copy()
                for key in entry if type(entry) is dict else range(len(entry)):
                    entry[key], below = resolve(entry[key])
                    size += below
            read[index] = entry, size
        return read[index]

    try:
        data, size = resolve("0")
    except RecursionError:
        raise ValueError(limits.too_deep("its stored run data")) from None
    except (IndexError, ValueError):
        raise ValueError("its stored run data is cut short or damaged") from None
    if size > max(_ALWAYS_READ, _MOST_GROWTH * sum(map(_size, table))):
        raise ValueError(
            f"its stored run data unfolds past the limit of {_MOST_GROWTH} times its size "
            "(fetch the execution from n8n's API instead)"
        )
    if size > limits.EXECUTION.bytes:
        raise ValueError(limits.EXECUTION.refusal("unfolded, its stored run data"))
    return embedded(data, dict)


def _size(entry: Any) -> int:
    if type(entry) is dict:
        return sum(map(len, entry)) + 1
    return len(entry) + 1 if type(entry) in (str, list) else 1
