"""The committed example, in real n8n, on both generations of the AI Agent node."""

import json

import pytest

from examples import demo, scenarios
from examples.scenarios import ESCALATION, Scenario
from examples.variants import load_team
from hardwall.team.wording import ENGLISH
from hardwall.testing import HttpError, ToolCall
from tests.support import example_faults

REFUNDED = "We refunded 49 EUR (refund RF-7001)."


@pytest.fixture(scope="module", params=[3.1, 2.2])
def version(request):
    return request.param


@pytest.fixture
def team(hardwall_team, version):
    return hardwall_team(load_team(agent_version=version))


def play(team, scenario, session=None):
    run = team.run(scenario.message, models=scenario.scripts, session=session)
    assert run.trace.model_calls == len(run.model.calls()), run
    return run.response, run.model


def sent_to_orchestrator(recording):
    """The contracts in the orchestrator's last prompt. n8n sends each as a list of one item."""
    results = recording.calls("Triage Agent")[-1].prompt.results
    return [contract for result in results for contract in json.loads(result.text)]


def test_ping_pong_without_the_helpers_runs_to_the_limit(hardwall_team, version):
    bare = hardwall_team(load_team(helpers=False, agent_version=version))
    response, recording = play(bare, scenarios.PING_PONG)
    assert len(recording.calls()) == 20
    if version == 3.1:
        assert response.status_code == 500
    else:
        assert response.json() == {"output": "Agent stopped due to max iterations."}


def test_ping_pong_ends_in_an_escalation(team):
    response, recording = play(team, scenarios.PING_PONG)
    assert response.json() == {"output": ESCALATION}
    assert len(recording.calls()) == 5
    bounce, refusal = sent_to_orchestrator(recording)
    assert bounce["status"] == "out_of_scope"
    assert (refusal["status"], refusal["hardwall"]["reason"]) == ("needs_human", "max_attempts")


def test_a_third_topic_for_one_specialist_is_served(team):
    def triage(prompt):
        calls = [ToolCall("Sales", {"task": f"Price {n}.", "topic": f"{n}"}) for n in range(3)]
        return "Done" if prompt.results else calls

    response, recording = play(team, Scenario("Parallel", "Hello", {"Triage": triage}))
    assert [contract["status"] for contract in sent_to_orchestrator(recording)] == ["resolved"] * 3
    assert response.json() == {"output": "Done"}


def test_two_topics_are_served_in_full(team):
    response, recording = play(team, scenarios.TWO_TOPICS)
    assert response.json() == {"output": f"{REFUNDED} Your parcel arrives in 2 days."}
    verdicts = [(c["status"], c["hardwall"]["ok"]) for c in sent_to_orchestrator(recording)]
    assert verdicts == [("resolved", True)] * 2


def test_each_message_of_a_chat_has_a_new_budget_and_only_triage_remembers(team, version):
    question = Scenario("Sales", "What is the price of a floor lamp?", {})
    for _ in range(3):
        response, recording = play(team, question, session=f"chat-{version}")
        assert response.json() == {"output": "The Heron floor lamp costs 129 EUR."}
    for agent, turns in [("Triage Agent", 3), ("Sales Agent", 1)]:
        roles = [message["role"] for message in recording.calls(agent)[0].prompt.messages]
        assert roles.count("user") == turns


def test_the_model_is_offered_a_described_task_and_no_counter(team):
    _, recording = play(team, Scenario("Hello", "Hello", {"Triage": lambda _: "Hello"}))
    tools = recording.calls()[0].prompt.tools
    assert sorted(tools) == ["Billing", "Orders", "Sales"]
    for tool in tools.values():
        assert list(tool["parameters"]["properties"]) == ["task", "topic"]
        assert "cannot see the chat" in tool["parameters"]["properties"]["task"]["description"]


def test_a_fenced_reply_is_recovered(team):
    response, recording = play(team, example_faults.FENCED)
    (contract,) = sent_to_orchestrator(recording)
    assert (contract["status"], contract["summary"]) == ("resolved", REFUNDED)
    assert "code_fence" in contract["hardwall"]["repairs"]
    assert response.json() == {"output": REFUNDED}


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        (scenarios.TRUNCATED, "truncated"),
        (example_faults.PROVIDER_ERROR, "agent_error"),
        (example_faults.ENDLESS_SPECIALIST, "max_iterations"),
        (scenarios.UNPROVEN_REFUND, "invalid_data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_reaches_the_orchestrator_with_its_reason(team, scenario, reason):
    response, recording = play(team, scenario)
    (contract,) = sent_to_orchestrator(recording)
    assert (contract["status"], contract["hardwall"]["reason"]) == ("needs_human", reason)
    assert response.json() == {"output": ESCALATION}


def test_a_blank_task_never_reaches_the_specialist(team):
    def triage(prompt):
        return "What do you need?" if prompt.results else ToolCall("Sales", {"task": " "})

    _, recording = play(team, Scenario("Blank", "Hello", {"Triage": triage}))
    (contract,) = sent_to_orchestrator(recording)
    assert contract["hardwall"]["reason"] == "invalid_arguments"
    assert recording.calls("Sales Agent") == []


@pytest.mark.parametrize(
    ("answer", "specialist_calls"),
    [(HttpError(400, "No credit left."), 0), (ToolCall("Billing", {"task": "Refund it."}), 1)],
    ids=["fails", "ignores every refusal"],
)
def test_a_broken_orchestrator_leaves_the_fallback_reply(team, answer, specialist_calls):
    faults = {**scenarios.PING_PONG.faults, "Triage": lambda _: answer}
    response, recording = play(team, Scenario("Broken", "Hello", faults))
    assert response.json() == {"output": ENGLISH.fallback}
    assert len(recording.calls("Billing Agent")) == specialist_calls


def test_the_demo_shows_the_calls_and_the_replies(n8n):
    _, helpers, calls, received = (list(column.cells) for column in demo.compare(n8n).columns)
    assert (helpers[:3], calls[:3]) == (["none", "Python", "guard"], ["20", "5", "5"])
    received = [text.plain for text in received]
    assert received[0].startswith("HTTP 500")
    assert received[1:3] == [ESCALATION] * 2
    stubborn, invented, all_done = slice(3, 6), slice(12, 15), slice(18, 21)
    assert calls[stubborn] == ["20", "12", "6"]
    assert received[stubborn][1:] == [ENGLISH.fallback, ESCALATION]
    assert "RF-4242" in received[invented][0]
    assert received[invented][1:] == [ESCALATION] * 2
    assert received[all_done] == ["All done!", ESCALATION, ESCALATION]
