"""Builds teams whose specialists stand behind the guard workflow, and reads what it logged."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile

import requests

from hardwall.cloud.guard import LOG_NODE, guard_workflow
from hardwall.cloud.outcome import add_outcome
from hardwall.cloud.table import TABLE
from hardwall.cloud.tool import TASK, specialist_tool
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.parameters import from_ai
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows.connections import Edge, connect
from hardwall.testing.server.waiting import wait_for
from tests.support.guard_rig import AI, SPECIALISTS, Rig, Run, Team, shop

CLOUD = "guard workflow"
"""As a test's parameter, it puts the guard workflow in the Delegation Guard's place."""
_GUARDS = {}


@dataclass
class CloudTeam(Team):
    guard_id: str

    def ran(self, recording, response=None):
        return CloudRun(self, response, recording)


class CloudRun(Run):
    def guard_runs(self):
        """The run data of each call to the guard workflow, in the order of their rows."""
        n8n = self.team.n8n
        first = int(n8n.last_execution(self.team.workflow)["id"])

        def stored():
            newest = n8n.client.executions(self.team.guard_id, page_size=4)
            calls = list(takewhile(lambda call: int(call["id"]) > first, newest))
            return all(call["stoppedAt"] for call in calls) and calls

        calls = wait_for("the guard's runs to be stored", stored, n8n.process, 10)
        runs = [call["data"]["resultData"]["runData"] for call in calls]
        return sorted(runs, key=lambda run: first_item(run, "Note the call")["id"])

    def log(self):
        return [first_item(run, LOG_NODE)["log"] for run in self.guard_runs() if LOG_NODE in run]

    def decisions(self):
        return [entry["rule"] or entry["decision"] for entry in self.log()]


class CloudRig(Rig):
    """Takes a team as it is built for the Delegation Guard, and gives it the guard workflow."""

    def __init__(self, n8n, version, **triage):
        self.guard_id, self.homes = shared_guard(n8n), {}
        super().__init__(version, **triage)

    def guard(self, specialists=None, **options):
        rows = (specialists or {"specialist": []})["specialist"]
        self.options, self.rows = options, {row["name"]: row for row in rows}
        return CLOUD

    def plug(self, tool, into):
        if into.name in self.homes:
            return self.homes[into.name].plug(tool, into)
        return super().plug(tool, into)

    def agent_tool(self, name, into, prompt=None, **parameters):
        """It moves into a sub-workflow, which shows its steps to the guard alone."""
        parameters["options"] = {"returnIntermediateSteps": True}
        self.homes[name] = home = Rig(self.version, name=name, parameters=parameters)
        self.plug_specialist(name, prompt or TASK, hideSteps=True)
        return home.triage

    def call_workflow(self, canvas, name, into, values):
        self.sub_workflows.append(canvas.to_json(name, id=name))
        return self.plug_specialist(name, values["task"] if values else from_ai("input", "Input"))

    def plug_specialist(self, name, task, **options):
        options |= self.options | self.rows.get(name, {})
        schema, example = (options.pop(key, "null") for key in ("dataSchema", "dataExample"))
        tool = specialist_tool(
            name,
            description=f"For {name}.",
            specialist=name,
            guard_id=self.guard_id,
            task=task,
            data_schema=json.loads(schema),
            data_example=json.loads(example),
            options={key: options[key] for key in options if key not in ("name", "schemaType")},
        )
        return self.plug(tool, self.triage)

    def deploy_json(self, n8n, workflow, format="openai"):
        homes = [home.canvas.to_json(name, id=name) for name, home in self.homes.items()]
        return CloudTeam(n8n, n8n.deploy(*homes, *self.sub_workflows, workflow), self.guard_id)


def rig_for(n8n, version, way, **triage):
    return CloudRig(n8n, version, **triage) if way == CLOUD else Rig(version, **triage)


def shop_for(n8n, version, way, *, loop=False, chat=False, **parameters):
    """`way` is one of the Delegation Guard's two mechanisms, or `CLOUD`."""
    if way != CLOUD:
        return shop(n8n, version, way, loop=loop, chat=chat, **parameters)
    rig = CloudRig(n8n, version, loop=loop, chat=chat)
    into = rig.guard(**parameters)
    for name in SPECIALISTS:
        rig.specialist("sub-workflow", name, into)
    return rig.deploy(n8n)


def first_item(run_data, node):
    return run_data[node][0]["data"]["main"][0][0]["json"]


@contextmanager
def ledger_table(n8n):
    """Gives a function that sends a request about the ledger's table, as the editor does."""
    with requests.Session() as session:
        session.trust_env = False

        def send(method, route, body=None):
            response = session.request(method, f"{n8n.url}/rest/{route}", json=body, timeout=60)
            response.raise_for_status()
            return response.json()["data"]

        def request(method, route="", body=None):
            tables = send("GET", "data-tables-global")["data"]
            (table,) = [table for table in tables if table["name"] == TABLE]
            path = f"projects/{table['projectId']}/data-tables/{table['id']}"
            return send(method, path + route, body)

        account = {"emailOrLdapLoginId": n8n.owner.email, "password": n8n.owner.password}
        send("POST", "login", account)
        yield request


def deploy_guard(n8n, **settings):
    return n8n.deploy(guard_workflow(settings)).id


def shared_guard(n8n):
    if n8n.url not in _GUARDS:
        _GUARDS[n8n.url] = deploy_guard(n8n)
    return _GUARDS[n8n.url]


def deploy_specialists(n8n, version, *, steps=False):
    """Their workflows' ids by name. Each has one tool: Think."""
    ids = {}
    for name in SPECIALISTS:
        rig = Rig(version, name=name, parameters={"options": {"returnIntermediateSteps": steps}})
        rig.plug(Node(f"{name} Think", f"{AI}.toolThink", 1.1, {}, "ai_tool"), rig.triage)
        ids[name] = n8n.deploy(rig.canvas.to_json(name)).id
    return ids


def cloud_team(n8n, rig, guard_id, specialists, *, outcome=False, **tool):
    for name, workflow in specialists.items():
        about = {"description": f"For {name}.", "specialist": workflow, "guard_id": guard_id}
        rig.plug(specialist_tool(name, **about, **tool), rig.triage)
    if not outcome:
        return CloudTeam(n8n, n8n.deploy(rig.canvas.to_json("Guarded")), guard_id)
    first, last = add_outcome(rig.canvas, (0, 1200))
    reply = rig.add(nodes.no_op("Reply"))
    workflow = rig.canvas.to_json("Guarded")
    connections = workflow["connections"]
    if onward := connections.pop(rig.triage.name, None):
        connections[reply.name] = onward
    connect(connections, Edge(rig.triage.name, "main", 0, first.name))
    for output in 0, 1:
        connect(connections, Edge(last.name, "main", output, reply.name))
    return CloudTeam(n8n, n8n.deploy(workflow), guard_id)
