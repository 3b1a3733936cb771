"""Builds the workflows that the examples of the lint rules outline."""

import re

from tests.support.lint_canvas import AI, BASE, Canvas, guard_tool_parameters

# By the editor's name: the type, its version, and the port by which it plugs into another node.
NODES = {
    "AI Agent": (AI + "agent", 3.1, None),
    "AI Agent Tool": (AI + "agentTool", 3, "ai_tool"),
    "Chat Trigger": (AI + "chatTrigger", 1.3, None),
    "Code": (BASE + "code", 2, None),
    "Delegation Guard": ("n8n-nodes-hardwall.delegationGuard", 1, "ai_tool"),
    "Guard Tool": (AI + "toolWorkflow", 2.2, "ai_tool"),
    "Hard Wall": ("n8n-nodes-hardwall.hardWall", 1, None),
    "HTTP Request Tool": (BASE + "httpRequestTool", 4.2, "ai_tool"),
    "Loop Over Items": (BASE + "splitInBatches", 3, None),
    "No Operation": (BASE + "noOp", 1, None),
    "Simple Memory": (AI + "memoryBufferWindow", 1.3, "ai_memory"),
    "Slack Approval": (BASE + "slackHitlTool", 2.3, "ai_tool"),
    "Split Out": (BASE + "splitOut", 1, None),
    "Sub-workflow Trigger": (BASE + "executeWorkflowTrigger", 1.1, None),
    "Text Classifier": (AI + "textClassifier", 1.1, None),
    "Workflow Tool": (AI + "toolWorkflow", 2.2, "ai_tool"),
}
# By the editor's label: where the value stands in its node or workflow.
SETTINGS = {
    "Body": "parameters.jsonBody",
    "Description": "parameters.toolDescription",
    "Enable Streaming": "parameters.options.enableStreaming",
    "Execution Order": "settings.executionOrder",
    "Input attempt": "parameters.workflowInputs.value.attempt",
    "Input specialist": "parameters.workflowInputs.value.specialist",
    "Max Iterations": "parameters.options.maxIterations",
    "On Error": "onError",
    "Prompt": "parameters.text",
    "Python": "parameters.pythonCode",
    "Response Mode": "parameters.options.responseMode",
    "Retry On Fail": "retryOnFail",
    "System Message": "parameters.options.systemMessage",
    "Timeout Seconds": "settings.executionTimeout",
    "URL": "parameters.url",
    "Version": "typeVersion",
    "Workflow": "parameters.workflowId",
}
STORED_AS = {"on": True, "off": False, "none": "", "Continue": "continueRegularOutput"}
NODE_LINE = re.compile(r'(\w* ?-> )?([\w -]+?)(?: "(.+)")?')


def canvases_in(outline):
    canvases, above = [], []
    for line in outline.splitlines():
        text = line.lstrip()
        del above[(len(line) - len(text)) // 2 :]
        if not (node := NODE_LINE.fullmatch(text)):
            _set(canvases[-1], above[-1], *text.split(": ", 1))
            continue
        arrow, kind, name = node.groups()
        if kind == "Workflow" or not canvases:
            canvases.append(Canvas(name or kind, id=name or kind, executionTimeout=-1))
        canvas = canvases[-1]
        added = canvas.json if kind == "Workflow" else _node(canvas, kind, name or kind)
        if arrow:
            outputs = canvas.json["connections"].get(above[-1]["name"], {}).get("main", [])
            output = 1 if arrow.startswith("loop") else len(outputs)
            canvas.wire(above[-1]["name"], added["name"], output=output)
        elif above and above[-1] is not canvas.json:
            canvas.wire(added["name"], above[-1]["name"], NODES[kind][2])
        above.append(added)
    return canvases


def _node(canvas, kind, name):
    """A name that comes again is the same node."""
    if not any(node["name"] == name for node in canvas.json["nodes"]):
        canvas.add(name, *NODES[kind][:2], {"language": "pythonNative"} if kind == "Code" else {})
        if kind.startswith("AI Agent"):
            model = canvas.add(f"{name} Model", AI + "lmChatOpenAi", 1.2)
            canvas.wire(model, name, "ai_languageModel")
        if kind == "Guard Tool":
            canvas[name]["parameters"] = guard_tool_parameters(name, name)
    return canvas[name]


def _set(canvas, holder, label, text):
    if label == "Chat Model":
        model = canvas[f"{holder['name']} Model"]
        model.update(parameters={"model": text}, disabled=text == "none")
        return
    if label == "Use Responses API":
        parameters = {"responsesApiEnabled": STORED_AS[text]}
        canvas[f"{holder['name']} Model"].update(typeVersion=1.3, parameters=parameters)
        return
    *path, last = SETTINGS[label].split(".")
    for key in path:
        holder = holder.setdefault(key, {})
    if re.fullmatch(r"[\d.]+", text):
        holder[last] = float(text)
    else:
        holder[last] = f"={text}" if "{{" in text else STORED_AS.get(text, text)
