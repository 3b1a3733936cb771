"""The kinds of node that Hardwall tells apart. A kind is a node's type without its package."""

from functools import cache

AGENT = "agent"
AGENT_TOOL = "agentTool"
MESSAGE_AGENT = "messageAnAgent"
MESSAGE_AGENT_TOOL = "messageAnAgentTool"
WORKFLOW_TOOL = "toolWorkflow"
WORKFLOW_RETRIEVER = "retrieverWorkflow"
MULTI_QUERY = "retrieverMultiQuery"
COMPRESSION = "retrieverContextualCompression"
LANGCHAIN_CODE = "langchainCode"
EXECUTE_WORKFLOW = "executeWorkflow"
SUB_WORKFLOW_TRIGGER = "executeWorkflowTrigger"
SCHEDULE_TRIGGER = "scheduleTrigger"
MCP_TRIGGER = "mcpTrigger"
LOOP = "splitInBatches"
SPLIT_OUT = "splitOut"
SWITCH = "switch"
CLASSIFIER = "textClassifier"
STICKY_NOTE = "stickyNote"
GUARD = "delegationGuard"
MODEL_GUARD = "modelGuard"
MODEL_SELECTOR = "modelSelector"
GATE = "contractGate"
WALL = "hardWall"
OUTCOME = "outcome"
APPROVAL = "approval"
"""Every human-approval tool. Their types all end in HitlTool."""

GUARD_TYPE = "n8n-nodes-hardwall.delegationGuard"
MODEL_GUARD_TYPE = "n8n-nodes-hardwall.modelGuard"
OUTCOME_TYPE = "n8n-nodes-hardwall.outcome"

AGENTS = frozenset({AGENT, AGENT_TOOL})
LINKS = frozenset({WORKFLOW_TOOL, EXECUTE_WORKFLOW})
CALLERS = LINKS | {WORKFLOW_RETRIEVER}
"""Every node that runs another workflow."""
MESSAGED_AGENTS = frozenset({MESSAGE_AGENT, MESSAGE_AGENT_TOOL})
"""Nodes that run one of n8n's first-class Agents, which has no nodes on the canvas."""
SPECIALIST_TOOLS = frozenset({AGENT_TOOL, MESSAGE_AGENT_TOOL})
"""Tools that are an agent themselves."""
WRAPPERS = frozenset({GUARD, APPROVAL})
"""Tools that hand the tools plugged into them on to their agent."""
RELAYS = frozenset({MODEL_GUARD, MODEL_SELECTOR})
"""Nodes that stand between chat models and their agent."""
CODE = frozenset({"code", "toolCode"})
BRANCHES = frozenset({"if", SWITCH, "filter", CLASSIFIER, GATE, WALL})
JOINS = frozenset({"merge", "compareDatasets"})
"""Nodes that wait for all their inputs and then run once."""
CHAT_TRIGGERS = frozenset({"chatTrigger", "manualChatTrigger"})
MESSAGE_TRIGGERS = CHAT_TRIGGERS | {"webhook"}
"""Triggers that start an execution with one item, whose sender waits for the answer."""
FALLBACK_ENTRIES = frozenset({"manualTrigger", "manualChatTrigger"})
"""Where a sub-workflow starts if it has no trigger for the purpose."""

VENDORS = frozenset(
    {"openAi", "anthropic", "googleGemini", "ollama", "alibabaCloud", "minimax", "moonshot"}
)
"""Nodes that call one provider with no model sub-node. They loop when they are given tools."""
_SERVICES = frozenset({"jinaAi", "mistralAi", "perplexity"})
_PROVIDER_TOOLS = frozenset(f"{kind}Tool" for kind in VENDORS | _SERVICES)
PROVIDERS = _SERVICES | _PROVIDER_TOOLS
"""Nodes that call one provider once, and have no port for tools."""
_SUB_CHAINS = frozenset(
    {"toolVectorStore", "outputParserAutofixing", "outputParserStructured"}
    | {MULTI_QUERY, COMPRESSION}
)
CHAINS = _SUB_CHAINS | {
    *("chainLlm", "chainRetrievalQa", "chainSummarization", "openAiAssistant"),
    *("informationExtractor", "sentimentAnalysis", CLASSIFIER, "guardrails", "evaluation"),
}
"""Nodes that call a model a fixed number of times."""
_THINKERS = AGENTS | MESSAGED_AGENTS | VENDORS | PROVIDERS | CHAINS
SPENDERS = _THINKERS | CALLERS | WRAPPERS | {MCP_TRIGGER}
"""Every node that can cause a model call, and whose calls can be counted."""
SUB_NODES = WRAPPERS | _SUB_CHAINS | _PROVIDER_TOOLS | SPECIALIST_TOOLS
SUB_NODES |= {WORKFLOW_TOOL, WORKFLOW_RETRIEVER}
"""The spenders that plug into another node and have no place on `main`."""

_AI_PACKAGE = "n8n-nodes-langchain"
# CUSTOM is the package of any node that is loaded from N8N_CUSTOM_EXTENSIONS.
_PACKAGES = ("n8n-nodes-base", _AI_PACKAGE, f"@n8n/{_AI_PACKAGE}", "n8n-nodes-hardwall", "CUSTOM")
_OTHER_TRIGGERS = frozenset({"webhook", "cron", "interval", "start", "emailReadImap"})


@cache
def kind_of(node_type: str) -> str:
    """Nodes of other packages keep their whole type, so that they pass for none of n8n's."""
    package, _, name = node_type.rpartition(".")
    if name.endswith("HitlTool"):
        return APPROVAL
    if name == "code" and package.endswith(_AI_PACKAGE):
        return LANGCHAIN_CODE
    return name if package in _PACKAGES else node_type


def is_trigger(kind: str) -> bool:
    return kind.endswith("Trigger") or kind in _OTHER_TRIGGERS


def is_node_tool(kind: str) -> bool:
    """Whether n8n makes the tool out of an ordinary node, as it does Gmail Tool."""
    return kind.endswith("Tool") and kind != "mcpClientTool"
