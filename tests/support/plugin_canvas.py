"""Small workflows as a user would export them, for the tests of the pytest plugin."""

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
