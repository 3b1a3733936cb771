"""One small support team, in each shape that n8n stores differently."""

from dataclasses import dataclass, replace

from hardwall.cloud.guard import guard_workflow
from hardwall.cloud.outcome import add_outcome
from hardwall.cloud.steps import split_out
from hardwall.cloud.tool import specialist_tool
from hardwall.n8n import Json
from hardwall.n8n.builders import ai_nodes, nodes
from hardwall.n8n.builders.parameters import Expression, from_ai
from hardwall.n8n.builders.workflow import Node, Workflow
from tests.support.builders import javascript_tool, loop_over_items

SPECIALISTS = ("Billing", "Orders", "Sales")
CONTRACT_PROMPT = (
    'Reply with JSON: "status" (resolved, pending_info, out_of_scope or needs_human), "summary", '
    '"data" and "missing".'
)
_AI = "@n8n/n8n-nodes-langchain"
_REFUND = {"type": "object", "required": ["refund_id"]}
_LOOKUP = """\
if (query.id.startsWith('fail')) throw new Error(`The records are offline (${query.id})`);
if (query.id === 'none') return '[]';
if (query.id === 'chat') return 'Log\\nHuman: Hi\\nAI: Hello\\nTool: \\nOwner: Ana';
if (query.id === 'poll') return String(Math.random());
return JSON.stringify({ id: query.id, found: true });"""


@dataclass(frozen=True)
class Shape:
    """`extra` names one addition, such as a loop before the orchestrator."""

    version: int
    mechanism: str
    guarded: bool = False
    limit: int = 10
    specialist_limit: int = 10
    prompt: str = CONTRACT_PROMPT
    extra: str = ""
    contract: str = "required"
    budget: tuple[tuple[str, float], ...] | None = None
    """The settings of Triage's Model Guard. They give each agent one, and add an Outcome."""
    format: str = "openai"
    max_delegations: int = 24

    @property
    def label(self) -> str:
        return f"v{self.version}-{self.mechanism}{'-guard' * self.guarded}"


class _Canvas:
    def __init__(self, shape: Shape) -> None:
        self.shape, self.workflow, self._count = shape, Workflow(), 0
        self._ledger: Node | None = None

    def add(self, node: Node, *, into: Node | None = None, after: Node | None = None) -> Node:
        self._count += 1
        self.workflow.add(node, (240 * (self._count % 6), 240 * (self._count // 6)))
        if into:
            self.workflow.connect(node, into)
        if after:
            self.workflow.connect(after, node)
        return node

    def with_model(self, node: Node) -> Node:
        port = node
        if self.shape.budget is not None:
            settings = dict(self.shape.budget) if node.name == "Triage" else {}
            port = self.add(ai_nodes.model_guard(f"{node.name} Budget", **settings), into=node)
        self.add(ai_nodes.openai_model(f"{node.name} Model", "any"), into=port)
        return node

    def agent(self, name: str, field: str, system: str, limit: int, after: Node | None) -> Node:
        text = Expression(f"{{{{ $json.{field} }}}}")
        node = ai_nodes.agent(name, prompt=text, system=system, max_iterations=limit)
        node.parameters["options"]["returnIntermediateSteps"] = self.shape.extra == "steps"
        node.parameters["hasOutputParser"] = self.shape.extra.endswith("parser")
        if self.shape.extra == "batches":
            node.parameters["options"]["batching"] = {"batchSize": 3}
        if self.shape.extra == "continue":
            node.settings["onError"] = "continueRegularOutput"
        version = 3.1 if self.shape.version == 3 else 2.2
        return self.with_model(self.add(replace(node, version=version), after=after))

    def agent_tool(self, name: str, into: Node) -> Node:
        node = ai_nodes.agent_tool(
            name,
            description=f"For {name}.",
            prompt=from_ai("task", "What to do"),
            system=self.shape.prompt,
            max_iterations=self.shape.specialist_limit,
        )
        node.parameters["options"]["returnIntermediateSteps"] = self.shape.extra == "steps"
        version = 3 if self.shape.version == 3 else 2.2
        return self.with_model(self.add(replace(node, version=version), into=into))

    def equip(self, specialist: Node) -> None:
        schema = {"type": "object", "properties": {"id": {"type": "string"}}}
        name = f"{specialist.name} Lookup"
        tool = javascript_tool(name, description="Finds.", schema=schema, code=_LOOKUP)
        holder = specialist
        if self.shape.extra == "plain guard":
            guard = ai_nodes.delegation_guard(f"{specialist.name} Guard", mode="plainTools")
            holder = self.add(guard, into=specialist)
        self.add(tool, into=holder)
        if self.shape.extra == "third level" and specialist.name == "Billing":
            self.agent_tool("Ledger", specialist)
        if self.shape.extra == "shared ledger":
            self._ledger = self._ledger or self.agent_tool("Ledger", specialist)
            if specialist.name == "Orders":
                self.workflow.connect(self._ledger, specialist)
        if self.shape.extra == "http" and specialist.name == "Billing":
            self.add(_http_tool(), into=specialist)


def _http_tool() -> Node:
    """A request to an address that the model gives, with a key typed into the node."""
    header = {"name": "X-Shop-Pass", "value": "PLANTED-node-header"}
    parameters = {
        "toolDescription": "Fetches.",
        "url": from_ai("url", "The address"),
        "sendHeaders": True,
        "headerParameters": {"parameters": [header]},
        "options": {},
    }
    return Node("Fetch", "n8n-nodes-base.httpRequestTool", 4.2, parameters, "ai_tool")


def _sub_workflow(shape: Shape, name: str) -> Json:
    canvas = _Canvas(shape)
    start = canvas.add(nodes.sub_workflow_trigger("Task", {"task": "string"}))
    if shape.extra == "sub-workflow waits":
        start = canvas.add(_wait(), after=start)
    canvas.equip(canvas.agent(name, "task", shape.prompt, shape.specialist_limit, start))
    if shape.extra == "side branch":
        canvas.workflow.connect(start, canvas.workflow.add(nodes.no_op("Audit"), (0, 2000)))
    workflow = canvas.workflow.to_json(name, id=name)
    if shape.extra == "unsaved":
        workflow["settings"]["saveDataSuccessExecution"] = "none"
    return workflow


def _wait() -> Node:
    return Node("Wait", "n8n-nodes-base.wait", 1.1, {"amount": 1, "unit": "days"})


def team(shape: Shape) -> list[Json]:
    """The workflows, sub-workflows first. The last takes `{"items": [{"text": ...}]}`."""
    canvas = _Canvas(shape)
    hook = nodes.webhook("In", "in")
    if shape.extra == "waits":
        hook.parameters["responseMode"] = "onReceived"
    elif shape.extra == "streaming":
        hook.parameters["responseMode"] = "streaming"
    items = canvas.add(split_out("Items", "body.items"), after=canvas.add(hook))
    is_loop = shape.extra == "loop"
    triage = canvas.agent("Triage", "text", "Delegate.", shape.limit, None if is_loop else items)
    if is_loop:
        loop = canvas.add(loop_over_items("Loop"), after=items)
        canvas.add(nodes.no_op("End"), after=loop)
        canvas.workflow.connect(loop, triage, output=1)
        canvas.workflow.connect(triage, loop)
    elif shape.extra == "waits":
        canvas.add(_wait(), after=triage)
    elif shape.extra == "chain":
        parameters = {"promptType": "define", "text": Expression("{{ $json.output }}")}
        canvas.with_model(
            canvas.add(Node("Polish", f"{_AI}.chainLlm", 1.7, parameters), after=triage)
        )
    elif shape.extra == "message a model":
        canvas.add(nodes.no_op("Polish"), after=triage)
    elif shape.extra == "cloud outcome":
        canvas.workflow.connect(triage, add_outcome(canvas.workflow, (0, 2000))[0])
    elif shape.extra == "memory":
        memory = ai_nodes.simple_memory("Memory", turns=5)
        memory.parameters.update(sessionIdType="customKey", sessionKey="one")
        canvas.add(memory, into=triage)
    elif shape.extra.endswith("parser"):
        example: Json = {"jsonSchemaExample": '{"answer": "text"}'}
        example |= {"autoFix": True} if shape.extra == "fixing parser" else {}
        kind = f"{_AI}.outputParserStructured"
        parser = canvas.add(Node("Parser", kind, 1.3, example, "ai_outputParser"), into=triage)
        if "autoFix" in example:
            canvas.with_model(parser)
    elif shape.extra == "execute":
        target = {"workflowId": {"__rl": True, "mode": "id", "value": "Sales"}, "mode": "each"}
        task = canvas.add(nodes.set_text("Task", {"task": "Follow up."}), after=triage)
        canvas.add(Node("Hand Over", "n8n-nodes-base.executeWorkflow", 1.1, target), after=task)
    elif shape.budget is not None:
        outcome = canvas.add(ai_nodes.outcome("Outcome"), after=triage)
        reply = canvas.add(nodes.no_op("Reply"), after=outcome)
        canvas.workflow.connect(outcome, reply, output=1)
    holder = triage
    if shape.guarded:
        schemas = {"Billing": _REFUND} if shape.extra == "data schema" else {}
        guard = ai_nodes.delegation_guard("Guard", contract=shape.contract, data_schemas=schemas)
        guard.parameters["maxDelegations"] = shape.max_delegations
        holder = canvas.add(guard, into=triage)
    subs = []
    if shape.mechanism == "cloud":
        settings = {"contract": shape.contract, "maxDelegations": shape.max_delegations}
        subs.append(guard_workflow(settings, id="Guard"))
    for name in SPECIALISTS:
        if shape.mechanism == "tool":
            canvas.equip(canvas.agent_tool(name, holder))
            continue
        subs.append(_sub_workflow(shape, name))
        if shape.mechanism == "cloud":
            about = {"description": f"For {name}.", "specialist": name, "guard_id": "Guard"}
            canvas.add(specialist_tool(name, **about), into=holder)
            continue
        link = ai_nodes.workflow_tool(
            name,
            description=f"For {name}.",
            workflow_id=name,
            workflow_name=name,
            fields={"task": "string"},
            values={"task": from_ai("task", "What to do")},
        )
        canvas.add(link, into=holder)
    timeout = 3 if shape.extra == "time-out" else None
    support = canvas.workflow.to_json("Support", id="Support", timeout=timeout)
    if shape.extra == "order v0":
        support["settings"]["executionOrder"] = "v0"
    return [*subs, support]
