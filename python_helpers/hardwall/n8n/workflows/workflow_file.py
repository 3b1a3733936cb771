"""Edits the workflows in a file. What an edit does not touch stays the same, byte for byte."""

import codecs
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import IO

from hardwall.files import limits
from hardwall.files.json_stream import pieces_in
from hardwall.files.json_text import edits_for, value_at
from hardwall.files.patch import Edit, applied, unified_diff
from hardwall.n8n.workflows.exports import read_workflows, workflows_in

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class WorkflowFile:
    """Change the objects in `workflows` in place, then ask for `diff` or `save`."""

    def __init__(self, file: IO[bytes]) -> None:
        """Raises `ValueError` unless the file holds workflows, and all of it can be read."""
        self._data = data = file.read(limits.EDITED_FILE.bytes + 1)
        if len(data) > limits.EDITED_FILE.bytes:
            raise ValueError(limits.EDITED_FILE.refusal("it"))
        read_workflows(data)
        self._text = data.decode(json.detect_encoding(data), "surrogateescape")
        starts = [piece.start for piece in pieces_in([data], limits.WORKFLOW) if not piece.fault]
        # Parsed as `edits_for` parses, since orjson rounds a huge number, which would then differ.
        try:
            self._values = [(start, value_at(self._text, start).value) for start in starts]
        except RecursionError:
            raise ValueError(limits.too_deep("it")) from None
        self.workflows = [each for _, value in self._values for each in workflows_in(value)]

    def to_bytes(self) -> bytes:
        """The edited file, in the encoding that it had."""
        mark = next((mark for mark in _MARKS if self._data.startswith(mark)), b"")
        encoding = _MARKS.get(mark) or json.detect_encoding(self._data)
        return mark + applied(self._text, self._edits()).encode(encoding, "surrogateescape")

    def diff(self, label: str) -> str:
        """A unified diff, which is empty if nothing changed."""
        mark = "\ufeff" * self._data.startswith(codecs.BOM_UTF8)
        edits = [Edit(start + len(mark), end + len(mark), new) for start, end, new in self._edits()]
        return unified_diff(mark + self._text, edits, label)

    def _edits(self) -> list[Edit]:
        return list(edits_for(self._text, self._values))

    def save(self, path: Path) -> bool:
        """Write the edits back to the file that was read, and say whether there were any."""
        data = self.to_bytes()
        if data == self._data:
            return False
        if path.read_bytes() != self._data:
            raise ValueError(f"{path} changed while it was being edited. Run the command again.")
        _write_atomically(path, data)
        return True


def _write_atomically(path: Path, data: bytes) -> None:
    """Replace an existing file so that a reader, or a crash, sees all of the old or of the new."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".hardwall-") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        shutil.copymode(path, draft)
        draft.replace(path)
