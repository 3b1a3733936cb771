"""Reads the runs of chat model nodes. Each is one model call."""

from typing import NamedTuple

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import span_of
from hardwall.n8n.executions.results import set_error
from hardwall.n8n.executions.steps import Step
from hardwall.n8n.workflows.graph import MODEL

# LangChain logs a prompt as one text, with these marks before the messages.
HUMAN, AI = "\nHuman: ", "\nAI: "
_TOKEN_LIMITS = frozenset({"length", "max_tokens", "MAX_TOKENS", "max_output_tokens"})
_TOOL_REQUESTS = frozenset({"tool_calls", "tool_use", "function_call"})


class ModelCall(NamedTuple):
    order: tuple[float, int]
    step: Step
    prompt: str
    wants_tools: bool


def read_model_call(name: str, run: Json, unfinished: Step) -> ModelCall:
    start, end = span_of(run)
    step = Step("model", name, "finished", start, end)
    sent = run["inputOverride"][MODEL][0][0]["json"]
    messages, options = sent.get("messages"), sent.get("options") or {}
    model = options.get("model") or options.get("model_name") or options.get("modelName")
    step.model = model if type(model) is str else None
    reason = None
    if run.get("error"):
        set_error(step, run["error"])
    elif run.get("executionStatus", "success") != "success":
        step.state, step.end = unfinished.state, unfinished.end
    else:
        answer = run["data"][MODEL][0][0]["json"]
        usage = answer.get("tokenUsage")
        if usage is None:
            # n8n counts by itself when the provider reports nothing.
            usage = answer.get("tokenUsageEstimate")
            step.is_estimate = usage is not None
        if usage is not None:
            step.input_tokens = int(usage["promptTokens"])
            step.output_tokens = int(usage["completionTokens"])
        generations = (answer.get("response") or {}).get("generations")
        if generations and generations[0]:
            step.reply = generations[0][0].get("text")
            if info := generations[0][0].get("generationInfo"):
                reason = (
                    info.get("finish_reason")
                    or info.get("stop_reason")
                    or info.get("finishReason")
                    or info.get("done_reason")
                )
                step.hit_token_limit = reason in _TOKEN_LIMITS
    prompt = messages[0] if messages and type(messages[0]) is str else ""
    order = start, run.get("executionIndex", 0)
    return ModelCall(order, step, prompt, reason in _TOOL_REQUESTS or not step.reply)


def message_in(prompt: str) -> str | None:
    """The message that is being answered: the last one, since memory comes before it."""
    _, mark, rest = prompt.rpartition(HUMAN)
    if not mark and not prompt.startswith(HUMAN[1:]):
        return None
    return (rest if mark else rest[len(HUMAN) - 1 :]).partition(AI)[0]
