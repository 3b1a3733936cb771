"""Writes a calibration into workflow files."""

from collections.abc import Sequence
from pathlib import Path

from hardwall.calibrate.calibration import Calibration
from hardwall.files.finding import find_files
from hardwall.n8n.workflows.editing import is_editable
from hardwall.n8n.workflows.sources import WorkflowSource
from hardwall.n8n.workflows.workflow_file import save_files


class Targets:
    """The workflow files. They are read first, so that a bad one fails before any long fetch."""

    def __init__(self, paths: Sequence[Path]) -> None:
        source = WorkflowSource()
        self.files, self.graphs = source.open(find_files(paths))
        for path, reason, _ in source.failures:
            raise ValueError(f"{path} cannot be edited: {reason}.")

    def diff(self) -> str:
        return "".join(file.diff(path) for path, file in self.files.items())

    def save(self) -> None:
        save_files({Path(path): file for path, file in self.files.items()})

    def edit(self, calibration: Calibration, label: str = "") -> list[str]:
        """Set the limits in memory, and say what was done or left, each change after `label`."""
        notes, matched = [], set()
        for graph in self.graphs:
            path, found = graph.origin, calibration.match(graph)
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
                notes += [
                    f"{path}: {label}{done}" for done in calibration.apply(graph, workflow_id)
                ]
        if not matched:
            names = ", ".join(f'"{g.label}"' for g in calibration.evidence.workflows.values())
            raise ValueError(f"No workflow given to --apply has the id or name of {names}.")
        elsewhere = [
            f"{calibration.label((each.workflow_id, each.node))} is in another workflow. "
            "Give that file to --apply too."
            for each in calibration.suggestions.values()
            if each.node and each.workflow_id not in matched and each.suggested != each.current
        ]
        return list(dict.fromkeys(elsewhere + (notes or ["Nothing to change."])))
