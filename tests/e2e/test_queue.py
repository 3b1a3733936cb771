"""The guards in queue mode, under load. `make scale` runs the mixed load with 500 executions."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node
from hardwall.testing import ToolCall
from hardwall.testing.server.waiting import wait_for
from tests.support.guard_rig import Rig, answers, ask, contract, newest, plan
from tests.support.queue_load import AT_ONCE, converse, deploy_teams, expected, outcomes, scripts
from tests.support.queue_rig import start_cluster

SHORT = 2 * AT_ONCE
EXECUTIONS = int(os.environ.get("HARDWALL_QUEUE_EXECUTIONS", SHORT))
BATCH = 100
DRIFT = 10_000_000
"""Bytes by which the two workers' heaps may differ between readings with nothing leaking."""


@pytest.fixture(scope="module")
def cluster():
    with start_cluster() as cluster:
        yield cluster


def megabytes(sizes):
    return " ".join(f"{size / 1e6:.1f}" for size in sizes)


def test_every_conversation_gets_its_own_ledger_and_budget_and_its_exact_calls(cluster):
    workers, teams = cluster.workers(2), deploy_teams(cluster.n8n)
    responses, heaps = {}, []
    with cluster.n8n.model.play(scripts(padding=10_000)) as recording:
        for done in range(0, EXECUTIONS, BATCH):
            responses |= converse(teams, min(BATCH, EXECUTIONS - done))
            heaps.append(sum(worker.heap() for worker in workers))
    print(f"\nHeaps in MB, after each {BATCH} executions: {megabytes(heaps)}")
    seen, ids = outcomes(teams, responses, recording)
    assert seen == {name: expected(name) for name in responses}
    shares = [len(worker.executions & set(ids.values())) for worker in workers]
    print(f"{len(seen)} executions, {len(recording.calls())} model calls, by worker {shares}")
    assert sum(shares) == EXECUTIONS
    assert all(shares)
    assert heaps[-1] - heaps[0] < DRIFT


def test_workers_keep_nothing_of_a_finished_turn(cluster):
    workers = cluster.workers(2)
    # Two replies a turn, so large that ledgers left behind would add twice the drift.
    padding = DRIFT // SHORT
    growth = {}
    for guarded in True, False:
        teams, heaps = deploy_teams(cluster.n8n, guarded=guarded), []
        with cluster.n8n.model.play(scripts(padding)):
            for total in AT_ONCE, SHORT:
                assert all(response.ok for response in converse(teams, total, ["healthy"]).values())
                heaps.append(sum(worker.heap() for worker in workers))
        print(f"\nHeaps in MB, before and after ({guarded=}): {megabytes(heaps)}")
        growth[guarded] = heaps[-1] - heaps[0]
    assert growth[True] - max(growth[False], 0) < DRIFT


def test_killing_a_worker_loses_only_what_it_was_running(cluster):
    (victim, survivor), teams = cluster.workers(2), deploy_teams(cluster.n8n)
    playing, held, killed = scripts(), set(), threading.Event()

    def triage(prompt):
        # With all 20 held after their first delegation, both workers have ledgers in use.
        if prompt.results and len(recording.calls()) > SHORT:
            held.add(prompt.task)
            killed.wait()
        return playing["Triage"](prompt)

    with cluster.n8n.model.play(playing | {"Triage": triage}) as recording:
        with ThreadPoolExecutor(1) as pool:
            load = pool.submit(converse, teams, SHORT)
            try:
                wait_for("every slot to be busy", lambda: len(held) == AT_ONCE, survivor)
                victim.stop()
            finally:
                killed.set()
        responses = load.result()
    seen, ids = outcomes(teams, responses, recording)
    lost = seen.keys() - ids.keys()
    print(f"\n{len(seen)} executions, {len(lost)} of them on the worker when it was killed")
    assert 0 < len(lost) == len(victim.unfinished) < AT_ONCE
    assert not victim.unfinished & survivor.executions
    for name in lost:
        outcome, ceiling = seen.pop(name), expected(name).model_calls
        assert outcome.status_code == 500
        assert all(outcome.model_calls[role] <= ceiling[role] for role in ceiling)
    assert seen == {name: expected(name) for name in seen}


def test_a_ledger_and_a_budget_outlast_a_wait_and_the_worker_that_kept_them(cluster):
    n8n, before = cluster.n8n, cluster.workers(1)
    rig = Rig(3.1, budget={})
    guard = rig.guard(maxDelegations=2)
    rig.agent_tool("Billing", guard)
    link = nodes.set_text("Link", {"url": Expression("{{ $execution.resumeUrl }}")})
    pause = Node("Wait", "n8n-nodes-base.wait", 1.1, {"resume": "webhook", "options": {}})
    reply = nodes.set_text("Reply", {"output": contract("resolved", "Yes.")})
    rig.workflow_tool("Approve", guard, link, pause, reply)
    team = rig.deploy(n8n)
    approve = ToolCall("Approve", {"input": "May I?"})
    triage = plan(ask("Billing", "Refund"), approve, approve, ask("Billing", "More"))

    with n8n.model.play({"Triage": triage, "Billing": answers("resolved")}) as recording:
        team.post()
        paused = str(newest(n8n, "waiting", team.workflow.id)["id"])
        (link_run,) = newest(n8n, "waiting")["data"]["resultData"]["runData"]["Link"]
        for worker in before:
            worker.stop()
        (fresh,) = cluster.workers(1)
        assert n8n.http.get(link_run["data"]["main"][0][0]["json"]["url"], timeout=60).ok
        newest(n8n, "success", team.workflow.id)
    run = team.ran(recording)
    assert paused in fresh.executions
    assert run.decisions() == ["allowed", "allowed", "identical_call", "max_delegations"]
    assert (run.count("Billing"), run.contracts[1]["summary"]) == (1, "Yes.")
    assert run.budget_log()[-1]["spent"]["modelCalls"] == run.count() == 6
