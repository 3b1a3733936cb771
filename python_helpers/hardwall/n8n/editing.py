"""Edits the workflows in a file. What an edit does not touch stays the same, byte for byte."""

import codecs
import difflib
import json
import os
import shutil
import tempfile
from pathlib import Path

from hardwall.n8n.exports import decode, documents_in, workflows_in
from hardwall.n8n.graph import TOOL, Graph, GraphNode
from hardwall.n8n.json_text import rewrite
from hardwall.n8n.workflow import Json

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class WorkflowFile:
    """Change the objects in `workflows` in place, then ask for `diff` or `save`."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._text = decode(data)
        self._documents = documents_in(self._text)
        self.workflows = [w for document in self._documents for w in workflows_in(document.value)]

    def text(self) -> str:
        text = self._text
        for start, value in reversed(self._documents):
            text = rewrite(text, start, value)
        return text

    def to_bytes(self) -> bytes:
        """The edited file, in the encoding that it had."""
        for mark, encoding in _MARKS.items():
            if self._data.startswith(mark):
                return mark + self.text().encode(encoding)
        return self.text().encode(json.detect_encoding(self._data))

    def diff(self, label: str) -> str:
        """A unified diff, which is empty if nothing changed."""
        before, after = _lines(self._text), _lines(self.text())
        return "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
            for line in difflib.unified_diff(before, after, label, label)
        )

    def save(self, path: Path) -> bool:
        """Write the edits back to the file that was read, and say whether there were any."""
        data = self.to_bytes()
        if data == self._data:
            return False
        if path.read_bytes() != self._data:
            raise ValueError(f"{path} changed while it was being edited. Run the command again.")
        write_atomically(path, data)
        return True


def _lines(text: str) -> list[str]:
    # str.splitlines would also split at characters that JSON allows inside a string.
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def write_atomically(path: Path, data: bytes) -> None:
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


def set_parameter(node: GraphNode, *path: str, value: object) -> None:
    """Set the parameter at `path`, such as `"options", "maxIterations"`."""
    holder: Json = node.raw
    for key in ("parameters", *path[:-1]):
        if not isinstance(holder.get(key), dict):
            holder[key] = {}
        holder = holder[key]
    holder[path[-1]] = value


def set_setting(graph: Graph, name: str, value: object) -> None:
    """Set a workflow setting, such as `executionTimeout`."""
    settings = {**graph.settings, name: value}
    is_text = isinstance(graph.raw.get("settings"), str)
    graph.raw["settings"] = json.dumps(settings, separators=(",", ":")) if is_text else settings


def is_editable(graph: Graph) -> bool:
    """False where the nodes or connections are stored as text, or are absent."""
    nodes, connections = graph.raw.get("nodes"), graph.raw.get("connections")
    return isinstance(nodes, list) and isinstance(connections, dict)


def add_node(graph: Graph, node: Json) -> None:
    graph.raw["nodes"].append(node)


def connect_tool(graph: Graph, tool: str, holder: str) -> None:
    """Plug in a tool that has no connection yet."""
    graph.raw["connections"][tool] = {TOOL: [[{"node": holder, "type": TOOL, "index": 0}]]}


def move_tool(graph: Graph, tool: str, old_holder: str, new_holder: str) -> None:
    for slot in graph.raw["connections"][tool][TOOL]:
        for edge in slot if isinstance(slot, list) else ():
            if isinstance(edge, dict) and edge.get("node") == old_holder:
                edge["node"] = new_holder
