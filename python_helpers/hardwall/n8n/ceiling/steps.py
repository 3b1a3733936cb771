"""The model calls of a node that is no agent, and the doubt about a node that is not known."""

from hardwall.n8n.ceiling.cost import FREE, Cost, unknown
from hardwall.n8n.ceiling.known_nodes import KNOWN
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import MODEL, TOOL, Graph, GraphNode, embedded

_RESOURCES_WITHOUT_A_MODEL = ("file", "fileSearch", "conversation", "embedding", "search")
_MODEL_CHECKS = ("jailbreak", "nsfw", "topicalAlignment")
_PAUSED_TURNS = 3


def own_calls(graph: Graph, node: GraphNode) -> Cost:
    has_model = bool(graph.sources(node, MODEL))
    match node.kind:
        case "outputParserStructured":
            return Cost(1) if has_model else FREE
        case "evaluation":
            return Cost(1) if has_model and node.text("operation") == "setMetrics" else FREE
        case "guardrails":
            checks = [name for name in _MODEL_CHECKS if node.get("guardrails", name, "value")]
            checks += embedded(node.get("guardrails", "custom", "guardrail"), list)
            return Cost(len(checks)) if has_model and node.get("operation") != "sanitize" else FREE
        case "chainLlm":
            return Cost(models_tried(graph, node))
        case "informationExtractor":
            # A reply that does not parse is sent back to the model once.
            return Cost(2)
        case kinds.CLASSIFIER | "sentimentAnalysis":
            return Cost(2 if node.get("options", "enableAutoFixing") is True else 1)
        case "chainSummarization":
            # A summary takes one call for its first chunk and one to combine, and more if long.
            return Cost(2, False, doubt="a long document takes more")
        case kinds.MESSAGE_AGENT | kinds.MESSAGE_AGENT_TOOL:
            doubt = f'the agent of "{node.name}" may have specialists or a higher limit'
            return Cost(agents.MESSAGED_AGENT_ITERATIONS, False, doubt=doubt)
        case "jinaAi" | "jinaAiTool":
            return Cost(1) if node.text("resource") == "research" else FREE
        case "moonshot" | "moonshotTool" if node.get("options", "webSearch"):
            # Moonshot asks for each search as a tool call, so the node loops with no tool wired.
            rounds = agents.tool_rounds(node)
            return Cost(rounds + 1) if rounds else unknown(f'"{node.name}" may search without end')
        case "openAi" | "openAiTool" if agents.is_assistant(node):
            # An assistant may ask for functions that are stored at OpenAI, with no tool wired.
            is_asked = node.get("operation") in (None, "message")
            return Cost(agents.ASSISTANT_ITERATIONS) if is_asked else FREE
    if node.text("resource") in _RESOURCES_WITHOUT_A_MODEL:
        return FREE
    return Cost(1 + resumed_calls(node))


def models_tried(graph: Graph, node: GraphNode) -> int:
    """The requests for one answer: a fallback model repeats each that fails."""
    return 2 if node.get("needsFallback") and len(graph.sources(node, MODEL)) > 1 else 1


def resumed_calls(node: GraphNode) -> int:
    """Anthropic pauses a long search or computation, and its node asks it to go on."""
    may_pause = node.get("options", "webSearch") or node.get("options", "codeExecution")
    return _PAUSED_TURNS if may_pause and node.kind in ("anthropic", "anthropicTool") else 0


def unknown_nodes(graph: Graph) -> Cost:
    """What the nodes that are not known add: a doubt, or a gap if one has a model or tools."""
    if graph.kinds <= KNOWN:
        return FREE
    strangers = [node for node in graph.nodes if node.kind not in KNOWN]
    for node in strangers:
        if graph.sources(node, MODEL) or graph.sources(node, TOOL):
            return unknown(f'lint does not know how often "{node.name}" calls a model or a tool')
    return Cost(0, False, doubt=f'lint does not know whether "{strangers[0].name}" calls a model')
