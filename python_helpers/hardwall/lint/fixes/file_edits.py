"""Applies fixes and guards to files, and gives the result as files, a patch or standard output."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hardwall.files.finding import find_files
from hardwall.files.patch import new_file_diff
from hardwall.files.reading import STDIN
from hardwall.lint.fixes.cloud.converting import convert
from hardwall.lint.fixes.cloud.new_workflows import file_bytes
from hardwall.lint.fixes.fixing import edit
from hardwall.lint.rule import Rule
from hardwall.n8n.workflows.graph import Graph
from hardwall.n8n.workflows.sources import WorkflowSource
from hardwall.n8n.workflows.workflow_file import WorkflowFile, save_files

_HOW_TO_IMPORT = """\
To put this in n8n, run the command again with --push and --url. Without an API key:
  1. Import hardwall-guard.json into a new workflow and publish it, unless your n8n has the guard.
     If the team was given a guard of its own above, use that one here and in step 3.
  2. Do the same with each specialist's file, in the order above, and keep its address.
  3. Import the team's file. Open each tool that is named above, choose "Hardwall guard" under
     Workflow, and paste its specialist's address into the field "specialist".
  4. An import drops a workflow's settings, such as which runs it saves. Set them again.\
"""


@dataclass(frozen=True)
class FileEdits:
    """Nothing is written until `save`."""

    files: dict[str, WorkflowFile]
    graphs: list[Graph]
    """Those of `files`, as edited."""
    added: list[Graph]
    notes: list[tuple[str, str]]
    """Each sentence, after the file that it is about."""

    @property
    def new_files(self) -> dict[Path, bytes]:
        return {Path(g.origin): file_bytes(g.raw) for g in self.added if g.origin != str(STDIN)}

    @property
    def how_to_import(self) -> str:
        return _HOW_TO_IMPORT if self.added else ""

    @property
    def _touched(self) -> dict[str, WorkflowFile]:
        return {path: self.files[path] for path, _ in self.notes if path in self.files}

    def save(self) -> None:
        edited = {Path(path): file for path, file in self._touched.items() if path != str(STDIN)}
        save_files(edited, self.new_files)

    def patch(self) -> str:
        edits = (file.diff(path) for path, file in self._touched.items())
        additions = (new_file_diff(data.decode(), str(p)) for p, data in self.new_files.items())
        return "".join([*edits, *additions])

    def piped(self) -> bytes:
        """What came from standard input, as edited. With new workflows, it is a list of all."""
        if (file := self.files.get(str(STDIN))) is None:
            return b""
        added = [graph.raw for graph in self.added if graph.origin == str(STDIN)]
        return file_bytes([*added, *file.workflows]) if added else file.to_bytes()


def edit_files(
    source: WorkflowSource,
    paths: Sequence[Path],
    fixes: Sequence[Rule],
    *,
    add_guard: bool,
    cloud: bool,
) -> FileEdits:
    if not paths:
        raise ValueError("Hardwall edits files, not a live n8n. Download the workflow and name it.")
    files, graphs = source.open(find_files(paths))
    if not files:
        source.found_none(", ".join(map(str, paths)))
    notes, added = convert(graphs, source.fetch) if cloud else ([], [])
    if notes:
        graphs = [Graph(graph.raw, graph.origin, graph.folder) for graph in graphs]
    notes += edit([*graphs, *added], fixes, add_guard and not cloud, source.fetch)
    return FileEdits(files, graphs, added, notes)
