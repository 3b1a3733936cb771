"""How many items one run of a node can get, as far as the workflow shows it."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property

from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import Graph, GraphNode, as_number, texts_in
from hardwall.n8n.workflows.traversal import reachable
from hardwall.n8n.workflows.walls import code_of


class Gives(Enum):
    """What leaves a node by one of its outputs."""

    ONE = auto()
    SEVERAL = auto()
    SAME = auto()
    """No more than the items that came in."""
    EACH = auto()
    """An item for each that came in, and perhaps more."""
    UNKNOWN = auto()


POLLING_TRIGGERS = frozenset(
    f"{name}Trigger"
    for name in (
        *("airtable", "clockify", "databricks", "e2eTestPolling", "gmail", "googleBusinessProfile"),
        *("googleCalendar", "googleDrive", "googleSheets", "microsoftOneDrive", "microsoftOutlook"),
        *("notion", "rssFeedRead", "salesforce", "seaTable", "toggl"),
    )
)
"""Triggers that start one execution with all that has arrived since they last looked."""
_ALWAYS_SEVERAL = POLLING_TRIGGERS | {"emailReadImap", "rssFeedRead", kinds.SPLIT_OUT}
_ALWAYS_ONE = kinds.MESSAGE_TRIGGERS | {
    *("manualTrigger", "scheduleTrigger", "cron", "interval", "errorTrigger", "formTrigger"),
    *("telegramTrigger", "slackTrigger", "aggregate"),
}
_ITEM_FOR_ITEM = {
    *("set", "noOp", "if", "filter", "sort", "removeDuplicates", "renameKeys", "executionData"),
    *("markdown", "dateTime", "crypto", "guardrails", "informationExtractor", "sentimentAnalysis"),
    *(kinds.SWITCH, kinds.AGENT, kinds.CLASSIFIER, kinds.OUTCOME, kinds.WALL),
}
_ONCE_FOR_EACH = kinds.VENDORS | {"httpRequest", "wait", "xml", "chainLlm", "chainRetrievalQa"}
_SINGLE_OPERATIONS = {"get", "download", "create", "update", "append", "appendOrUpdate", "pdf"}
_LIST_OPERATIONS = {
    *("getAll", "getMany", "search", "select", "splitOutItems"),
    *("csv", "ods", "xls", "xlsx", "fromFile"),
}
# n8n does not store a parameter that has its default value.
_DEFAULT_OPERATIONS = {
    "googleSheets": "read",
    "extractFromFile": "csv",
    "spreadsheetFile": "fromFile",
    "itemLists": "splitOutItems",
}
_OWN_LISTS = {("googleSheets", "read"), ("dataTable", "get")}
_FILTER = re.compile("filter|where|query|search|^q$", re.IGNORECASE)
_ITEM_VALUE = re.compile(r"\$json|\$\(|\$node|\$input")
_COLUMN_KEYS = "keyName", "lookupColumn", "column"
_UNIQUE_COLUMN = re.compile("key|id$|name|mail|number", re.IGNORECASE)
_LAST_RETURN = re.compile(r".*^return\b\s*(.*)", re.DOTALL | re.MULTILINE)
_MAPPED = re.compile(r"([\w$]+)((?:\??\.\w+(?:\([^()]*\))?)*?)\s*\.map\(")
_QUOTED = re.compile(r"""(["'`])(?:\\.|(?!\1)[^\\])*+\1?|//[^\n]*""", re.DOTALL)


class ItemFlow:
    """With `is_given_several`, another workflow is seen to start this one with several items."""

    def __init__(self, graph: Graph, *, is_given_several: bool = False) -> None:
        self._graph = graph
        self._given_several = graph.entry if is_given_several else None

    def batch_origin(self, node: GraphNode) -> GraphNode | None:
        """The node that is seen to send several items to one run of `node`, if any is."""
        return self._origins.get(node)

    def gets_one(self, node: GraphNode) -> bool:
        """Whether no run of `node` can have several items. In doubt, no."""
        return node in self._getting_one

    @cached_property
    def _getting_one(self) -> set[GraphNode]:
        in_doubt = self._spread({Gives.SEVERAL, Gives.EACH, Gives.UNKNOWN}, {Gives.SAME})
        return self._spread({Gives.ONE}, {Gives.SAME}).keys() - in_doubt.keys()

    @cached_property
    def _origins(self) -> dict[GraphNode, GraphNode]:
        return self._spread({Gives.SEVERAL}, {Gives.SAME, Gives.EACH})

    @cached_property
    def _wires(self) -> dict[GraphNode, list[tuple[Gives, list[GraphNode]]]]:
        wires = {node: _wires(self._graph, node) for node in self._graph.all_nodes}
        if entry := self._given_several:
            wires[entry] = [(Gives.SEVERAL, targets) for _, targets in wires[entry]]
        return wires

    def _spread(self, starting: set[Gives], passing: set[Gives]) -> dict[GraphNode, GraphNode]:
        """Each node that the items of a `starting` output reach, with the nearest such origin."""

        def after(node: GraphNode, wanted: set[Gives]) -> Iterator[GraphNode]:
            return (t for gives, targets in self._wires[node] if gives in wanted for t in targets)

        origins = {target: node for node in self._wires for target in after(node, starting)}
        reached = reachable(origins, lambda node: after(node, passing))
        for node, previous in reached.items():
            origins[node] = origins[previous or node]
        return origins


def is_given_a_list(graph: Graph, nodes: Iterable[GraphNode]) -> bool:
    """Whether one of `nodes` is seen to run for each entry of a list.

    What a trigger collects is no list, since each of its items is a message. Unlike `ItemFlow`,
    this reads only the few nodes that stand before `nodes`.
    """
    sent: dict[GraphNode, dict[GraphNode, Gives]] = {}

    def before(node: GraphNode, *wanted: Gives) -> Iterator[GraphNode]:
        for source in graph.sources(node):
            if source not in sent:
                sent[source] = {t: gives for gives, out in _wires(graph, source) for t in out}
            if sent[source][node] in wanted:
                yield source

    starts = (node for node in nodes if node.raw.get("executeOnce") is not True)
    return any(
        not kinds.is_trigger(source.kind)
        for node in reachable(starts, lambda node: before(node, Gives.SAME, Gives.EACH))
        for source in before(node, Gives.SEVERAL)
    )


def _wires(graph: Graph, node: GraphNode) -> list[tuple[Gives, list[GraphNode]]]:
    return [(_gives(node, output), targets) for output, targets in enumerate(graph.outputs(node))]


def _gives(node: GraphNode, output: int) -> Gives:
    if not node.enabled:
        return Gives.SAME
    gives = _loop_gives(node, output) if node.kind == kinds.LOOP else _step_gives(node)
    if node.raw.get("executeOnce") is True and gives in (Gives.SAME, Gives.EACH):
        return Gives.ONE if gives is Gives.SAME else Gives.UNKNOWN
    # An error output has at most the items that failed.
    is_error = output == 1 and node.raw.get("onError") == "continueErrorOutput"
    return Gives.UNKNOWN if is_error and gives is Gives.SEVERAL else gives


def loop_output(loop: GraphNode) -> int:
    """The output by which Loop Over Items hands out each batch."""
    return 1 if loop.version >= 3 else 0


def _loop_gives(loop: GraphNode, output: int) -> Gives:
    size = loop.get("batchSize")
    if output != loop_output(loop) or (size is None and loop.version < 3):
        return Gives.EACH
    number = as_number(1 if size is None else size)
    return Gives.UNKNOWN if number is None else Gives.ONE if number == 1 else Gives.SEVERAL


def _step_gives(node: GraphNode) -> Gives:
    kind = node.kind
    if kind in _ITEM_FOR_ITEM:
        return Gives.SAME
    if kind in _ALWAYS_ONE:
        return Gives.ONE
    if kind in _ALWAYS_SEVERAL:
        return Gives.SEVERAL
    if kind in _ONCE_FOR_EACH or (kind == kinds.EXECUTE_WORKFLOW and node.get("mode") == "each"):
        return Gives.EACH
    if kind == "code":
        return Gives.SAME if node.get("mode") == "runOnceForEachItem" else _code_gives(node)
    if kind == "limit":
        most = as_number(node.get("maxItems") or 1)
        return Gives.UNKNOWN if most is None else Gives.ONE if most == 1 else Gives.SAME
    if kind == "merge":
        return Gives.EACH if node.get("mode") in (None, "append") else Gives.UNKNOWN
    # Some shared workflows have lost all their parameters, and with them the operation.
    operation = node.text("operation") or (_DEFAULT_OPERATIONS.get(kind) if node.get() else None)
    if operation in _LIST_OPERATIONS or (kind, operation) in _OWN_LISTS:
        return Gives.UNKNOWN if _may_find_one(node) else Gives.SEVERAL
    return Gives.EACH if operation in _SINGLE_OPERATIONS else Gives.UNKNOWN


def _may_find_one(node: GraphNode) -> bool:
    """Whether a list is cut to one entry, or is a lookup by a key or by a value of the item."""
    if node.get("returnAll") is not True and as_number(node.get("limit")) == 1:
        return True
    parameters = node.get() if isinstance(node.get(), dict) else {}
    filters = [value for name, value in parameters.items() if _FILTER.search(name)]
    is_lookup = any(
        (_UNIQUE_COLUMN if key in _COLUMN_KEYS else _ITEM_VALUE).search(text)
        for _, key, text in texts_in(filters)
    )
    return is_lookup or node.get("options", "returnFirstMatch") is True


def _code_gives(node: GraphNode) -> Gives:
    """Reads only the plainest last lines: a list written out, or one made by `map`."""
    code = code_of(node)
    last = _LAST_RETURN.match(code)
    returned = last[1] if last else ""
    if returned.startswith("["):
        return Gives.SEVERAL if _lists_several(returned) else Gives.UNKNOWN
    mapped = _MAPPED.match(returned)
    if mapped is None:
        return Gives.UNKNOWN
    name, path = mapped.groups()
    declared = re.search(rf"(?:const|let|var)\s+{re.escape(name)}\s*=\s*([^;\n]*)", code)
    source = (declared[1].strip() if declared else name) + path
    if source in ("items", "$input.all()"):
        return Gives.EACH
    may_be_items = re.search(r"\.all\(|\bitems\b(?!\[)|\.slice\(|\.filter\(|^\[", source)
    return Gives.UNKNOWN if may_be_items else Gives.SEVERAL


def _lists_several(literal: str) -> bool:
    depth = 0
    for sign in re.findall(r"[][{}()]|,\s*\{", _QUOTED.sub("", literal)):
        if sign[0] == "," and depth == 1:
            return True
        depth += 1 if sign[-1] in "[{(" else -1
        if not depth:
            break
    return False
