"""Trace and the guard agree on when two calls are one case."""

import json

import pytest

from hardwall.core.ledger.identifiers import identifiers_differ, identifiers_in
from hardwall.trace import trace_output
from hardwall.trace.cases import same_case
from tests.support.replies import ROOT

CASES = json.loads((ROOT / "tests/conformance/cases.json").read_text("utf-8"))


def are_one(*arguments):
    steps = [{"action": {"tool": "A", "toolInput": each}, "observation": ""} for each in arguments]
    return same_case(*trace_output({"output": "", "intermediateSteps": steps}).steps("A"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["first"])
def test_under_one_topic_only_identifiers_part_two_tasks(case):
    tasks = case["first"], case["second"]
    assert identifiers_differ(*map(identifiers_in, tasks)) == case["differ"]
    assert are_one(*({"task": task, "topic": "support"} for task in tasks)) != case["differ"]


@pytest.mark.parametrize(("topic", "is_same"), [("Express_Fee ", True), ("late parcel", False)])
def test_topics_match_whatever_their_spelling(topic, is_same):
    first = {"task": "Explain the charge", "topic": "express fee"}
    assert are_one(first, {"task": "Who pays?", "topic": topic}) == is_same


def test_an_identifier_counts_in_any_argument():
    first, second = ({"task": "Refund it", "order": {"id": id}} for id in (1042, 2077))
    assert not are_one(first, second)
