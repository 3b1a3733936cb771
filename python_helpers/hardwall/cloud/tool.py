"""The tool with which an orchestrator calls a specialist through the guard workflow."""

import json
from collections.abc import Mapping

from hardwall.cloud.steps import code
from hardwall.core.tables import GUARD_TEXTS
from hardwall.core.validator import compile_schema
from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import workflow_tool
from hardwall.n8n.builders.nodes import FieldType
from hardwall.n8n.builders.parameters import Expression, from_ai_call, string_literal
from hardwall.n8n.builders.workflow import Node, Workflow
from hardwall.n8n.workflows.guard_tools import UNCHOSEN

GUARD_NAME = "Hardwall guard"
FIELDS: dict[str, FieldType] = dict.fromkeys(
    ("specialist", "call", "task", "name", "data_schema", "data_example", "inputs", "options"),
    "string",
)
_TASK_CALL = from_ai_call("task", "What the specialist must do, with every detail that it needs")
TASK = code(_TASK_CALL)

# What the guard can know of a batch under AI Agent 3, where `$json` is the agent's item overlaid
# with the call's arguments. n8n reads only a literal `$fromAI(` as a declaration of one.
_BATCH = "".join(
    (
        "from=>{if(!from)return{serial:false,items:$input.all().length};",
        "const tried=job=>{try{return job()}catch(error){return undefined} },",
        "text=value=>JSON.stringify(value),given=key=>tried(()=>(0,$fromAI)(key)),",
        "keys=Object.keys($json),args=keys.filter(key=>given(key)!==undefined),",
        "own=keys.filter(key=>key!=='toolCallId'&&!args.includes(key)),",
        "fields=json=>text(own.map(key=>json[key])),mine=fields($json),",
        # After a tool call n8n names a first output, so the one that holds the item is sought.
        "output=at=>tried(()=>$(from.previousNode).all(at,from.previousNodeRun))??[],",
        "place=[from.previousNodeOutput,...Array(16).keys()]",
        ".find(at=>output(at).some(item=>fields(item.json)===mine)),",
        # From the agent's second run on it names no source, so the items are told apart by their
        # fields. Under an older specialist, `$json` holds that specialist's arguments instead,
        # and n8n keeps the call's own in `query`.
        "isDirect=args.length&&[...args,'query']",
        ".every(key=>given(key)===undefined||text(given(key))===text($json[key]));",
        "return{serial:true,items:output(place??from.previousNodeOutput).length,",
        "item:isDirect?[text(own).hash(),mine.hash()]:null} }",
    )
)


def call_text(language: str = "en", *, with_task: bool = False) -> Expression:
    """The value of `call`: the topic from the model, and the turn from n8n.

    `with_task` it also asks for the task, which spares a user the paste into the field `task`.
    """
    task = f"task: {_TASK_CALL}, " if with_task else ""
    # With a default, the model may leave the topic out.
    topic = from_ai_call("topic", GUARD_TEXTS["topic_argument"][language])[:-1] + ', "")'
    # Under AI Agent 3 the node before a tool is its agent, and the item names the node before
    # that. Under AI Agent 2 a tool has its agent's input. Each pass of a loop is a new run of both.
    source = "$json.toolCallId && $input.item.pairedItem?.sourceOverwrite"
    # An MCP client's call has no execution and no node before it, so it is a turn of its own.
    # The last part keeps an AI Agent 3 apart from an AI Agent 2 that follows it.
    turn = (
        "[$execution.id, $prevNode.name ?? Math.random(), $prevNode.outputIndex,"
        " $prevNode.runIndex, !$json.toolCallId]"
    )
    return code(
        f"JSON.stringify({{ {task}topic: {topic}, execution: $execution.id, turn: {turn}.join(' '),"
        f" node: $nodeId, at: Date.now(), ...({_BATCH})({source}) }})"
    )


def specialist_tool(
    name: str,
    *,
    description: str,
    specialist: str,
    guard_id: str,
    guard_name: str = GUARD_NAME,
    task: Expression = TASK,
    inputs: Mapping[str, str] | None = None,
    data_schema: Json | None = None,
    data_example: Json | None = None,
    options: Json | None = None,
    language: str = "en",
) -> Node:
    """A Call n8n Workflow Tool for the workflow whose id or address is `specialist`.

    `inputs` has JavaScript for each further field of the specialist's, and `options` the settings
    in which this specialist differs from the guard's.
    """
    if data_schema:
        compile_schema(data_schema)  # The workflow would find a fault only on the first call.
    values: dict[str, str | Expression] = {"specialist": specialist, "task": task}
    values |= {"call": call_text(language), "name": name}
    if inputs:
        members = ", ".join(f"{string_literal(field)}: {value}" for field, value in inputs.items())
        values["inputs"] = code(f"JSON.stringify({{ {members} }})")
    as_json = {"data_schema": data_schema, "data_example": data_example, "options": options}
    for field, value in as_json.items():
        if value:
            values[field] = json.dumps(value, ensure_ascii=False)
    return workflow_tool(
        name,
        description=description,
        workflow_id=guard_id,
        workflow_name=guard_name,
        fields=FIELDS,
        values=values,
    )


def tool_clipboard() -> Json:
    """A tool to paste for each specialist."""
    canvas = Workflow()
    description = "Say here what this specialist does, and what it does not."
    # The editor drops the fields of a tool that names no workflow.
    unchosen: Json = {"specialist": "", "guard_id": UNCHOSEN, "guard_name": ""}
    canvas.add(specialist_tool("Specialist", description=description, **unchosen), (0, 0))
    return canvas.to_clipboard()
