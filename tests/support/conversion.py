"""Converts canvases for the guard workflow, and reads the result."""

import copy
import json

from hardwall.lint.fixes.cloud.converting import convert
from hardwall.n8n.workflows.graph import Graph


class Converted:
    """Edits the canvases in place, and checks that a second run changes nothing."""

    def __init__(self, *canvases):
        given = [canvas.json for canvas in canvases]
        notes, new = convert([Graph(raw) for raw in given])
        self.notes = "\n".join(note for _, note in notes)
        self.workflows = [*given, *(graph.raw for graph in new)]
        once = copy.deepcopy(self.workflows)
        assert convert([Graph(raw) for raw in self.workflows])[1] == []
        assert self.workflows == once
        self.team = Graph(given[0])

    def values(self, tool, graph=None):
        return (graph or self.team).node(tool).get("workflowInputs", "value")

    def options(self, tool):
        return json.loads(self.values(tool)["options"])

    def specialist(self, tool, graph=None):
        wanted = self.values(tool, graph)["specialist"]
        return next(Graph(raw) for raw in self.workflows if raw.get("id") == wanted)
