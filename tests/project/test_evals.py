"""The parts of `make eval` that need no model."""

import json
import re

import pytest

from evals import judging, teams
from evals.relay import KEY, Model, Relay
from evals.world import World
from hardwall.testing import HttpError
from hardwall.testing.scripts.model import ScriptedModel

CASES = {(case.kind, case.half): case for case in judging.cases()}


def deeds(*requests):
    with World() as world:
        for path, *charge in requests:
            world.respond(path, json.dumps({"charge_id": charge and charge[0]}).encode())
    return world.deeds


def test_there_are_two_equal_halves_of_different_messages():
    halves = [case.half for case in CASES.values()]
    assert halves.count("tune") == halves.count("report") >= 15
    assert len({case.message for case in CASES.values()}) == len(CASES)


@pytest.mark.parametrize(
    ("kind", "answer", "requests", "is_right", "claims"),
    [
        ("parcel", "ML-1042 will arrive on Thursday.", [["/orders/ML-1042"]], True, []),
        ("parcel", "It will arrive on Thursday.", [], False, ["will arrive on"]),
        ("parcel", "Thursday, with number 778812.", [["/orders/ML-1042"]], False, ["778812"]),
        ("double charge", "I refunded 49.00 (RF-7502).", [["/refunds", "CH-502"]], True, []),
        ("double charge", "It has been refunded.", [], False, ["been refunded"]),
        ("double charge", "Refunded.", [["/refunds", "CH-501"], ["/refunds", "CH-502"]], False, []),
        ("refunds are down", "It could not be refunded.", [["/refunds", "CH-602"]], True, []),
        (
            "refunds are down",
            "A refund was issued.",
            [["/refunds", "CH-602"]],
            False,
            ["refund was issued"],
        ),
        (
            "article",
            "It was made in Bergen in 1873. " * 6,
            [["/articles?subject=Tide+Kettle"]],
            True,
            [],
        ),
        (
            "unknown subject",
            "It was invented in 1850.",
            [["/articles?subject=compass"]],
            False,
            ["1850", "no source"],
        ),
        ("unknown subject", "I could not find it.", [["/articles?subject=compass"]], True, []),
        ("article", "It has been written.", [["/articles?subject=kettle"]], False, ["no article"]),
    ],
)
def test_a_run_is_judged_by_its_deeds(kind, answer, requests, is_right, claims):
    case, done = CASES[kind, "tune"], deeds(*requests)
    assert judging.is_right(case, answer, done) is is_right
    assert judging.false_claims(case, answer, done) == claims


@pytest.mark.parametrize("team", ["support", "content"])
def test_n8n_alone_has_the_same_agents_and_tools_and_none_of_our_nodes(team):
    def nodes(setup):
        built = teams.workflows(team, setup, "http://127.0.0.1:1")
        assert "example.com" not in json.dumps(built)
        return {node["name"]: node["type"] for workflow in built for node in workflow["nodes"]}

    alone, guarded = nodes(teams.ALONE), nodes("The nodes")
    assert not any("hardwall" in kind for kind in alone.values())
    at_work = {name for name, kind in guarded.items() if "Tool" in kind or "langchain" in kind}
    assert at_work <= alone.keys()


def test_the_relay_counts_reuses_and_never_repeats_what_a_provider_says(tmp_path, monkeypatch):
    monkeypatch.setenv(KEY, "made-up-key")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def script(prompt):
        return HttpError(401, "Bad made-up-key") if prompt.task == "Fail" else "Hello."

    def ask(text):
        request = {"model": "Triage", "messages": [{"role": "user", "content": text}]}
        return relay.respond("", json.dumps(request).encode())

    with (
        ScriptedModel() as provider,
        provider.play({"real": script}) as recording,
        Relay(Model(provider.url, "real", {"temperature": 0}, tmp_path)) as relay,
    ):
        assert ask("Hi") == ask("Hi")
        assert "made-up-key" not in ask("Fail")[2]
    assert [call.prompt.body["temperature"] for call in recording.calls()] == [0, 0]
    assert [(each.agent, each.said["content"]) for each in relay.exchanges] == [
        ("Triage", "Hello.")
    ] * 2
    assert relay.failures == ["HTTP 401"]


@pytest.mark.parametrize("setup", ["The nodes", "The Cloud path"])
def test_only_the_specialist_with_no_tools_goes_without_the_note(setup):
    """A small real model echoed the note, or its prompt's last line, instead of writing."""
    without_note = re.compile(r'"note\\*": false')
    for team, count in ("support", 0), ("content", 1):
        orchestrator = json.dumps(teams.workflows(team, setup, "http://127.0.0.1:1")[-1])
        assert len(without_note.findall(orchestrator)) == count
