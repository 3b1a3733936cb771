"""Reads the nodes that call a model by themselves: a provider's own node, and Message an Agent.

Neither has a model sub-node, so n8n stores only the sum of a run's tokens.
"""

from typing import Any

from hardwall.n8n import Json
from hardwall.n8n.executions.execution import outputs_of, span_of
from hardwall.n8n.executions.model_runs import TOKEN_LIMITS, model_named_in, stop_reason_in
from hardwall.n8n.executions.node_runs import Ending, as_arguments, failure, returned, sole
from hardwall.n8n.executions.steps import UNKEPT_ERROR, ModelUsage, Step
from hardwall.n8n.workflows.graph import TOOL, GraphNode, embedded


def _answers_in(run: Json) -> list[Json]:
    """AI Agent 2 logs all the items of a tool as one, under `response`."""
    output = outputs_of(run, TOOL) or outputs_of(run)
    items = [item["json"] for item in output[0] or ()] if output else []
    inner = items[0]["response"] if len(items) == 1 and items[0].keys() == {"response"} else items
    return [item for item in inner if type(item) is dict] if type(inner) is list else items


def _model_step(node: GraphNode, run: Json, usage: ModelUsage) -> Step:
    start, end = span_of(run)
    return Step("model", node.name, (start, 0), "finished", None, None, start, end, usage=usage)


def provider_calls(node: GraphNode, run: Json) -> list[Step]:
    """One step that stands for all the model calls of the run, if n8n stored their tokens."""
    if not (tokens := (run.get("metadata") or {}).get("tokenUsage")):
        return []
    reasons = [stop_reason_in(answer) for answer in _answers_in(run)]
    usage = ModelUsage(
        model_named_in(node),
        int(tokens["inputTokens"] or 0),
        int(tokens["outputTokens"] or 0),
        hit_token_limit=not TOKEN_LIMITS.isdisjoint(reasons),
        is_lower_bound=node.kind.startswith("googleGemini"),
        is_stop_known=all(reasons),
    )
    return [_model_step(node, run, usage)]


def _tool_ending(result: Any) -> Ending:
    """n8n stores the error that a tool throws as `{}`. A workflow's result has its status."""
    if result == {}:
        return failure(UNKEPT_ERROR, None, None)
    if type(result) is dict and "executionId" in result and result.get("status") == "error":
        return failure(result.get("error") or UNKEPT_ERROR, None, None)
    return returned(result, "tool")


def agent_work(node: GraphNode, run: Json, ending: Ending) -> tuple[Ending, list[Step]]:
    """How Message an Agent ended, and the tools and tokens that it reports."""
    answers = [answer for answer in _answers_in(run) if "finishReason" in answer]
    if not answers or ending.state != "finished":
        return ending, []
    steps: list[Step] = []
    replies = []
    for answer in answers:
        for call in embedded(answer.get("toolCalls"), list):
            name, arguments = str(call["toolName"]), as_arguments(call.get("input") or {})
            result = _tool_ending(call.get("result"))
            # Only their order is known, so none is taken for parallel to another.
            place = len(steps) + 1
            steps.append(Step("tool", name, (0, 0), *result, place, arguments=arguments))
        if tokens := answer.get("usage"):
            used, written = int(tokens["promptTokens"]), int(tokens["completionTokens"])
            usage = ModelUsage(None, used, written, False, answer["finishReason"] in TOKEN_LIMITS)
            steps.append(_model_step(node, run, usage))
        # Version 1 of the node calls the text `response`.
        text, structured = (
            answer.get("text", answer.get("response")),
            answer.get("structuredOutput"),
        )
        replies.append(text if structured is None else structured)
    is_cut = any(answer["finishReason"] == "max-iterations" for answer in answers)
    return ending._replace(state="cut-off" if is_cut else "finished", reply=sole(replies)), steps
