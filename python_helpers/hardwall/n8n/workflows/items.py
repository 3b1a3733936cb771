"""How many items one run of a node can get, as far as the workflow shows it."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cached_property

from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.code_items import code_gives
from hardwall.n8n.workflows.gives import Gives
from hardwall.n8n.workflows.graph import PARSER, Graph, GraphNode, as_number, texts_in
from hardwall.n8n.workflows.traversal import reachable
from hardwall.n8n.workflows.walls import code_of, pasted_snippet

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
    *("wait", "xml", "form", "chat", "respondToWebhook", "editImage", "emailSend", "functionItem"),
    *("chainRetrievalQa", "evaluation", kinds.MESSAGE_AGENT, kinds.SWITCH, kinds.AGENT),
    *(kinds.CLASSIFIER, kinds.OUTCOME, kinds.WALL, kinds.GATE),
}
_SINGLE_OPERATIONS = {"get", "download", "create", "update", "append", "appendOrUpdate"}
_SINGLE_FILES = {"pdf", "text", "fromJson", "xml", "fromIcs", "binaryToPropery"}
_ACTION = re.compile("send|post|reply|upload|copy|move|share|edit|add|mark|set|incr|mediaUrlGet")
# The apps in which a single operation or an action gives one item. In a database, say, one update
# can give many. Each has the resources whose default operation gives a list.
_APPS = {
    **dict.fromkeys(("telegram", "slack", "whatsApp", "twilio", "googleDocs", "wordpress"), ()),
    **dict.fromkeys(("googleCalendar", "notion", "redis", "googleSheets"), ()),
    "airtable": ("base",),
    "discord": ("member",),
    "gmail": ("label", "thread"),
    "googleDrive": ("fileFolder",),
    "microsoftOutlook": ("calendar", "contact", "event", "folderMessage"),
}
_PAIRING_MERGES = {
    *("combineByPosition", "mergeByPosition", "mergeByIndex", "combineAll", "multiplex"),
    *("chooseBranch", "passThrough", "wait"),
}
_ANSWER_COUNTS = "n", "candidateCount", "sampleCount"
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
_KEEPING_ONE = {Gives.SAME, Gives.ONE_FOR_ONE}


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
        in_doubt = self._spread({Gives.SEVERAL, Gives.EACH, Gives.UNKNOWN}, _KEEPING_ONE)
        return self._spread({Gives.ONE}, _KEEPING_ONE).keys() - in_doubt.keys()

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


def list_before(
    graph: Graph, nodes: Iterable[GraphNode], running: Container[GraphNode], met: set[GraphNode]
) -> tuple[GraphNode, bool] | None:
    """The nearest node that may send one of `nodes` several items, and whether it is seen to.

    Only the `running` nodes send any, and two items can meet only at the Merge nodes in `met`.
    What a trigger collects is no list, since each of its items is a message. Unlike `ItemFlow`,
    this reads only the few nodes that stand before `nodes`.
    """
    pending = [node for node in nodes if node.raw.get("executeOnce") is not True]
    visited = set(pending)
    sent: dict[GraphNode, list[tuple[Gives, list[GraphNode]]]] = {}
    for node in pending:
        for source in graph.sources(node):
            if source not in running or kinds.is_trigger(source.kind):
                continue
            if source not in sent:
                sent[source] = _wires(graph, source)
            for gives, targets in sent[source]:
                if gives is Gives.ONE or (len(sent[source]) > 1 and node not in targets):
                    continue
                if source.kind == "merge" and gives is Gives.EACH:
                    if source in met:
                        return source, True
                elif gives not in _KEEPING_ONE:
                    return source, gives is Gives.SEVERAL
                if source not in visited:
                    visited.add(source)
                    pending.append(source)
    return None


def _wires(graph: Graph, node: GraphNode) -> list[tuple[Gives, list[GraphNode]]]:
    outputs = enumerate(graph.outputs(node))
    return [(_gives(graph, node, output), targets) for output, targets in outputs]


def _gives(graph: Graph, node: GraphNode, output: int) -> Gives:
    if not node.enabled:
        return Gives.SAME
    gives = _loop_gives(node, output) if node.kind == kinds.LOOP else _step_gives(graph, node)
    # An error output has at most the items that failed.
    if output == 1 and node.raw.get("onError") == "continueErrorOutput" and _has_one_output(node):
        gives = gives if gives is Gives.SAME else Gives.ONE_FOR_ONE
    if node.raw.get("executeOnce") is True and gives not in (Gives.ONE, Gives.SEVERAL):
        return Gives.ONE if gives in _KEEPING_ONE else Gives.UNKNOWN
    return gives


def _has_one_output(node: GraphNode) -> bool:
    return node.kind not in (kinds.LOOP, "compareDatasets")


def loop_output(loop: GraphNode) -> int:
    """The output by which Loop Over Items hands out each batch."""
    return 1 if loop.version >= 3 else 0


def _loop_gives(loop: GraphNode, output: int) -> Gives:
    size = loop.get("batchSize")
    if output != loop_output(loop) or (size is None and loop.version < 3):
        return Gives.EACH
    number = as_number(1 if size is None else size)
    return Gives.UNKNOWN if number is None else Gives.ONE if number == 1 else Gives.SEVERAL


def _step_gives(graph: Graph, node: GraphNode) -> Gives:
    kind = node.kind
    if kind in _ITEM_FOR_ITEM:
        return Gives.SAME
    if kind in _ALWAYS_ONE:
        return Gives.ONE
    if kind in _ALWAYS_SEVERAL:
        return Gives.SEVERAL
    if kind in kinds.VENDORS:
        is_single = all(node.get("options", name) in (None, 1) for name in _ANSWER_COUNTS)
        is_listing = node.text("operation").startswith("list")
        return Gives.SAME if is_single and not is_listing else Gives.EACH
    match kind:
        case "code" if node.get("mode") == "runOnceForEachItem" or pasted_snippet(node):
            return Gives.SAME
        case "code" | "function":
            return code_gives(code_of(node) or node.text("functionCode"))
        case "httpRequest":
            return _request_gives(node)
        case "merge":
            return _merge_gives(node)
        case "chainLlm":
            return _chain_gives(graph, node)
        case "limit":
            most = as_number(node.get("maxItems") or 1)
            return Gives.UNKNOWN if most is None else Gives.ONE if most == 1 else Gives.SAME
        case "summarize" if not node.get("fieldsToSplitBy"):
            return Gives.ONE
        case "convertToFile":
            return Gives.ONE_FOR_ONE
        case "html":
            # It gives an item for each entry if the field that it extracts from holds a list.
            return Gives.EACH if node.get("dataPropertyName") else Gives.ONE_FOR_ONE
        case kinds.EXECUTE_WORKFLOW if node.get("mode") == "each":
            return Gives.EACH
    return _operation_gives(node)


def _request_gives(node: GraphNode) -> Gives:
    """n8n makes an item of each entry of a JSON list, and only the server knows if one comes."""
    if node.get("options", "pagination", "pagination") is not None:
        return Gives.EACH
    if node.version < 3:
        return Gives.EACH if node.get("options", "splitIntoItems") else Gives.SAME
    response = "options", "response", "response"
    is_whole = node.get(*response, "responseFormat") in ("file", "text")
    return Gives.SAME if is_whole or node.get(*response, "fullResponse") is True else Gives.EACH


def _merge_gives(node: GraphNode) -> Gives:
    mode = node.text("mode") or "append"
    if mode == "combine":
        mode = node.text("combineBy") or node.text("combinationMode")
    is_matching = not mode and node.get("joinMode") not in ("keepNonMatches", "keepEverything")
    if is_matching or mode in _PAIRING_MERGES:
        return Gives.ONE_FOR_ONE
    return Gives.EACH if mode == "append" else Gives.UNKNOWN


def _chain_gives(graph: Graph, chain: GraphNode) -> Gives:
    """A chain makes an item of each entry if its parser gives a list."""
    for parser in reachable(graph.sources(chain, PARSER), lambda p: graph.sources(p, PARSER)):
        if parser.kind == "outputParserItemList" and parser.get("options", "numberOfItems") != 1:
            return Gives.SEVERAL
        if parser.kind == "outputParserStructured" and parser.version < 1.1:
            return Gives.EACH
    return Gives.SAME


def _operation_gives(node: GraphNode) -> Gives:
    # Some shared workflows have lost all their parameters, and with them the operation.
    if not node.get():
        return Gives.UNKNOWN
    kind = node.kind
    operation = node.text("operation") or _DEFAULT_OPERATIONS.get(kind, "")
    if operation in _LIST_OPERATIONS or (kind, operation) in _OWN_LISTS:
        if _is_cut_to_one(node):
            return Gives.ONE_FOR_ONE
        return Gives.UNKNOWN if _may_find_one(node) else Gives.SEVERAL
    if kind == "extractFromFile" and operation in _SINGLE_FILES:
        return Gives.SAME
    if kind in _APPS and (
        operation in _SINGLE_OPERATIONS
        or _ACTION.match(operation)
        or not (operation or node.get("resource") in _APPS[kind])
    ):
        return Gives.SAME
    return Gives.EACH if operation in _SINGLE_OPERATIONS else Gives.UNKNOWN


def _is_cut_to_one(node: GraphNode) -> bool:
    if node.get("options", "returnFirstMatch") is True and node.get("filtersUI", "values"):
        return True
    return node.get("returnAll") is not True and as_number(node.get("limit")) == 1


def _may_find_one(node: GraphNode) -> bool:
    """Whether it is a lookup by a key or by a value of the item."""
    parameters = node.get() if isinstance(node.get(), dict) else {}
    filters = [value for name, value in parameters.items() if _FILTER.search(name)]
    is_lookup = any(
        (_UNIQUE_COLUMN if key in _COLUMN_KEYS else _ITEM_VALUE).search(text)
        for _, key, text in texts_in(filters)
    )
    return is_lookup or node.get("options", "returnFirstMatch") is True
