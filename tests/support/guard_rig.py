"""Builds small guarded teams, plays scripts on them and reads the guard's log."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from hardwall.cloud.steps import split_out
from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.parameters import Expression, from_ai
from hardwall.n8n.builders.workflow import Node, Workflow
from hardwall.n8n.client import ApiError
from hardwall.testing import ToolCall
from hardwall.testing.server.waiting import wait_for
from tests.support.builders import javascript_tool, loop_over_items
from tests.support.older_n8n import IS_EARLY

AI = "@n8n/n8n-nodes-langchain"
VERSIONS = (3.1, 2.2)
SPECIALISTS = ("Billing", "Orders", "Sales")
SPECIALIST_ITERATIONS = 10


def contract(status, summary="Done.", **fields):
    return json.dumps({"status": status, "summary": summary, "data": {}, "missing": []} | fields)


def answers(status, summary="Done.", **fields):
    return lambda _: contract(status, summary, **fields)


def ask(tool, task, topic=None):
    return ToolCall(tool, {"task": task} | ({} if topic is None else {"topic": topic}))


def plan(*steps):
    """An orchestrator that makes these calls, one message each, whatever it is told."""

    def script(prompt):
        made = 0
        for step in steps:
            if made == len(prompt.results):
                return step
            made += len(step) if isinstance(step, list) else 1
        return "Done"

    return script


BOUNCING = {
    "Billing": answers("out_of_scope", "Ask Orders."),
    "Orders": answers("out_of_scope", "Ask Billing."),
    "Sales": answers("out_of_scope", "Not mine."),
}


def bounce(topic):
    """An orchestrator that tries the other specialist, in new words, until a result is final."""

    def script(prompt):
        done = len(prompt.results)
        if done and '"needs_human"' in prompt.results[-1].text:
            return "A person will take over."
        return ask(SPECIALISTS[done % 2], f"Explain the fee ({done})", topic(done))

    return script


def in_turn(*replies):
    """A model that gives these replies, one for each time that it is asked."""
    left = iter(replies)
    return lambda _: next(left)


def thinks_forever(name):
    return lambda _: ToolCall(f"{name}_Think", {"input": "Hm."})


def is_wound_down(prompt):
    return "No more tools can be called" in str(prompt.messages[-1])


def obeying(script, last_words="Here is what I have."):
    """A model that follows `script` until it is told to answer."""
    return lambda prompt: last_words if is_wound_down(prompt) else script(prompt)


def told(result):
    """The contract in a tool result, inside the list that AI Agent 3 puts around any result."""
    value = json.loads(result.text)
    (value,) = value if isinstance(value, list) else [value]
    assert list(value) == ["status", "summary", "data", "missing", "hardwall"]
    return value


def in_run_order(version, calls):
    """The message that has these parallel calls run first to last."""
    return calls[::-1] if IS_EARLY and version >= 3 else calls


def entries(runs):
    """The log of a guard's runs. An early n8n numbers parallel calls against the order they ran."""
    if IS_EARLY:
        runs = sorted(runs, key=lambda run: (run["startTime"], run["executionIndex"]))
    return [run["data"]["ai_tool"][1][0]["json"] for run in runs]


def _latest(n8n, workflow_id):
    latest = next(n8n.client.executions(workflow_id, page_size=1), {})
    if IS_EARLY:
        # It does not list an execution that waits, but gives it by its id.
        listed = next(n8n.client.executions(page_size=1), {"id": 0})
        with suppress(ApiError):
            for number in count(int(listed["id"]) + 1):
                execution = n8n.client.execution(str(number))
                latest = execution if workflow_id in (None, execution["workflowId"]) else latest
    return latest


def newest(n8n, status, workflow_id=None):
    def found():
        execution = _latest(n8n, workflow_id)
        return execution if execution.get("status") == status else None

    return wait_for(f"an execution with the status {status}", found, n8n.process, 60)


def code_tool(name, code="return JSON.stringify(query);", **properties):
    """Without properties, the tool takes a plain string."""
    schema = {"type": "object", "properties": properties}
    tool = javascript_tool(name, description=name, schema=schema, code=code)
    return tool if properties else replace(tool, parameters={"description": name, "jsCode": code})


class Rig:
    """A chat, or a webhook's `items`, and the agent Triage. Tools are plugged in afterwards.

    With a `name`, it is a sub-workflow whose agent has that name and is handed a `task`. A
    `manual` one has a trigger that runs at once on a click in the editor. With a `budget`, every
    agent has a Model Guard, and the first has these parameters.
    """

    def __init__(
        self,
        version,
        *,
        loop=False,
        chat=False,
        streaming=False,
        manual=False,
        name=None,
        budget=None,
        **triage,
    ):
        self.version = version
        self.canvas = Workflow()
        self.sub_workflows = []
        self._placed = 0
        self.budget = budget
        if name:
            self.triage = self.agent(name, Expression("{{ $json.task }}"), **triage)
            trigger = nodes.sub_workflow_trigger("Task", {"task": "string"})
            self.canvas.connect(self.add(trigger), self.triage)
            return
        if manual:
            self.triage = self.agent("Triage", "Help", **triage)
            rule = {"interval": [{"field": "cronExpression", "expression": "0 0 29 2 *"}]}
            trigger = Node("Go", "n8n-nodes-base.scheduleTrigger", 1.2, {"rule": rule})
            self.canvas.connect(self.add(trigger), self.triage)
            return
        if chat:
            self.triage = self.agent("Triage", Expression("{{ $json.chatInput }}"), **triage)
            trigger = ai_nodes.chat_trigger("Chat", "chat")
            if streaming:
                trigger = replace(trigger, parameters={"options": {"responseMode": "streaming"}})
            self.canvas.connect(self.add(trigger), self.triage)
            self.plug(ai_nodes.simple_memory("Memory", turns=10), self.triage)
            return
        source = self.add(split_out("Items", "body.items"))
        self.canvas.chain(self.add(nodes.webhook("In", "in")), source)
        self.triage = self.agent("Triage", Expression("{{ $json.text }}"), **triage)
        if loop:
            over = self.add(loop_over_items("Loop"))
            self.canvas.chain(source, over, self.add(nodes.no_op("End")))
            self.canvas.connect(over, self.triage, output=1)
            self.canvas.connect(self.triage, over)
        else:
            self.canvas.connect(source, self.triage)

    def add(self, node):
        self._placed += 1
        return self.canvas.add(node, (240 * (self._placed % 6), 240 * (self._placed // 6)))

    def plug(self, tool, into):
        self.canvas.connect(self.add(tool), into)
        return tool

    def agent(self, name, prompt, parameters=None, max_iterations=10, **fields):
        agent = ai_nodes.agent(name, prompt=prompt, system="Help.", max_iterations=max_iterations)
        parameters = agent.parameters | (parameters or {})
        agent = self.add(replace(agent, version=self.version, parameters=parameters, **fields))
        self.give_model(agent)
        return agent

    def give_model(self, agent):
        port = agent
        if self.budget is not None:
            port = self.plug(ai_nodes.model_guard(f"{agent.name} Budget", **self.budget), agent)
            self.budget = {key: self.budget[key] for key in self.budget if "Price" in key}
        self.plug(ai_nodes.openai_model(f"{agent.name} Model", "any"), port)

    def end_in_outcome(self, **parameters):
        """Both of its outputs lead to the reply."""
        outcome = self.add(ai_nodes.outcome("Outcome", **parameters))
        reply = self.add(nodes.no_op("Reply"))
        self.canvas.chain(self.triage, outcome, reply)
        self.canvas.connect(outcome, reply, output=1)
        return self

    def guard(self, name="Guard", into=None, **parameters):
        return self.plug(ai_nodes.delegation_guard(name, **parameters), into or self.triage)

    def port(self, guarded, **parameters):
        """Where the tools go, in a test that is run with a guard and without."""
        return self.guard(**parameters) if guarded else self.triage

    def agent_tool(self, name, into, prompt=None, **parameters):
        tool = ai_nodes.agent_tool(
            name,
            description=f"For {name}.",
            prompt=prompt or from_ai("task", "What to do"),
            system="Help.",
            max_iterations=SPECIALIST_ITERATIONS,
        )
        tool = replace(tool, parameters=tool.parameters | parameters)
        tool = self.plug(replace(tool, version=3 if self.version >= 3 else self.version), into)
        self.give_model(tool)
        return tool

    def workflow_tool(self, name, into, *steps, values=None):
        """A sub-workflow of `steps`. With no `values` it has no input schema."""
        fields = dict.fromkeys(values or (), "string")
        trigger = nodes.sub_workflow_trigger("Task", fields)
        if not fields:
            trigger = replace(trigger, parameters={"inputSource": "passthrough"})
        canvas = Workflow()
        canvas.chain(*(canvas.add(s, (240 * n, 0)) for n, s in enumerate((trigger, *steps))))
        return self.call_workflow(canvas, name, into, values)

    def call_workflow(self, canvas, name, into, values):
        fields = dict.fromkeys(values or (), "string")
        self.sub_workflows.append(canvas.to_json(name, id=name))
        tool = ai_nodes.workflow_tool(
            name,
            description=f"For {name}.",
            workflow_id=name,
            workflow_name=name,
            fields=fields,
            values=values or {},
        )
        return self.plug(tool, into)

    def delegate_to(self, rig, into):
        """Plugs in a rig that is a sub-workflow."""
        values = {"task": from_ai("task", "What to do")}
        return self.call_workflow(rig.canvas, rig.triage.name, into, values)

    def specialist(self, mechanism, name, into):
        """A specialist whose agent is called `name`, and has one tool: Think."""
        think = Node(f"{name} Think", f"{AI}.toolThink", 1.1, {}, "ai_tool")
        if mechanism == "agent tool":
            self.plug(think, self.agent_tool(name, into))
            return
        inner = Rig(self.version, name=name, budget=self.budget)
        inner.plug(think, inner.triage)
        self.delegate_to(inner, into)

    def deploy(self, n8n, format="openai", **settings):
        workflow = self.canvas.to_json("Guarded")
        workflow["settings"] |= settings
        return self.deploy_json(n8n, workflow, format)

    def deploy_json(self, n8n, workflow, format="openai"):
        return Team(n8n, n8n.deploy(*self.sub_workflows, workflow, format=format))


def shop(
    n8n, version, mechanism, *, guarded=True, loop=False, chat=False, budget=None, **parameters
):
    rig = Rig(version, loop=loop, chat=chat, budget=budget)
    into = rig.port(guarded, **parameters)
    for name in SPECIALISTS:
        rig.specialist(mechanism, name, into)
    return (rig if budget is None else rig.end_in_outcome()).deploy(n8n)


@dataclass
class Team:
    n8n: object
    workflow: object

    def post(self, items=({"text": "Help"},)):
        return self.n8n.post(self.workflow, {"items": items})

    def ran(self, recording, response=None):
        return Run(self, response, recording)

    def run(self, triage, items=({"text": "Help"},), **scripts):
        """Specialists without a script resolve their task."""
        everyone = dict.fromkeys(SPECIALISTS, answers("resolved")) | scripts | {"Triage": triage}
        with self.n8n.model.play(everyone) as recording:
            return self.ran(recording, self.post(items))


@dataclass
class Run:
    team: Team
    response: object
    recording: object

    def count(self, *agents):
        return sum(len(self.recording.calls(agent)) for agent in agents or [None])

    def tasks(self, agent):
        return [call.prompt.task for call in self.recording.calls(agent)]

    @property
    def results(self):
        return self.recording.calls("Triage")[-1].prompt.results

    @property
    def texts(self):
        return [result.text for result in self.results]

    @property
    def contracts(self):
        return [told(result) for result in self.results]

    @property
    def data(self):
        return self.team.n8n.last_execution(self.team.workflow)["data"]

    @property
    def error(self):
        return self.data["resultData"]["error"]["message"]

    def log(self, guard="Guard"):
        return entries(self.data["resultData"]["runData"][guard])

    def decisions(self, guard="Guard"):
        """The rule of each call, or its decision where no rule applied."""
        return [entry["rule"] or entry["decision"] for entry in self.log(guard)]

    def budget_log(self, agent="Triage"):
        runs = self.data["resultData"]["runData"][f"{agent} Budget"]
        return [run["data"]["ai_languageModel"][0][0]["json"] for run in runs]

    @cached_property
    def outcomes(self):
        """The items that left the Outcome by Handled, and by Needs Attention."""
        (run,) = self.data["resultData"]["runData"]["Outcome"]
        return [[item["json"] for item in items] for items in run["data"]["main"]]

    @property
    def handled(self):
        (item,), () = self.outcomes
        return item

    @property
    def flagged(self):
        """The one item, which needs attention and still reached the customer."""
        (), (item,) = self.outcomes
        assert self.response.ok
        assert item["output"]
        return item

    @property
    def tokens(self):
        return sum(call.usage.total_tokens for call in self.recording.calls() if call.usage)
