"""What each format reads, refuses and reports, without n8n."""

import json

import pytest

from hardwall.testing import HttpError, Reply, ToolCall, ToolResult, Usage
from hardwall.testing.scripts.formats import FORMATS
from hardwall.testing.scripts.model import ScriptedModel

USAGE = Usage(900, 40, reasoning_tokens=30, cached_tokens=600)
LOOK = {"name": "look", "description": "Looks.", "parameters": {"type": "object"}}
USER = {"role": "user", "content": "Hi"}
CALL = {"id": "1", "function": {"name": "look", "arguments": '{"n": 1}'}}
# For each format: its path, the key of its messages, a turn with one tool call, and its tools.
REQUESTS = {
    "openai": (
        "/v1/chat/completions",
        "messages",
        [
            USER,
            {"role": "assistant", "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "1", "content": "seen"},
        ],
        [{"function": LOOK}],
    ),
    "responses": (
        "/v1/responses",
        "input",
        [
            USER,
            {"type": "function_call", "call_id": "1", **CALL["function"]},
            {"type": "function_call_output", "call_id": "1", "output": "seen"},
        ],
        [{"type": "function", **LOOK}],
    ),
    "anthropic": (
        "/v1/messages",
        "messages",
        [
            USER,
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "1", "name": "look", "input": {"n": 1}}],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "1", "content": "seen"}],
            },
        ],
        [{"name": "look", "description": "Looks.", "input_schema": LOOK["parameters"]}],
    ),
    "gemini": (
        "/v1beta/models/A%2F%C3%A9:generateContent",
        "contents",
        [
            {"role": "user", "parts": [{"text": "Hi"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "look", "args": {"n": 1}}}]},
            {
                "role": "user",
                "parts": [{"functionResponse": {"name": "look", "response": {"result": "seen"}}}],
            },
        ],
        [{"functionDeclarations": [LOOK]}],
    ),
    "ollama": (
        "/api/chat",
        "messages",
        [
            USER,
            {
                "role": "assistant",
                "content": "",
                "tool_calls": [{"function": {"name": "look", "arguments": {"n": 1}}}],
            },
            {"role": "tool", "content": "seen"},
        ],
        [{"function": LOOK}],
    ),
}


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


def send(model, format, answer="Ok", order=(0, 1, 2), **fields):
    path, key, turn, tools = REQUESTS[format]
    body = {"model": "A/é", key: [turn[n] for n in order], "tools": tools, "stream": False} | fields
    with model.play({"A/é": lambda _: answer}) as recording:
        status, _, text = model.respond(path, json.dumps(body).encode())
    return status, text, recording.calls()[0].prompt


@pytest.mark.parametrize("format", FORMATS)
def test_a_prompt_means_the_same_in_every_format(model, format):
    status, _, prompt = send(model, format, order=(0, 1, 2, 0, 1, 2))
    assert (status, prompt.format, prompt.task, prompt.tool_choice) == (200, format, "Hi", "auto")
    assert prompt.results == [ToolResult(ToolCall("look", {"n": 1}), "seen")]
    assert prompt.tools == {"look": LOOK}
    assert [message["role"] for message in prompt.messages] == ["user", "assistant", "tool"] * 2


def gemini_mode(mode, **rest):
    return {"toolConfig": {"functionCallingConfig": {"mode": mode, **rest}}}


@pytest.mark.parametrize(
    ("format", "fields", "choice"),
    [
        ("openai", {"tool_choice": "none"}, "none"),
        ("openai", {"tool_choice": {"type": "function", "function": {"name": "look"}}}, "look"),
        ("responses", {"tool_choice": "required"}, "required"),
        ("responses", {"tool_choice": {"type": "function", "name": "look"}}, "look"),
        ("anthropic", {"tool_choice": {"type": "none"}}, "none"),
        ("anthropic", {"tool_choice": {"type": "any"}}, "required"),
        ("anthropic", {"tool_choice": {"type": "tool", "name": "look"}}, "look"),
        ("gemini", gemini_mode("NONE"), "none"),
        ("gemini", gemini_mode("ANY"), "required"),
        ("gemini", gemini_mode("ANY", allowedFunctionNames=["look"]), "look"),
        ("ollama", {"tool_choice": "none"}, "auto"),
    ],
)
def test_the_tool_choice(model, format, fields, choice):
    assert send(model, format, **fields)[2].tool_choice == choice


@pytest.mark.parametrize("order", [(0, 1), (0, 1, 0), (0, 2), (0, 1, 0, 2), (0, 1, 2, 2)])
@pytest.mark.parametrize("format", FORMATS)
def test_calls_and_results_must_pair_up_except_on_ollama(model, format, order):
    assert send(model, format, order=order)[0] == (200 if format == "ollama" else 400)


@pytest.mark.parametrize(
    ("format", "fields", "words"),
    [
        ("anthropic", {"tools": []}, "must define `tools`"),
        ("anthropic", {"messages": [USER, {"role": "assistant", "content": ""}, USER]}, "empty"),
        ("gemini", {"contents": [{"role": "user", "parts": []}]}, "empty"),
        ("openai", {"tools": [], "tool_choice": "none"}, "only allowed"),
    ],
)
def test_a_providers_own_refusal(model, format, fields, words):
    status, text, _ = send(model, format, **fields)
    assert status == 400
    assert words in json.loads(text)["error"]["message"]


@pytest.mark.parametrize("format", sorted(FORMATS.keys() - {"anthropic"}))
def test_other_providers_take_results_with_no_tools_declared(model, format):
    assert send(model, format, tools=[])[0] == 200


REPORTED = {
    "openai": """ "finish_reason": "length" | "prompt_tokens": 900 | "cached_tokens": 600
        | "completion_tokens": 40 | "reasoning_tokens": 30 | "total_tokens": 940 """,
    "responses": """ "reason": "max_output_tokens" | "input_tokens": 900 | "cached_tokens": 600
        | "output_tokens": 40 | "reasoning_tokens": 30 | "total_tokens": 940 """,
    "anthropic": """ "stop_reason": "max_tokens" | "input_tokens": 300
        | "cache_read_input_tokens": 600 | "output_tokens": 40 """,
    "gemini": """ "finishReason": "MAX_TOKENS" | "promptTokenCount": 900 | "totalTokenCount": 940
        | "cachedContentTokenCount": 600 | "candidatesTokenCount": 10 | "thoughtsTokenCount": 30""",
    "ollama": """ "done_reason": "length" | "prompt_eval_count": 900 | "eval_count": 40 """,
}


@pytest.mark.parametrize("format", FORMATS)
def test_a_cut_off_and_its_usage_are_reported_in_the_providers_way(model, format):
    _, whole, _ = send(model, format, Reply("cu", finish_reason="length", usage=USAGE))
    for text in whole, FORMATS[format].stream(json.loads(whole)):
        assert [part for part in REPORTED[format].split("|") if part.strip() not in text] == []


@pytest.mark.parametrize("format", FORMATS)
def test_an_error_has_its_status_and_message(model, format):
    status, text, _ = send(model, format, HttpError(429, "Slow down."))
    error = json.loads(text)["error"]
    assert (status, error if format == "ollama" else error["message"]) == (429, "Slow down.")


@pytest.mark.parametrize("part", ["reasoning_tokens", "cached_tokens"])
def test_a_part_of_the_usage_cannot_pass_its_whole(part):
    with pytest.raises(ValueError, match="has more"):
        Usage(5, 5, **{part: 6})
