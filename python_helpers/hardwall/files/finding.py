"""Finds the files that paths stand for, in the same way for every command."""

import os
from collections.abc import Collection, Iterable
from operator import attrgetter
from typing import NamedTuple

from hardwall.files.reading import STDIN

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
EXPORT_SUFFIXES = (*JSON_SUFFIXES, ".txt", "")
"""How people name the workflows and executions that they save."""


class FoundFile(NamedTuple):
    path: str
    """A text, since making a `Path` for each of thousands of files is slow."""
    is_named: bool
    """Whether the user named the file itself, rather than a folder above it."""

    @property
    def should_be_json(self) -> bool:
        """Whether damage in it is a failure. Notes in a folder may quote a part of a workflow."""
        return self.is_named or self.path.lower().endswith(JSON_SUFFIXES)


def find_files(
    paths: Iterable[str | os.PathLike[str]], suffixes: Collection[str] | None = EXPORT_SUFFIXES
) -> list[FoundFile]:
    """Each file once, however many paths or links lead to it.

    A folder stands for the files at any depth under it that have one of the `suffixes` (any, for
    None), sorted, without hidden ones and `node_modules`. Any other path stands for itself.
    """
    files: dict[str, FoundFile] = {}
    for path in (os.fspath(each) for each in paths):
        real = os.path.realpath(path)
        if path != str(STDIN) and os.path.isdir(path):
            _add_folder(path, real, suffixes, files)
        else:
            files[real] = FoundFile(files[real].path if real in files else path, is_named=True)
    return list(files.values())


def _add_folder(
    folder: str, real_folder: str, suffixes: Collection[str] | None, files: dict[str, FoundFile]
) -> None:
    """`files` are keyed by their path without links, and keep the one that the user would write."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=attrgetter("name"))
    for entry in entries:
        if (name := entry.name).startswith(".") or name == "node_modules":
            continue
        real, (_, dot, suffix) = real_folder + os.sep + name, name.rpartition(".")
        if entry.is_dir(follow_symlinks=False):
            _add_folder(entry.path, real, suffixes, files)
        elif (suffixes is None or (dot and dot + suffix.lower()) in suffixes) and entry.is_file():
            found = FoundFile(entry.path.removeprefix(os.curdir + os.sep), is_named=False)
            files.setdefault(os.path.realpath(real) if entry.is_symlink() else real, found)
