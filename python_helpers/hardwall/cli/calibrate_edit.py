"""`hardwall calibrate --apply` and `--diff`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hardwall.calibrate.calibration import Calibration
from hardwall.calibrate.evidence import Evidence
from hardwall.cli.terminal import FINDINGS, print_patch
from hardwall.display import plain
from hardwall.files.finding import find_files
from hardwall.findings import Skipped
from hardwall.n8n.search import search_files
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.editing import is_editable
from hardwall.n8n.workflows.graph import Graph, as_id
from hardwall.n8n.workflows.workflow_file import WorkflowFile

if TYPE_CHECKING:
    from hardwall.n8n.client import Client


class Targets:
    """The workflow files. They are read first, so that a bad one fails before any long fetch."""

    def __init__(self, paths: list[Path]) -> None:
        skipped: list[Skipped] = []
        found = search_files(find_files(paths), lambda chunks: [WorkflowFile(chunks)], skipped)
        self._files = {Path(path): file for path, file in found}
        for path, reason, is_failure in skipped:
            if is_failure:
                raise ValueError(f"{path} cannot be edited: {reason}.")
        self._graphs = [
            (path, Graph(raw, str(path))) for path, f in self._files.items() for raw in f.workflows
        ]

    def unseen(self, evidence: Evidence, client: "Client | None") -> list[Graph]:
        """Workflows beside those in the runs: a specialist that never ran adds to the ceiling."""
        graphs = [graph for _, graph in self._graphs]
        if client is None:
            return graphs
        from hardwall.n8n.client import ApiError

        known = {*evidence.workflows, *(graph.id for graph in graphs)}
        pending = list(evidence.workflows.values())
        for graph in pending:
            for link in graph.of_kind(kinds.LINKS):
                if (wanted := as_id(link.choice("workflowId"))) and wanted not in known:
                    known.add(wanted)
                    try:
                        pending.append(Graph(client.workflow(wanted)))
                    except ApiError:
                        continue  # The ceiling then says which one is unknown.
                    graphs.append(pending[-1])
        return graphs

    def show_diff(self, calibration: Calibration) -> int:
        self._report(self._edit(calibration), "(not written) ")
        for advice in calibration.agents:
            for warning in advice.warnings:
                click.echo(plain(f"Warning: {advice.label}: {warning}"), err=True)
        patch = "".join(file.diff(str(path)) for path, file in self._files.items())
        print_patch(patch)
        return FINDINGS if patch else 0

    def write(self, calibration: Calibration) -> None:
        notes = self._edit(calibration)
        for path in dict.fromkeys(path for path, _ in notes):
            self._files[path].save(path)
        self._report(notes, "")

    def _edit(self, calibration: Calibration) -> list[tuple[Path, str]]:
        notes, matched = [], set()
        for path, graph in self._graphs:
            found = calibration.match(graph)
            if len(found) > 1:
                raise ValueError(
                    f"{path} could be any of {len(found)} workflows in these runs. Give the runs "
                    "of one, or a file that has the workflow's id."
                )
            if found and not is_editable(graph):
                raise ValueError(
                    f"{path} stores its nodes as text. Download the workflow from n8n."
                )
            for workflow_id in found:
                matched.add(workflow_id)
                notes += [(path, note) for note in calibration.apply(graph, workflow_id)]
        if not matched:
            names = ", ".join(f'"{g.label}"' for g in calibration.evidence.workflows.values())
            raise ValueError(f"No workflow given to --apply has the id or name of {names}.")
        for advice in calibration.agents:
            if advice.key[0] not in matched and advice.recommended not in (None, advice.limit):
                note = f"{advice.label} is in another workflow. Give that file to --apply too."
                click.echo(plain(note), err=True)
        return notes

    def _report(self, notes: list[tuple[Path, str]], prefix: str) -> None:
        for path, note in notes:
            click.echo(plain(f"{path}: {prefix}{note}"), err=True)
        if not notes:
            click.echo("Nothing to change.", err=True)
