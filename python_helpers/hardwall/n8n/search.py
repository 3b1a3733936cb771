"""Searches files for workflows or executions, and tells damaged ones from other content."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from hardwall.files.finding import FoundFile
from hardwall.files.json_stream import StreamValue, values_in
from hardwall.files.limits import Limit
from hardwall.files.reading import chunks_of
from hardwall.findings import Skipped

_Found = TypeVar("_Found")


class ExportFormat(NamedTuple, Generic[_Found]):
    """How workflows, or executions, are recognised in a file."""

    limit: Limit
    found_in: Callable[[StreamValue], Iterable[_Found]]
    is_part_of_one: Callable[[bytes | bytearray], bool]
    """Whether text that cannot be read looks as if it had been one."""
    what_else: Callable[[Any], str | None]
    """What a value that holds none is, if that is worth saying."""
    absent: str
    """What is said of any other JSON."""


class OtherContentError(ValueError):
    """The file is something else. A plain `ValueError` is for one that is damaged."""


class Unreadable(NamedTuple):
    """A damaged part of a stream that holds workflows or executions."""

    reason: str


def search(chunks: Iterable[bytes], export: ExportFormat[_Found]) -> Iterator[_Found | Unreadable]:
    """One at a time. Raises `OtherContentError` if there is none."""
    has_any = has_json = has_notes = False
    doubts: list[str] = []
    hint = None
    for entry in values_in(chunks, export.limit):
        if entry.fault is None:
            has_json = True
            for found in export.found_in(entry):
                has_any = True
                yield found
            hint = None if has_any else hint or export.what_else(entry.value)
        elif export.is_part_of_one(entry.data):
            has_any = True
            yield Unreadable(entry.fault)
        elif entry.is_note:
            has_notes = True
        else:
            doubts.append(entry.fault)
    if not has_any:
        reason = export.absent if has_json else "it is not JSON" if has_notes else "it is empty"
        raise OtherContentError(doubts[0] if doubts else hint or reason)
    yield from map(Unreadable, doubts)


def search_files(
    files: Iterable[FoundFile],
    reader: Callable[[Iterator[bytes]], Iterable[_Found | Unreadable]],
    skipped: list[Skipped],
    *,
    others_fail: bool = True,
) -> Iterator[tuple[str, _Found]]:
    """What `reader` finds in each file, after its path. What it cannot read goes to `skipped`.

    Every command gives this verdict: damage is a failure, and so is a named file of other content.
    """
    for file in files:
        try:
            for found in reader(chunks_of(file.path)):
                if isinstance(found, Unreadable):
                    skipped.append(Skipped(file.path, found.reason, file.should_be_json))
                else:
                    yield file.path, found
                del found
        except OtherContentError as error:
            if file.should_be_json:
                skipped.append(Skipped(file.path, str(error), file.is_named and others_fail))
        except ValueError as error:
            skipped.append(Skipped(file.path, str(error), file.should_be_json))
        except OSError as error:
            skipped.append(Skipped(file.path, error.strerror or str(error), is_failure=True))
