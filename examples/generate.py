"""Writes the team's workflows to `support-team/`. Run it with `python -m examples.generate`."""

import json
import uuid
from pathlib import Path

from examples import shop_team
from examples.shop_team import MAX_ATTEMPTS, SHOP, SPECIALISTS, Specialist
from hardwall.n8n import ai_nodes, nodes
from hardwall.n8n.clipboard import HARDWALL_OK
from hardwall.n8n.parameters import Expression, from_ai
from hardwall.n8n.workflow import Json, Workflow
from hardwall.snippets.bundle import build_snippet

FOLDER = Path(__file__).parent / "support-team"

_MODEL = "gpt-5-mini"
_FIELDS: dict[str, nodes.FieldType] = {"task": "string", "attempt": "number"}
# Two calls to each of three specialists, a refusal from each, and the reply.
_TRIAGE_ITERATIONS = len(SPECIALISTS) * (MAX_ATTEMPTS + 1) + 1
# At its limit AI Agent 3 fails, but AI Agent 2 gives this sentence as if it were the answer.
_ANSWERED = Expression(
    "{{ !!$json.output && $json.output !== 'Agent stopped due to max iterations.' }}"
)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name, text in render().items():
        (FOLDER / name).write_text(text, encoding="utf-8")


def render() -> dict[str, str]:
    """The text of each file, sub-workflows first."""
    workflows = {member.name: _specialist(member) for member in SPECIALISTS} | {"Triage": _triage()}
    return {
        f"{name.lower()}.json": json.dumps(workflow, indent=2, ensure_ascii=False) + "\n"
        for name, workflow in workflows.items()
    }


def _id(name: str) -> str:
    return f"Moonmoss{name}".ljust(16, "0")


def _title(name: str) -> str:
    return f"{SHOP}: {name}"


def _specialist(member: Specialist) -> Json:
    canvas = Workflow()
    trigger = canvas.add(nodes.sub_workflow_trigger("Task", _FIELDS), (0, 0))
    wall_code = build_snippet("hard_wall", max_attempts=MAX_ATTEMPTS)
    wall = canvas.add(nodes.python_code("Hard Wall", wall_code), (208, 0))
    proceed = canvas.add(nodes.if_true("Proceed?", HARDWALL_OK), (416, 0))
    agent = ai_nodes.agent(
        f"{member.name} Agent",
        prompt=Expression("{{ $json.task }}"),
        system=shop_team.specialist_prompt(member),
        max_iterations=member.max_iterations,
        continue_on_error=True,
    )
    canvas.add(agent, (768, -368))
    normalize_code = build_snippet("normalize", schema=member.data_schema)
    normalize = canvas.add(nodes.python_code("Normalize", normalize_code), (1328, 16))
    canvas.chain(trigger, wall, proceed, agent, normalize)
    canvas.connect(proceed, normalize, output=nodes.FALSE)
    canvas.connect(canvas.add(ai_nodes.openai_model("Model", _MODEL), (720, -128)), agent)
    for index, tool in enumerate(member.tools):
        canvas.connect(canvas.add(tool, (864 + 144 * index, -128)), agent)
    note = (
        f"### {member.name} specialist\n"
        f"**Hard Wall** lets {MAX_ATTEMPTS} calls through for each customer message. "
        "A later call skips the agent and costs nothing.\n\n"
        "**Normalize** turns whatever arrives, even an error, into "
        "`status`, `summary`, `data` and `missing`."
    )
    canvas.add(nodes.sticky_note("About", note, width=448, height=160), (0, -368))
    return canvas.to_json(_title(member.name), id=_id(member.name), timeout=90)


def _triage() -> Json:
    canvas = Workflow()
    webhook_id = str(uuid.uuid5(uuid.NAMESPACE_OID, _id("Triage")))
    chat = canvas.add(ai_nodes.chat_trigger("Chat", webhook_id), (0, 0))
    agent = ai_nodes.agent(
        "Triage Agent",
        prompt=Expression("{{ $json.chatInput }}"),
        system=shop_team.triage_prompt(),
        max_iterations=_TRIAGE_ITERATIONS,
        continue_on_error=True,
    )
    canvas.add(agent, (288, 0))
    answered = canvas.add(nodes.if_true("Answered?", _ANSWERED), (704, 0))
    reply = nodes.set_text("Reply", {"output": Expression("{{ $json.output }}")})
    fallback = nodes.set_text("Fallback Reply", {"output": shop_team.FALLBACK_REPLY})
    canvas.chain(chat, agent, answered, canvas.add(reply, (960, -96)))
    canvas.connect(answered, canvas.add(fallback, (960, 96)), output=nodes.FALSE)
    canvas.connect(canvas.add(ai_nodes.openai_model("Model", _MODEL), (144, 240)), agent)
    canvas.connect(canvas.add(ai_nodes.simple_memory("Memory", turns=10), (288, 240)), agent)
    for index, member in enumerate(SPECIALISTS):
        tool = ai_nodes.workflow_tool(
            member.name,
            description=member.description,
            workflow_id=_id(member.name),
            workflow_name=_title(member.name),
            fields=_FIELDS,
            values={
                "task": from_ai("task", shop_team.TASK_DESCRIPTION),
                "attempt": Expression("{{ $runIndex + 1 }}"),
            },
        )
        canvas.connect(canvas.add(tool, (464 + 144 * index, 240)), agent)
    note = (
        "### Set-up\n"
        "1. Pick a credential in **Model**, here and in each specialist, and publish the "
        "specialists.\n"
        "2. Open **Billing**, **Orders** and **Sales**, and choose each one's workflow.\n"
        "3. In each, keep `attempt` at `{{ $runIndex + 1 }}`: n8n counts, not the model.\n\n"
        "Try: *I was charged twice for ML-1042. And where is the parcel?*"
    )
    canvas.add(nodes.sticky_note("About", note, width=720, height=160), (0, -208))
    return canvas.to_json(_title("Triage"), id=_id("Triage"), timeout=300)


if __name__ == "__main__":
    main()
