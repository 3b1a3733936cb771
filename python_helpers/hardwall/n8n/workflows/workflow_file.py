"""Edits the workflows in a file. What an edit does not touch stays the same, byte for byte."""

import codecs
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from hardwall.files import limits
from hardwall.files.json_stream import values_in
from hardwall.files.json_text import edits_for, value_at
from hardwall.files.patch import Edit, applied, unified_diff
from hardwall.files.reading import decoded, encoded_like
from hardwall.files.writing import write_files
from hardwall.n8n.workflows.exports import read_workflows, workflows_in


class WorkflowFile:
    """Change the objects in `workflows` in place, then ask for `diff` or `save`."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        """Raises `ValueError` unless the file holds workflows, and all of it can be read."""
        whole = bytearray()
        for chunk in chunks:
            whole += chunk
            if len(whole) > limits.EDITED_FILE.bytes:
                raise ValueError(limits.EDITED_FILE.refusal("it"))
        self.data = data = bytes(whole)
        read_workflows(data)
        self._text = "".join(decoded([data], "surrogateescape"))
        lines = [0, *(end.end() for end in re.finditer("\n", self._text))]
        found = (entry for entry in values_in([data], limits.WORKFLOW) if not entry.fault)
        starts = [lines[entry.line - 1] + entry.column - 1 for entry in found]
        # The values are parsed again, since orjson rounds a huge number, which would be an edit.
        try:
            self._values = [(start, value_at(self._text, start).value) for start in starts]
        except RecursionError:
            raise ValueError(limits.too_deep("it")) from None
        self.workflows = [each for _, value in self._values for each in workflows_in(value)]

    def to_bytes(self) -> bytes:
        """The edited file, in the encoding that it had."""
        return encoded_like(self.data, applied(self._text, self._edits()))

    def diff(self, label: str) -> str:
        """A unified diff, which is empty if nothing changed."""
        mark = "\ufeff" if self.data.startswith(codecs.BOM_UTF8) else ""
        edits = [Edit(start + len(mark), end + len(mark), new) for start, end, new in self._edits()]
        return unified_diff(mark + self._text, edits, label)

    def _edits(self) -> list[Edit]:
        return list(edits_for(self._text, self._values))


def save_files(files: Mapping[Path, WorkflowFile], new: Mapping[Path, bytes] | None = None) -> None:
    """Write the edits back to the files that were read, and the `new` files: all, or none."""
    edited = {path: data for path, file in files.items() if (data := file.to_bytes()) != file.data}
    for path in edited:
        if path.read_bytes() != files[path].data:
            raise ValueError(f"{path} changed while it was being edited. Run the command again.")
    # A new file holds nodes from the others, and with them any key that was typed into one.
    most_private = min(edited, key=lambda path: path.stat().st_mode & 0o077, default=None)
    write_files({**(new or {}), **edited}, like=most_private)
