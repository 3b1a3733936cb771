"""Applies rules to workflows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from hardwall.findings import Finding, Severity
from hardwall.lint.catalog import RULES
from hardwall.lint.rule import DELEGATION, GUARD_WORKFLOW, TOOLS, Defect, Rule, Subject
from hardwall.lint.system import System
from hardwall.lint.tree import Branch, TreeDrawer
from hardwall.n8n import Json
from hardwall.n8n.ceiling.cost import FREE, Cost
from hardwall.n8n.ceiling.known_nodes import KNOWN
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import Graph, GraphNode
from hardwall.n8n.workflows.library import Fetch
from hardwall.n8n.workflows.walls import is_python

_SUPPRESSION = re.compile(r"hardwall-ignore\b(?:[ \t]*:(.*))?", re.IGNORECASE)

_RULED_KINDS = kinds.SPENDERS | {kinds.GATE, kinds.WALL}


@dataclass(slots=True)
class Report:
    """What was found in one workflow."""

    path: str
    name: str | None
    id: str | None
    lines: dict[str, int] = field(default_factory=dict)
    """The line of the file on which each node starts, where that is known."""
    ceiling: Cost = FREE
    tree: list[Branch] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    suppressed: int = 0


def lint(
    graphs: Iterable[Graph], rules: Sequence[Rule] = (*RULES.values(),), fetch: Fetch | None = None
) -> list[Report]:
    """A report on each of `graphs`, in order, then on each sub-workflow that `fetch` brought."""
    check = Checker(rules)
    reports: list[Report] = []
    linked: dict[Graph, Report] = {}
    uncallable: dict[str | None, str] = {}
    for graph in graphs:
        is_relevant = _is_relevant(graph)
        reports.append(report := Report(graph.origin, graph.name, graph.id))
        # Most workflows neither call nor can be called, and need not stay in memory.
        if not graph.kinds.isdisjoint(kinds.CALLERS) or _may_be_called(graph):
            linked[_lightened(graph, is_relevant)] = report
            report.lines = graph.lines() if is_relevant else {}
        else:
            uncallable[graph.id] = graph.label
            if is_relevant:
                check.fill(System([graph]), {graph: report})
                report.lines = graph.lines() if report.findings else {}
        del graph  # The next file is then parsed into memory that the processor has cached.

    def find(wanted: str) -> Graph | None:
        """One that was not kept is neither missing nor to be fetched and reported again."""
        if wanted in uncallable:
            return Graph({"id": wanted, "name": uncallable[wanted]})
        return fetch(wanted) if fetch else None

    system = System(linked, find)
    for graph in system.library.graphs:
        if not (graph in linked or graph in system.library.inline or graph.id in uncallable):
            reports.append(Report(graph.origin, graph.name, graph.id))
            linked[graph] = reports[-1]
    check.fill(system, linked)
    return reports


def drop_hints(reports: Iterable[Report]) -> None:
    for report in reports:
        report.findings = [f for f in report.findings if f.severity is not Severity.HINT]


def fails(reports: Iterable[Report], mildest: str) -> bool:
    """Whether a finding has the severity `mildest`, or a graver one."""
    rank = Severity(mildest).rank
    return any(finding.severity.rank <= rank for report in reports for finding in report.findings)


def _is_relevant(graph: Graph) -> bool:
    """Without a model call, Python, a gate, a wall or an unknown node, there is no report."""
    has_ruled_nodes = not (graph.kinds.isdisjoint(_RULED_KINDS) and graph.kinds <= KNOWN)
    return has_ruled_nodes or any(map(is_python, graph.of_kind(kinds.CODE)))


def _may_be_called(graph: Graph) -> bool:
    return kinds.SUB_WORKFLOW_TRIGGER in graph.kinds or (
        graph.id is not None and not graph.kinds.isdisjoint(kinds.FALLBACK_ENTRIES)
    )


def _lightened(graph: Graph, is_relevant: bool) -> Graph:
    """A copy to keep, without pinned data and notes. Of an irrelevant one, only the entry."""
    raw: Json = {key: graph.raw[key] for key in ("id", "name", "settings") if key in graph.raw}
    if is_relevant:
        raw["nodes"] = [node.raw for node in graph.all_nodes]
        raw["connections"] = graph.raw.get("connections")
    elif graph.entry:
        raw["nodes"] = [graph.entry.raw]
    return Graph(raw, graph.origin, graph.folder)


class Checker:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._needs = frozenset().union(*(rule.needs for rule in rules))
        # Workflows differ in many ways, but in few that decide which rules apply.
        self._rules_for = cache(lambda has: [r for r in rules if not has.isdisjoint(r.needs)])

    def defects(self, system: System, graph: Graph) -> Iterator[tuple[Rule, Defect]]:
        """All defects, the suppressed ones among them."""
        subject = Subject(system, graph)
        traits = {DELEGATION: subject.delegates, TOOLS: subject.tools}
        present = graph.kinds.union(filter(traits.get, traits))
        # The guard workflow is generated, and its calls are judged at the tools that make them.
        if system.library.is_guard(graph):
            present = {GUARD_WORKFLOW}
        rules = self._rules_for(self._needs.intersection(present))
        return ((rule, defect) for rule in rules for defect in rule.check(subject))

    def fill(self, system: System, reports: dict[Graph, Report]) -> None:
        for graph, report in reports.items():
            report.ceiling = system.ceilings.of_workflow(graph)
            self._record(self.defects(system, graph), report)
        for graph in system.library.inline:
            self._record(
                _moved_out(self.defects(system, graph), system, graph),
                reports[_host(system, graph)[0]],
            )
        if any(map(system.teams, reports)):
            for graph, tree in TreeDrawer(system).trees(list(reports)):
                reports[graph].tree = tree

    def _record(self, defects: Iterable[tuple[Rule, Defect]], report: Report) -> None:
        """Nodes with the same fault make one finding."""
        groups: dict[tuple[str, Severity, str, str], dict[str, None]] = {}
        for rule, defect in defects:
            if is_suppressed(rule, defect.node):
                report.suppressed += 1
                continue
            key = (
                rule.name,
                defect.severity or rule.severity,
                defect.message,
                defect.fix or rule.fix,
            )
            groups.setdefault(key, {})[defect.node.name] = None
        report.findings += [
            Finding(name, severity, list(nodes), message, fix)
            for (name, severity, message, fix), nodes in groups.items()
        ]
        report.findings.sort(key=lambda f: (f.severity.rank, not RULES[f.rule].costs_an_answer))


def is_suppressed(rule: Rule, node: GraphNode) -> bool:
    notes = node.raw.get("notes")
    return isinstance(notes, str) and any(
        match[1] is None or rule.name in re.findall(r"[\w-]+", match[1].lower())
        for match in _SUPPRESSION.finditer(notes)
    )


def _host(system: System, graph: Graph) -> tuple[Graph, GraphNode]:
    """The workflow and node of a file in which an inline workflow is written."""
    host = system.library.inline[graph]
    while host[0] in system.library.inline:
        host = system.library.inline[host[0]]
    return host


def _moved_out(
    defects: Iterable[tuple[Rule, Defect]], system: System, graph: Graph
) -> Iterator[tuple[Rule, Defect]]:
    _, node = _host(system, graph)
    for rule, defect in defects:
        if not is_suppressed(rule, defect.node):
            message = f'In its inline workflow, at "{defect.node.name}": {defect.message}'
            yield rule, defect._replace(node=node, message=message)
