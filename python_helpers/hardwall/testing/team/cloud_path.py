"""Recognises the guard workflow for n8n Cloud, and follows a tool through it to its specialist."""

import re

from hardwall.cloud.table import TABLE
from hardwall.core.ledger.rows import specialist_id
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import Graph, GraphNode
from hardwall.n8n.workflows.library import Library
from hardwall.n8n.workflows.walls import code_of

SPECIALIST_FIELD = "workflowInputs", "value", "specialist"
_HEADING = re.compile(r"# Hardwall \S+ guard workflow\.")
_TABLE_OF_NODE = re.compile(r"=\{\{ \$\('(.+)'\)\.first\(\)\.json\.id \}\}")


def is_guard(graph: Graph) -> bool:
    return any(_HEADING.match(code_of(node)) for node in graph.of_kind(["code"]))


def is_on_the_ledger(graph: Graph, node: GraphNode) -> bool:
    """Whether it is a Data Table node of the guard or of its Outcome, which make their table."""
    if node.raw.get("type") != "n8n-nodes-base.dataTable":
        return False
    named = _TABLE_OF_NODE.fullmatch(str(node.choice("dataTableId")))
    opener = (graph.node(named[1]) if named else None) or node
    keys = "resource", "operation", "tableName"
    return opener.kind == node.kind and [*map(opener.text, keys)] == ["table", "create", TABLE]


def guard_of(library: Library, graph: Graph, link: GraphNode) -> Graph | None:
    """The guard workflow, if that is what `link` calls."""
    target = library.target(graph, link)
    return target if isinstance(target, Graph) and is_guard(target) else None


def callee_of(library: Library, graph: Graph, link: GraphNode) -> Graph | str:
    """The workflow that does the work for `link`, or else why that is unknown."""
    if guard_of(library, graph, link) is None:
        return library.target(graph, link)
    written = link.text(*SPECIALIST_FIELD)
    try:
        wanted = written if "{{" in written else specialist_id(written.removeprefix("="))
    except ValueError:
        return "its field specialist holds no workflow's address"
    # A download may lack its id, and a specialist's workflow is often named as its tool is.
    locator = {"value": wanted, "cachedResultName": link.name}
    direct = GraphNode(link.name, kinds.WORKFLOW_TOOL, {"parameters": {"workflowId": locator}})
    return library.target(graph, direct)
