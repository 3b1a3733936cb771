import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from hardwall.testing import HttpError, Prompt, Reply, ToolCall, ToolResult, Usage
from hardwall.testing.scripts.model import ScriptedModel


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


def ask(model, text="hi", **body):
    body = {"model": "A", "messages": [{"role": "user", "content": text}], **body}
    with requests.Session() as session:
        session.trust_env = False
        return session.post(f"{model.url}/chat/completions", json=body, timeout=30)


def test_finish_reason_and_usage_are_the_scripts(model):
    with model.play({"A": lambda _: Reply("cu", finish_reason="length", usage=Usage(7, 2))}):
        body = ask(model).json()
    assert body["choices"][0]["message"]["content"] == "cu"
    assert body["choices"][0]["finish_reason"] == "length"
    assert body["usage"] == {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9}


def test_parallel_tool_calls_are_streamed(model):
    with model.play({"A": lambda _: [ToolCall("x", {"n": 1}), ToolCall("y")]}) as recording:
        *events, done = ask(model, stream=True).text.split("\n\n")[:-1]
    first, finish, usage = (json.loads(event.removeprefix("data: ")) for event in events)
    calls = first["choices"][0]["delta"]["tool_calls"]
    assert [call["function"]["name"] for call in calls] == ["x", "y"]
    assert calls[0]["id"] != calls[1]["id"]
    assert finish["choices"][0]["finish_reason"] == "tool_calls"
    assert usage["usage"]["prompt_tokens"] == recording.calls()[0].usage.prompt_tokens
    assert done == "data: [DONE]"


def test_a_failed_call_is_recorded_without_usage(model):
    with model.play({"A": lambda _: HttpError(429, "Slow down.")}) as recording:
        response = ask(model)
    assert (response.status_code, response.json()["error"]["message"]) == (429, "Slow down.")
    assert [call.usage for call in recording.calls("A")] == [None]


def test_concurrent_calls_are_all_recorded(model):
    texts = [str(number) for number in range(40)]
    with model.play({"A": lambda prompt: prompt.task}) as recording, ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda text: ask(model, text), texts))
    assert sorted(call.answer.text for call in recording.calls()) == sorted(texts)


@pytest.mark.parametrize(
    ("scripts", "error"),
    [
        ({}, LookupError),
        ({"A": lambda _: None}, TypeError),
        ({"A": lambda _: 1 / 0}, ArithmeticError),
    ],
)
def test_a_faulty_script_fails_the_block(model, scripts, error):
    with pytest.raises(error), model.play(scripts):
        ask(model)


def test_a_prompt_shows_this_turn_only():
    def turn(text):
        call = {"id": text, "function": {"name": "look", "arguments": json.dumps({"for": text})}}
        return [
            {"role": "user", "content": [{"type": "text", "text": text}]},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": text, "content": f"found {text}"},
        ]

    prompt = Prompt({"model": "A", "messages": turn("old") + turn("new")})
    assert prompt.task == "new"
    assert prompt.results == [ToolResult(ToolCall("look", {"for": "new"}), "found new")]
