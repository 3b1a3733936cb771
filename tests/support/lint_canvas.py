"""Builds the workflows that the lint tests read, and that n8n can also run."""

import copy
from functools import cache

from hardwall.cloud.guard import guard_workflow
from hardwall.cloud.tool import specialist_tool
from hardwall.lint.catalog import choose
from hardwall.lint.fixes.fixing import edit
from hardwall.lint.run import lint
from hardwall.n8n.builders.clipboard import HARDWALL_OK
from hardwall.n8n.builders.nodes import if_true
from hardwall.n8n.builders.parameters import encode, from_ai
from hardwall.n8n.workflows.graph import Graph
from hardwall.snippets.bundle import build_snippet

AI, BASE = "@n8n/n8n-nodes-langchain.", "n8n-nodes-base."
TASK = encode(from_ai("task", "The goal and every fact, written so that it stands alone."))
VERSIONS = {2: (2.2, 2.2), 3: (3.1, 3)}
COUNTER = "={{ $runIndex + 1 }}"


class Canvas:
    """Each method adds a node and returns its name. `generation` is that of the agents."""

    def __init__(self, name="Team", *, id=None, generation=3, **settings):
        self.generation = generation
        self.json = {"name": name, "nodes": [], "connections": {}}
        self.json["settings"] = {"executionOrder": "v1", "executionTimeout": 120, **settings}
        if id:
            self.json["id"] = id
        self._nodes = {}

    def __getitem__(self, name):
        return self._nodes[name]

    def add(self, name, type, version=1, parameters=None, **settings):
        position = [len(self._nodes) % 6 * 320, len(self._nodes) // 6 * 240]
        node = {"name": name, "type": type, "typeVersion": version, "position": position}
        self._nodes[name] = {**node, "parameters": parameters or {}, **settings}
        self.json["nodes"].append(self._nodes[name])
        return name

    def wire(self, source, target, port="main", output=0, index=0):
        outputs = self.json["connections"].setdefault(source, {}).setdefault(port, [])
        outputs += [[] for _ in range(output + 1 - len(outputs))]
        outputs[output].append({"node": target, "type": port, "index": index})
        return source

    def step(self, name, kind, after, parameters=None, version=1, output=0, **settings):
        self.add(name, kind if "." in kind else BASE + kind, version, parameters, **settings)
        self.wire(after, name, output=output)
        return name

    def chat(self):
        return self.add("Chat", AI + "chatTrigger", 1.3, {"options": {}})

    def entry(self):
        fields = [{"name": "task"}, {"name": "attempt", "type": "number"}]
        parameters = {"workflowInputs": {"values": fields}}
        return self.add("Called", BASE + "executeWorkflowTrigger", 1.1, parameters)

    def _thinker(self, name, kind, version, parameters, limit, prompt, settings):
        options = {"systemMessage": prompt} if prompt else {}
        options |= {} if limit is None else {"maxIterations": limit}
        self.add(name, AI + kind, version, {**parameters, "options": options}, **settings)
        model = self.add(f"{name} Model", AI + "lmChatOpenAi", 1.2, {"model": f"model-{name}"})
        self.wire(model, name, "ai_languageModel")
        return name

    def agent(self, name, after=None, limit=None, prompt="", output=0, **settings):
        parameters = {"promptType": "define", "text": "={{ $json.chatInput ?? 'Go on.' }}"}
        version = VERSIONS[self.generation][0]
        self._thinker(name, "agent", version, parameters, limit, prompt, settings)
        if after:
            self.wire(after, name, output=output)
        return name

    def specialist(self, name, of, limit=None, prompt="", about=None, task=TASK, **settings):
        about = f"For {name} cases. Not for anything else." if about is None else about
        parameters = {"toolDescription": about, "text": task}
        version = VERSIONS[self.generation][1]
        self._thinker(name, "agentTool", version, parameters, limit, prompt, settings)
        return self.wire(name, of, "ai_tool")

    def workflow_tool(self, name, of, target, inputs=None, **settings):
        inputs = {"task": TASK} if inputs is None else inputs
        schema = [
            {"id": key, "displayName": key, "type": "number" if key == "attempt" else "string"}
            for key in inputs
        ]
        parameters = {
            "description": f"For {name} cases. Not for anything else.",
            "workflowId": {"__rl": True, "mode": "id", "value": target},
            "workflowInputs": {"mappingMode": "defineBelow", "value": inputs, "schema": schema},
        }
        self.add(name, AI + "toolWorkflow", 2.2, parameters, **settings)
        return self.wire(name, of, "ai_tool")

    def tool(self, name, of, kind=AI + "toolCalculator", parameters=None, version=1, **settings):
        return self.wire(self.add(name, kind, version, parameters, **settings), of, "ai_tool")

    def guard(self, of, name="Guard", **parameters):
        return self.tool(name, of, "n8n-nodes-hardwall.delegationGuard", parameters)

    def fallback(self, of):
        self[of]["parameters"]["needsFallback"] = True
        model = self.add(f"{of} Fallback", AI + "lmChatOpenAi", 1.2, {"model": "fallback"})
        return self.wire(model, of, "ai_languageModel", index=1)

    def model_guard(self, model, name, **parameters):
        """It takes over the model's wires."""
        connections = self.json["connections"]
        connections[name] = connections.pop(model, {})
        self.add(name, "n8n-nodes-hardwall.modelGuard", 1, parameters)
        self.wire(model, name, "ai_languageModel")
        return name

    def guard_models(self, **parameters):
        """Gives every model a Model Guard, and returns the canvas."""
        for model in [name for name in self._nodes if name.endswith(" Model")]:
            self.model_guard(model, f"{model} Guard", **parameters)
        return self

    def memory(self, of):
        return self.wire(self.add(f"{of} Memory", AI + "memoryBufferWindow", 1.3), of, "ai_memory")


def team(*limits, boss=None, generation=3, guard=None, **settings):
    """An orchestrator, Boss, with the specialists S1, S2 and so on, each of which has a tool."""
    canvas = Canvas(generation=generation)
    holder = canvas.agent("Boss", canvas.chat(), boss, **settings)
    if guard is not None:
        holder = canvas.guard(holder, **guard)
    for number, limit in enumerate(limits, 1):
        canvas.tool(f"Sum{number}", canvas.specialist(f"S{number}", holder, limit))
    return canvas


def sub_workflow(id, limit=None, generation=3):
    """A specialist's own workflow, whose agent is named after the id."""
    canvas = Canvas(f"Sub {id}", id=id, generation=generation)
    canvas.tool("Sum", canvas.agent(id, canvas.entry(), limit))
    return canvas


def reports(*canvases, **options):
    """Lint's report on each canvas, as if they were files in one folder."""
    return lint([Graph(canvas.json, canvas.json["name"]) for canvas in canvases], **options)


def add_guard(*canvases, fixes=()):
    """The sentences, once it is seen that a second run changes nothing."""

    def run():
        return [note for _, note in edit([Graph(c.json) for c in canvases], fixes, guard=True)]

    notes = run()
    once = copy.deepcopy([canvas.json for canvas in canvases])
    run()
    assert [canvas.json for canvas in canvases] == once
    return notes


def found(rule, *canvases):
    """The severity of `rule` on each node that has it."""
    return {
        node: finding.severity
        for report in reports(*canvases, rules=choose([rule]))
        for finding in report.findings
        for node in finding.nodes
    }


def ceiling(*canvases):
    """The number of model calls of the first canvas, and whether it is bounded."""
    cost = reports(*canvases)[0].ceiling
    return cost.model_calls, cost.bounded


def walled(id, limit=None, code=None, branch=True, generation=3):
    """A specialist's workflow that starts with a wall: by default, the pasted snippet."""
    canvas = Canvas(f"Sub {id}", id=id, generation=generation)
    pasted = {"language": "pythonNative", "pythonCode": build_snippet("hard_wall")}
    last = canvas.step("Wall", "code", canvas.entry(), {"jsCode": code} if code else pasted, 2)
    if branch:
        last = canvas.step("Go?", "if", last, encode(if_true("", HARDWALL_OK).parameters), 2.2)
        canvas.step("Refused", "noOp", last, output=1)
    canvas.tool("Sum", canvas.agent(id, last, limit))
    return canvas


def caller(*ids, boss=None, generation=3, attempt=None, **settings):
    """An orchestrator with a workflow tool, named "Ask <id>", for each id."""
    canvas = Canvas(generation=generation)
    canvas.agent("Boss", canvas.chat(), boss)
    inputs = {"task": TASK} | ({} if attempt is None else {"attempt": attempt})
    for id in ids:
        canvas.workflow_tool(f"Ask {id}", "Boss", id, dict(inputs), **settings)
    return canvas


def guard_tool_parameters(name, specialist, **options):
    about = f"For {name} cases. Not for anything else."
    tool = specialist_tool(name, description=about, specialist=specialist, guard_id="g", **options)
    return tool.to_json((0, 0))["parameters"]


def cloud_caller(*ids, boss=None, generation=3, **options):
    """As `caller`, with tools that call the guard workflow."""
    canvas = Canvas(generation=generation)
    canvas.agent("Boss", canvas.chat(), boss, prompt=f"Ask {' or '.join(ids)}.")
    for id in ids:
        parameters = guard_tool_parameters(f"Ask {id}", id, **options)
        canvas.tool(f"Ask {id}", "Boss", AI + "toolWorkflow", parameters, 2.2)
    return canvas


@cache
def cloud_guard(**settings):
    """Tests share it, so none may change it."""
    canvas = Canvas()
    canvas.json = guard_workflow(settings, id="g")
    return canvas


def batched(canvas, kind="splitOut", parameters=None):
    """Puts a node between the chat and Boss. By default it makes an item of each of `list`."""
    del canvas.json["connections"]["Chat"]
    step = canvas.step("Split", kind, "Chat", parameters or {"fieldToSplitOut": "list"})
    canvas.wire(step, "Boss")
    return canvas


def fix(*canvases, guard=False):
    """The sentences of `--fix`, once it is seen that a second run changes nothing."""

    def run():
        return [note for _, note in edit([Graph(c.json) for c in canvases], choose(), guard)]

    notes = run()
    once = copy.deepcopy([canvas.json for canvas in canvases])
    run()
    assert [canvas.json for canvas in canvases] == once
    return notes
