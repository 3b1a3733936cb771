"""Reads an execution's model calls, each once, with the Model Guard's record where there is one."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from hardwall.core.tables import MODEL_GUARD_TEXTS
from hardwall.n8n import Json
from hardwall.n8n.executions.execution import Execution, RunKey, outputs_of, span_of
from hardwall.n8n.executions.node_runs import ending_of
from hardwall.n8n.executions.steps import ModelGuardEntry, ModelUsage, Spent, State
from hardwall.n8n.workflows.graph import MODEL, GraphNode

UNKNOWN_RUN = -1
_LOG_FORMAT = 1
_NOTE_OPENINGS = ["\n\n" + note.partition("{")[0] for note in MODEL_GUARD_TEXTS["note"].values()]
TOKEN_LIMITS = frozenset({"length", "max_tokens", "MAX_TOKENS", "max_output_tokens"})
_TOOL_REQUESTS = frozenset({"tool_calls", "tool_use", "function_call"})


@dataclass(slots=True)
class ModelRun:
    name: str
    order: tuple[float, int]
    """Its start, and its place among the runs of that millisecond."""
    end: float | None
    prompt: str
    usage: ModelUsage
    reply: Any = None
    wants_tools: bool = True
    state: State = "finished"
    error: str | None = None
    entry: ModelGuardEntry | None = None


SourcedRun = tuple[str, int, Json, Json]
"""A node's name, the index of one of its runs, that run, and its source."""
SourcedCall = tuple[Json, ModelRun]
"""A call, after the source that names its caller."""


def read_model_runs(runs: list[SourcedRun], execution: Execution) -> Iterable[SourcedCall]:
    """Each call among the `runs` on a model port.

    A Model Guard and a Model Selector each log the call that they pass on, so one call can have
    three runs. A fallback answer is listed too, although it is no call.
    """
    callers = {source.get("previousNode") for _, _, _, source in runs}
    guarded: list[SourcedRun] = []
    calls: dict[RunKey, SourcedCall] = {}
    for name, index, run, source in runs:
        sent = run["inputOverride"][MODEL][0][0]["json"]
        if "purpose" in sent:
            guarded.append((name, index, run, source))
        elif name not in callers:
            calls[name, index] = source, _read_model_run(name, run, sent, execution)
    if not guarded:
        return calls.values()
    paired = list(_paired(guarded, calls, {name for name, _, _, _ in runs}))
    return [*paired, *calls.values()]


def _paired(
    guarded: list[SourcedRun], calls: dict[RunKey, SourcedCall], on_port: set[str]
) -> Iterator[SourcedCall]:
    """Each run of a Model Guard with the call that it made, which is taken out of `calls`."""
    entries = [_entry_in(run) for _, _, run, _ in guarded]
    linked = [calls.pop((each["model"], each["run"]), None) if each else None for each in entries]
    # The guard links no run that was cut off by time, or that lies behind a Model Selector.
    loose = sorted(
        (call.order[1], call.order[0], key)
        for key, (source, call) in calls.items()
        if source.get("previousNode") in on_port
    )
    for (guard, _, run, source), entry, link in zip(guarded, entries, linked, strict=True):
        opening, call = run["inputOverride"][MODEL][0][0]["json"], link[1] if link else None
        (start, end), place = span_of(run), run.get("executionIndex", 0)
        if call is None and opening["purpose"] != "fallback":
            at = bisect_left(loose, (place,))
            if at < len(loose) and not (entry and loose[at][1] > end):
                _, call = calls.pop(loose.pop(at)[2])
        if entry:
            call = call or ModelRun(str(entry["model"]), (start, place), end, "", ModelUsage(None))
            _note_entry(call, guard, entry)
        if call:
            # Behind a Model Selector, the guard knows its agent but not that agent's run.
            by_name = {"previousNode": opening["agent"], "previousNodeRun": UNKNOWN_RUN}
            yield source if source.get("previousNode") == opening["agent"] else by_name, call


def _entry_in(run: Json) -> Json:
    """Empty for a run that has not ended."""
    outputs = outputs_of(run, MODEL)
    entry: Json = outputs[0][0]["json"] if outputs and outputs[0] else {}
    return entry if entry.get("format") == _LOG_FORMAT else {}


def _note_entry(call: ModelRun, guard: str, entry: Json) -> None:
    """The guard has the provider's own usage and stop reason, which n8n often loses."""
    usage, stop, spent, top = entry["usage"], str(entry["stop"]), entry["spent"], entry["top"]
    call.entry = ModelGuardEntry(
        guard,
        str(entry["purpose"]),
        str(entry["reason"]) if entry["reason"] else None,
        stop,
        int(entry["iteration"]),
        top["item"] if top["agent"] == entry["agent"] and type(top["item"]) is int else None,
        Spent(
            int(spent["modelCalls"]),
            int(spent["inputTokens"] + spent["outputTokens"]),
            None if spent["cost"] is None else float(spent["cost"]),
            bool(spent["exact"]),
        ),
        [(str(each["agent"]), str(each["reason"])) for each in entry["woundDown"]],
    )
    if usage:
        used, written = int(usage["inputTokens"]), int(usage["outputTokens"])
        is_cut = stop == "token_limit"
        call.usage = ModelUsage(call.usage.model, used, written, not usage["exact"], is_cut)
    elif stop == "error":
        call.state, call.usage.has_failed = "failed", True
    if stop == "time_limit":
        call.state = "cancelled"
    call.wants_tools = stop == "tool_call"
    # Without the guard's note, a prompt matches the others of its turn.
    for opening in _NOTE_OPENINGS if entry["reason"] else ():
        call.prompt = call.prompt.rpartition(opening)[0] or call.prompt


def _read_model_run(name: str, run: Json, sent: Json, execution: Execution) -> ModelRun:
    start, end = span_of(run)
    messages, options = sent.get("messages"), sent.get("options") or {}
    prompt = messages[0] if messages and type(messages[0]) is str else ""
    model = options.get("model") or options.get("model_name") or options.get("modelName")
    if type(model) is not str:
        model = model_named_in(execution.graph.node(name))  # Ollama's log has no options.
    order = start, run.get("executionIndex", 0)
    if run.get("error") or run.get("executionStatus", "success") != "success":
        state, _, error, _, stop, _ = ending_of(run, "model", execution)
        usage = ModelUsage(model, has_failed=state == "failed")
        return ModelRun(name, order, stop, prompt, usage, state=state, error=error)
    answer = run["data"][MODEL][0][0]["json"]
    generations = (answer.get("response") or {}).get("generations")
    generation = generations[0][0] if generations and generations[0] else {}
    reply, info = generation.get("text"), generation.get("generationInfo") or {}
    reason = stop_reason_in(info)
    is_cut, is_known = reason in TOKEN_LIMITS, reason is not None
    # n8n counts by itself when the provider reports nothing.
    if tokens := (reported := answer.get("tokenUsage")) or answer.get("tokenUsageEstimate"):
        used, written = int(tokens["promptTokens"]), int(tokens["completionTokens"])
        if reported and not is_known and written == options.get("max_tokens"):
            is_cut = is_known = True
        is_gemini = "finishReason" in info or "google_api_key" in options
        usage = ModelUsage(model, used, written, not reported, is_cut, False, is_gemini, is_known)
    else:
        usage = ModelUsage(model, hit_token_limit=is_cut, is_stop_known=is_known)
    return ModelRun(name, order, end, prompt, usage, reply, reason in _TOOL_REQUESTS or not reply)


def stop_reason_in(info: Json) -> Any:
    return (
        info.get("finish_reason")
        or info.get("stop_reason")
        or info.get("finishReason")
        or info.get("done_reason")
    )


def model_named_in(node: GraphNode | None) -> str | None:
    name = node and (node.choice("model") or node.choice("modelName") or node.choice("modelId"))
    return name.removeprefix("=") if type(name) is str and name and "{{" not in name else None
