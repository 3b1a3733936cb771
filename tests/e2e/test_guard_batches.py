"""Several items in one run of an agent, which n8n mixes up unless a guard keeps them apart."""

import re

import pytest

from hardwall.n8n.builders.parameters import Expression, from_ai
from hardwall.n8n.builders.workflow import Node
from hardwall.testing import ToolCall
from tests.support.guard_rig import AI, VERSIONS, Rig, ask, code_tool, plan

CONTINUE = {"onError": "continueRegularOutput"}


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


def customers(count):
    return [{"text": f"customer-{n}"} for n in range(count)]


def named_in(value):
    return set(re.findall(r"customer-\d+", str(value)))


def batching(size):
    return {"options": {"maxIterations": 10, "batching": {"batchSize": size}}}


def looks_up(tools):
    """Calls each of the customer's tools in a message of its own, and answers with the results."""

    def script(prompt):
        left = tools(prompt.task)[len(prompt.results) :]
        if left:
            return ask(left[0], f"Step {len(prompt.results)} for {prompt.task}")
        return " ".join(result.text for result in prompt.results) or prompt.task

    return script


def desk(n8n, version, guarded=True, **triage):
    rig = Rig(version, **triage)
    rig.agent_tool("Billing", rig.port(guarded))
    rig.plug(code_tool("Direct", task={"type": "string"}), rig.triage)
    return rig.deploy(n8n)


def record(prompt):
    return "The record of " + prompt.task.split("\n")[0]


def assert_kept_apart(run, items):
    assert all(len(named_in(call.prompt.messages)) == 1 for call in run.recording.calls())
    assert [named_in(answer) for answer in run.response.json()] == [named_in(i) for i in items]


def test_no_prompt_of_fifty_customers_holds_anothers_data(n8n, version):
    items = customers(50)
    run = desk(n8n, version).run(looks_up(lambda _: ["Billing"] * 3), items, Billing=record)
    assert_kept_apart(run, items)
    assert (run.count("Triage"), run.count("Billing")) == (50 * 4, 50 * 3)
    assert all(answer["output"].count("The record") == 3 for answer in run.response.json())


def test_agent_3_mixes_customers_up_without_the_guard(n8n):
    team = desk(n8n, 3.1, guarded=False)
    run = team.run(looks_up(lambda _: ["Billing"] * 2), customers(3), Billing=record)
    assert named_in(run.response.json()[2]) == {"customer-0", "customer-2"}


@pytest.mark.parametrize(("version", "size"), [(3.1, 1), (3.1, 3), (2.2, 1)])
def test_turns_of_any_length_and_tools_beside_the_guard_are_kept_apart(n8n, version, size):
    turns = [[], ["Direct"] * 3, ["Billing"], ["Direct", "Billing", "Direct", "Billing"]]
    items = customers(4)
    team = desk(n8n, version, parameters=batching(size))
    run = team.run(looks_up(lambda task: turns[int(task[-1])]), items, Billing=record)
    assert_kept_apart(run, items)
    assert run.count("Billing") == 3
    assert len(run.data["resultData"]["runData"]["Direct"]) == 5


def test_a_repeat_is_judged_by_its_own_items_calls(n8n, version):
    def triage(prompt):
        refund = ask("Billing", "Refund")
        between = ToolCall("Direct", {"task": "x"}) if prompt.task == "customer-0" else refund
        return plan(refund, between, refund)(prompt)

    run = desk(n8n, version).run(triage, customers(2))
    assert run.count("Billing") == 2 + 1


def test_a_tools_expressions_read_the_item_that_called_it(n8n, version):
    rig = Rig(version, settings=CONTINUE)
    guard = rig.guard(maxDelegations=Expression("{{ $('Items').item.json.budget }}"))
    both = "{{ $json.text }} {{ $('Items').item.json.text }}"
    rig.agent_tool("Billing", guard, Expression(both + " {{ $fromAI('task') }}"))
    values = {"task": from_ai("task", "What to do"), "who": Expression(both)}
    rig.workflow_tool("Sales", guard, Node("End", "n8n-nodes-base.noOp", 1), values=values)
    items = [item | {"budget": 2 + n} for n, item in enumerate(customers(3))]
    # An item with no prompt fails before its agent asks for tools.
    sent = [items[0], {"budget": 1}, *items[1:]]
    run = rig.deploy(n8n).run(looks_up(lambda _: ["Billing", "Sales"]), sent, Billing=record)
    assert [named_in(answer) for answer in run.response.json()] == [named_in(i) for i in sent]
    assert {entry["limits"]["maxDelegations"] for entry in run.log()} == {2, 3, 4}


def test_a_specialist_that_is_asked_twice_at_once_keeps_its_tools_arguments(n8n, version):
    rig = Rig(version)
    billing = rig.agent_tool("Billing", rig.guard())
    rig.agent_tool("Orders", billing)
    run = rig.deploy(n8n).run(
        plan([ask("Billing", item["text"]) for item in customers(4)]),
        Billing=looks_up(lambda _: ["Orders"] * 2),
        Orders=record,
    )
    assert [named_in(text) for text in run.texts] == [named_in(i) for i in customers(4)]


def test_agent_2_with_a_batch_size_is_stopped_before_any_model_call(n8n):
    team = desk(n8n, 2.2, parameters=batching(3))
    run = team.run(plan(), customers(3))
    assert run.count() == 0
    assert "Set Batch Size to 1" in run.error
    assert team.run(plan(), customers(1)).response.json() == [{"output": "Done"}]


def test_agent_3_with_an_approval_is_stopped_before_any_model_call(n8n):
    rig = Rig(3.1)
    approval = Node("Approval", f"{AI}.chatHitlTool", 1.2, {"message": "May I?"}, "ai_tool")
    rig.agent_tool("Billing", rig.guard(into=rig.plug(approval, rig.triage)))
    run = rig.deploy(n8n).run(plan(), customers(2))
    assert run.count() == 0
    assert "Loop Over Items" in run.error


def test_agent_1_shares_no_result_between_its_items(n8n):
    rig = Rig(1.9)
    rig.plug(code_tool("Draw", "return String(Math.random());"), rig.guard(maxDelegations=1))
    run = rig.deploy(n8n).run(plan(ToolCall("Draw", {"input": "x"})), customers(3))
    assert run.decisions() == ["passed"] * 3


@pytest.mark.parametrize("budget", [None, {}], ids=["Delegation Guard", "both guards"])
def test_a_run_of_one_item_gets_nothing_from_the_batch_before_it(n8n, budget):
    rig = Rig(3.1, loop=True, budget=budget)
    rig.agent_tool("Billing", rig.guard())
    workflow = rig.canvas.to_json("Two and one")
    (loop,) = (node for node in workflow["nodes"] if node["name"] == "Loop")
    loop["parameters"]["batchSize"] = 2
    items = customers(3)
    run = rig.deploy_json(n8n, workflow).run(
        looks_up(lambda _: ["Billing"] * 2), items, Billing=record
    )
    assert_kept_apart(run, items)
