"""Small workflows as a user would export them, for the tests of the pytest plugin."""

import json

from hardwall.cloud.guard import guard_workflow
from hardwall.cloud.outcome import outcome_clipboard
from hardwall.cloud.tool import specialist_tool
from hardwall.n8n.builders.workflow import Workflow

BASE, AI = "n8n-nodes-base.", "@n8n/n8n-nodes-langchain."


def node(name, kind, version=1, **parameters):
    return {"name": name, "type": kind, "typeVersion": version, "parameters": parameters}


def workflow(name, nodes, *edges, **keys):
    """Each edge is (source, target), or (source, target, port)."""
    connections = {}
    for source, target, *rest in edges:
        port = rest[0] if rest else "main"
        slots = connections.setdefault(source, {}).setdefault(port, [[]])
        slots[0].append({"node": target, "type": port, "index": 0})
    settings = {"executionOrder": "v1"}
    return {"name": name, "nodes": nodes, "connections": connections, "settings": settings, **keys}


def assistant(*extras, trigger=None, version=3.1, name="Assistant", text="={{ $json.chatInput }}"):
    """An agent on Anthropic. An extra is (node, port); on `main` it follows the agent."""
    trigger = trigger or node("Chat", f"{AI}chatTrigger", 1.3, authentication="basicAuth")
    model = node("Claude", f"{AI}lmChatAnthropic", 1.3)
    model["credentials"] = {"anthropicApi": {"id": "theirs", "name": "Anthropic"}}
    agent = node("Agent", f"{AI}agent", version, promptType="define", text=text, options={})
    edges = [
        ("Agent", extra["name"]) if port == "main" else (extra["name"], "Agent", port)
        for extra, port in extras
    ]
    nodes = [trigger, agent, model, *(extra for extra, _ in extras)]
    edges += [(trigger["name"], "Agent"), ("Claude", "Agent", "ai_languageModel")]
    return workflow(name, nodes, *edges, id=name)


def link(name, target, kind=f"{AI}toolWorkflow", version=2.2):
    return node(
        name,
        kind,
        version,
        description="Helps.",
        workflowId={"__rl": True, "mode": "id", "value": target},
    )


def called():
    return node("Called", f"{BASE}executeWorkflowTrigger", 1.1, inputSource="passthrough")


def behind_the_guard():
    """Billing and Orders on the Cloud path, the first named by the address of its page."""
    canvas, specialists = Workflow(), []
    for name, address in ("Billing", "https://n8n.example.com/workflow/"), ("Orders", ""):
        about = {"description": name, "specialist": address + name, "guard_id": "guard"}
        canvas.add(specialist_tool(name, **about), (0, 0))
        own = assistant(trigger=called(), name=name, text="={{ $json.task }}")
        specialists.append(json.loads(json.dumps(own).replace('"Agent"', f'"{name} Agent"')))
    outcome = outcome_clipboard()
    shop = assistant(*((tool, "ai_tool") for tool in canvas.to_clipboard()["nodes"]))
    shop["nodes"] += outcome["nodes"]
    onward = {"main": [[{"node": "Agent's answer", "type": "main", "index": 0}]]}
    shop["connections"] |= outcome["connections"] | {"Agent": onward}
    return [guard_workflow(id="guard"), *specialists, shop]
