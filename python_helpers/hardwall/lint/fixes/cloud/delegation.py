"""What a specialist's tool hands to the guard workflow, and the rewriting of that tool."""

import re
from typing import NamedTuple

from hardwall.cloud.tool import specialist_tool
from hardwall.n8n import Json
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.from_ai import arguments_in, arguments_under
from hardwall.n8n.workflows.graph import GraphNode, texts_in

RETRY_KEYS = "retryOnFail", "maxTries", "waitBetweenTries"
_OTHER_RUN_KEYS = "onError", "continueOnFail", "alwaysOutputData", "executeOnce"
_TOPIC_OF_ITEM = re.compile(r"""\$json\??(?:\.topic\b|\.?\[["']topic["'])""")


class ObstacleError(Exception):
    """Why a specialist would not work behind the guard as it does now."""


class Delegation(NamedTuple):
    specialist: str
    """The id of its workflow. This, `description` and `task` are as n8n stores a parameter."""
    description: str
    task: str
    inputs: dict[str, str]
    """JavaScript for each further field."""
    options: Json


def waits(node: GraphNode) -> bool:
    """Whether it pauses its execution, after which a reply no longer passes the guard."""
    asks_a_person = node.kind in (kinds.APPROVAL, "form", "chat", "chatTool")
    return asks_a_person or node.kind == "wait" or node.get("operation") == "sendAndWait"


def call_the_guard(tool: GraphNode, delegation: Delegation, guard_id: str, options: Json) -> None:
    """Makes `tool` a Call n8n Workflow Tool in place, under the name by which a model knows it."""
    built = specialist_tool(
        tool.name,
        description="",
        specialist="",
        guard_id=guard_id,
        inputs=delegation.inputs,
        options=options | delegation.options,
        language=options.get("language", "en"),
    ).to_json((0, 0))
    parameters = built["parameters"] | {"description": delegation.description}
    values = parameters["workflowInputs"]["value"]
    values |= {"specialist": delegation.specialist, "task": delegation.task}
    if _uses_a_topic([delegation.description, delegation.task, *delegation.inputs.values()]):
        (topic,) = arguments_in(values["call"])
        values["call"] = values["call"].replace(topic.call_in(values["call"]), '""')
    # Up to version 2.1, a workflow tool's name is a parameter.
    if tool.kind == kinds.WORKFLOW_TOOL and tool.version <= 2.1:
        parameters["name"], built["typeVersion"] = tool.text("name"), tool.raw["typeVersion"]
    for key in *RETRY_KEYS, *_OTHER_RUN_KEYS:
        tool.raw.pop(key, None)
    tool.raw |= {key: built[key] for key in ("type", "typeVersion")} | {"parameters": parameters}


def _uses_a_topic(texts: list[str]) -> bool:
    """The guard's own argument would replace it, and under AI Agent 3 also hide the item's."""
    is_read = any(_TOPIC_OF_ITEM.search(text) for *_, text in texts_in(texts))
    return is_read or any(argument.key == "topic" for argument in arguments_under(texts))
