"""Builds teams whose specialists stand behind the guard workflow, and reads what it logged."""

from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile

import requests

from hardwall.cloud.guard import LOG_NODE, guard_workflow
from hardwall.cloud.outcome import add_outcome
from hardwall.cloud.table import TABLE
from hardwall.cloud.tool import specialist_tool
from hardwall.n8n.builders import nodes
from hardwall.n8n.builders.workflow import Node
from hardwall.n8n.workflows.connections import Edge, connect
from hardwall.testing.server.waiting import wait_for
from tests.support.guard_rig import AI, SPECIALISTS, Rig, Run, Team


@dataclass
class CloudTeam(Team):
    guard_id: str

    def ran(self, recording, response=None):
        return CloudRun(self, response, recording)


class CloudRun(Run):
    def log(self):
        """The entry of each call that the guard workflow answered, in the order of their rows."""
        n8n = self.team.n8n
        first = int(n8n.last_execution(self.team.workflow)["id"])

        def stored():
            newest = n8n.client.executions(self.team.guard_id, page_size=4)
            calls = list(takewhile(lambda call: int(call["id"]) > first, newest))
            return all(call["stoppedAt"] for call in calls) and calls

        calls = wait_for("the guard's runs to be stored", stored, n8n.process, 10)
        runs = [call["data"]["resultData"]["runData"] for call in calls]
        runs.sort(key=lambda run: first_item(run, "Note the call")["id"])
        return [first_item(run, LOG_NODE)["log"] for run in runs if LOG_NODE in run]

    def decisions(self):
        return [entry["rule"] or entry["decision"] for entry in self.log()]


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
