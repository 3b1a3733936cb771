"""Finds the workflow that a workflow tool or an Execute Sub-workflow node calls."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from hardwall.n8n.workflows import guard_tools, kinds
from hardwall.n8n.workflows.exports import workflows_in
from hardwall.n8n.workflows.graph import Graph, GraphNode, as_id, embedded

Fetch = Callable[[str], Graph | None]
"""Gets a workflow by its id from elsewhere, such as a live n8n."""

NONE_SELECTED = "none is selected"
_OWN_ID = re.compile(r"=\s*\{\{\s*\$workflow\.id\s*\}\}\s*")


class Library:
    """The workflows at hand. `graphs` grows by those that are fetched or written inline."""

    def __init__(self, graphs: Iterable[Graph], fetch: Fetch | None = None) -> None:
        self.graphs = list(graphs)
        self.inline: dict[Graph, tuple[Graph, GraphNode]] = {}
        """For each inline workflow, the workflow and the node that hold it."""
        self.unstartable: dict[GraphNode, Graph] = {}
        """For each link to a workflow with no trigger to start it by, that workflow."""
        self._fetch = fetch
        self._targets: dict[GraphNode, Graph | str] = {}
        self._specialists: dict[GraphNode, Graph | str | None] = {}
        self._guards: dict[Graph, bool] = {}
        self._by_id: dict[str, list[Graph]] = {}
        self._without_id: dict[tuple[str, str | None], list[Graph]] = defaultdict(list)
        for graph in self.graphs:
            if graph.id is None:
                self._without_id[graph.folder, graph.name].append(graph)
            else:
                self._by_id.setdefault(graph.id, []).append(graph)

    def target(self, graph: Graph, link: GraphNode) -> Graph | str:
        """The workflow that `link` calls, or else why that is unknown."""
        if link not in self._targets:
            self._targets[link] = self._startable(link, self._find(graph, link))
        return self._targets[link]

    def callee(self, graph: Graph, link: GraphNode) -> Graph | str:
        """As `target`, but it sees through the guard workflow to the specialist."""
        return self._specialist(graph, link) or self.target(graph, link)

    def calls_guard(self, graph: Graph, tool: GraphNode) -> bool:
        """Whether the tool calls the guard workflow. If that is not at hand, its fields tell."""
        return tool.kind == kinds.WORKFLOW_TOOL and self._specialist(graph, tool) is not None

    def is_guard(self, graph: Graph) -> bool:
        if graph not in self._guards:
            self._guards[graph] = guard_tools.is_guard_workflow(graph)
        return self._guards[graph]

    def _specialist(self, graph: Graph, link: GraphNode) -> Graph | str | None:
        if link not in self._specialists:
            target, self._specialists[link] = self.target(graph, link), None
            if isinstance(target, str):
                is_guarded = guard_tools.has_guard_fields(link)
            else:
                is_guarded = link.kind == kinds.WORKFLOW_TOOL and self.is_guard(target)
            if is_guarded:
                written = guard_tools.field(link, "specialist")
                is_computed = guard_tools.is_computed(written)
                wanted = written if is_computed else guard_tools.specialist_id(link)
                self._specialists[link] = self._startable(link, self._stored(graph, wanted, ""))
        return self._specialists[link]

    def _startable(self, link: GraphNode, found: Graph | str) -> Graph | str:
        if isinstance(found, Graph) and found.entry is None:
            self.unstartable[link] = found
            return f'"{found.label}" has no trigger that another workflow can start'
        return found

    def _find(self, graph: Graph, link: GraphNode) -> Graph | str:
        source = link.get("source") or "database"
        if source == "parameter":
            return self._inline(graph, link)
        if source != "database":
            return "it is loaded from a file or URL at run time"
        wanted = as_id(link.choice("workflowId")) or ""
        return self._stored(graph, wanted, link.text("workflowId", "cachedResultName"))

    def _stored(self, graph: Graph, wanted: str, name: str) -> Graph | str:
        if _OWN_ID.fullmatch(wanted):
            return graph
        if "{{" in wanted:
            return "an expression chooses it at run time"
        if not (wanted := wanted.removeprefix("=").strip()):
            return NONE_SELECTED
        if wanted == graph.id:
            return graph
        # A download from the editor may lack the id, but the link remembers the name.
        found = self._by_id.get(wanted) or self._without_id.get((graph.folder, name))
        found = found or self._fetched(wanted)
        found = [other for other in found if other.folder == graph.folder] or found
        if len(found) == 1:
            return found[0]
        label = f'"{name}" (id {wanted})' if name else f"id {wanted}"
        return f"{len(found)} workflows could be {label}" if found else f"{label} was not found"

    def _fetched(self, wanted: str) -> list[Graph]:
        if self._fetch is not None and wanted not in self._by_id:
            graph = self._fetch(wanted)
            self._by_id[wanted] = [] if graph is None else [graph]
            self.graphs += self._by_id[wanted]
        return self._by_id.get(wanted, [])

    def _inline(self, graph: Graph, link: GraphNode) -> Graph | str:
        written = link.get("workflowJson")
        written = written.removeprefix("=") if isinstance(written, str) else written
        raw = next(workflows_in(embedded(written, dict)), None)
        if raw is None:
            return "its inline JSON is not a workflow until run time"
        inner = Graph(raw, graph.origin, graph.folder)
        self.graphs.append(inner)
        self.inline[inner] = graph, link
        return inner
