"""Decides whether a node can be trusted to stay inside the temporary n8n. Unknown means no."""

import re

from hardwall.cloud.table import TABLE
from hardwall.n8n import Json
from hardwall.n8n.workflows.graph import Graph, GraphNode

_BASE = """
    aggregate code compareDatasets compression convertToFile crypto cryptoTool dateTime dateTimeTool
    executionData extractFromFile filter html htmlExtract if itemLists limit markdown merge
    moveBinaryData noOp removeDuplicates renameKeys respondToWebhook set sort splitInBatches
    splitOut spreadsheetFile stopAndError summarize switch timeSaved wait xml
"""
# These AI nodes reach out only through a model or embeddings, which are judged on their own.
_AI = """
    agent agentTool chainLlm chainRetrievalQa chainSummarization chat documentBinaryInputLoader
    documentDefaultDataLoader documentJsonInputLoader guardrails informationExtractor
    memoryBufferWindow memoryManager modelSelector outputParserAutofixing outputParserItemList
    outputParserStructured retrieverContextualCompression retrieverMultiQuery retrieverVectorStore
    sentimentAnalysis textClassifier textSplitterCharacterTextSplitter
    textSplitterRecursiveCharacterTextSplitter textSplitterTokenSplitter toolCalculator toolCode
    toolThink toolVectorStore vectorStoreInMemory
"""
HARDWALL_PACKAGE = "n8n-nodes-hardwall"
# Types keep their package, because the AI package's Code node runs with n8n's own rights.
HARMLESS_TYPES = frozenset(
    f"{package}.{name}"
    for package, names in [
        ("n8n-nodes-base", _BASE),
        ("@n8n/n8n-nodes-langchain", _AI),
        (HARDWALL_PACKAGE, "contractGate delegationGuard hardWall modelGuard outcome"),
    ]
    for name in names.split()
)

_TABLE_OF_NODE = re.compile(r"=\{\{ \$\('(.+)'\)\.first\(\)\.json\.id \}\}")
_REQUEST = re.compile(
    r"\bhttpRequest|\bhelpers\s*(?:\??\.(?!\w*[Bb]inary)\w|\[)|(?:\.|=\s*)helpers\b(?!\.)"
    r"|\b(?:require|import|fetch)\("
)
# n8n 1 runs its older Python in Pyodide, which downloads packages and can make requests.
_PYODIDE_REQUEST = re.compile(
    r"\b(?:import|from)\s+(?:requests|urllib3?|httpx?|aiohttp|js|pyodide|micropip)\b"
)
# The two helpers are all that n8n's runner gives to code for reaching the network.
_DISARM = (
    "globalThis.helpers.httpRequest = globalThis.helpers.request = () => { throw new Error("
    "'Hardwall blocked a request from this code. Give the node a stub, or allow it.'); }; "
)


def risk(node: GraphNode) -> str | None:
    """How the node could reach the outside, or None if it cannot."""
    node_type = node.raw.get("type")
    if not isinstance(node_type, str) or node_type not in HARMLESS_TYPES:
        return f"its type, {node_type!r}, is not known to be harmless"
    if node.text("agent") == "sqlAgent":
        return "it queries a database"
    if node.kind == "merge" and node.text("mode") == "combineBySql":
        return "its SQL can name files and URLs"
    if node.kind == "chainSummarization" and _summary_method(node) not in ("stuff", "refine"):
        return "its Map Reduce method downloads a tokenizer"
    if node.text("language") == "python" and _PYODIDE_REQUEST.search(node.text("pythonCode")):
        return "its code imports a module that can make requests"
    # The editor keeps the code of the language that is not selected.
    code = "" if node.text("language").startswith("python") else node.text("jsCode")
    if code.startswith("="):
        return "an expression writes its code at run time"
    if request := _REQUEST.search(code):
        return f"its code can make requests ({request[0].strip('.=([ ')}...)"
    return None


def _summary_method(chain: GraphNode) -> str:
    if chain.version < 2:
        return chain.text("type")
    return chain.text("options", "summarizationMethodAndPrompts", "values", "summarizationMethod")


def is_on_the_ledger(graph: Graph, node: GraphNode) -> bool:
    """Whether it is a Data Table node of the guard or of its Outcome, which make their table."""
    if node.raw.get("type") != "n8n-nodes-base.dataTable":
        return False
    named = _TABLE_OF_NODE.fullmatch(str(node.choice("dataTableId")))
    opener = (graph.node(named[1]) if named else None) or node
    keys = "resource", "operation", "tableName"
    return opener.kind == node.kind and [*map(opener.text, keys)] == ["table", "create", TABLE]


def disarmed(node: Json) -> Json:
    """The node, unable to make a request that its code spells in a way `risk` does not know."""
    code = node["parameters"].get("jsCode")
    if not isinstance(code, str):
        return node
    # The prefix adds no line, so that errors keep their line numbers.
    return {**node, "parameters": {**node["parameters"], "jsCode": _DISARM + code}}
