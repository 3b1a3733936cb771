"""Recognises the wall at the start of a specialist's workflow, and the counter that feeds it."""

import re
from functools import lru_cache
from typing import NamedTuple

from hardwall.core.tables import ATTEMPT_WORDS
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import Graph, GraphNode, as_number, embedded, texts_in
from hardwall.n8n.workflows.traversal import reachable

RUN_COUNTER = "={{ $runIndex + 1 }}"
_DEFAULT_MAX_ATTEMPTS = 2
_HEADING = re.compile(r"\s*# Hardwall (\d\S*) (\w+(?=,)|(?:Outcome for the )?guard workflow)")
_MAX_ATTEMPTS = re.compile(r"^MAX_ATTEMPTS *= *(\d{1,9}) *(?:#.*)?\r?$", re.MULTILINE)
_ATTEMPT = f"(?:{'|'.join(ATTEMPT_WORDS)})"
_COUNTER_NAME = re.compile(rf"{_ATTEMPT}s?(?:[ _-]?(?:number|num|no|count))?", re.IGNORECASE)
_TOO_HIGH = re.compile(rf"{_ATTEMPT}[^\n;=<>]{{0,24}}>", re.IGNORECASE)
# `<` counts only after `if`, since a retry loop also compares an attempt with its limit.
_STILL_LOW = re.compile(rf"\bif\b[^\n;<>]{{0,60}}{_ATTEMPT}[^\n;=<>]{{0,24}}<", re.IGNORECASE)
_EXIT = re.compile(r"\b(?:(throw\b|raise\b)|(return\s*\[\s*\])|return\b)")


class Pasted(NamedTuple):
    version: str
    name: str


def code_of(node: GraphNode) -> str:
    return node.text("pythonCode" if is_python(node) else "jsCode")


def is_python(node: GraphNode) -> bool:
    return node.get("language") in ("python", "pythonNative")


def pasted_snippet(node: GraphNode) -> Pasted | None:
    match = _HEADING.match(code_of(node)) if is_python(node) else None
    return Pasted(*match.groups()) if match else None


def is_outcome(node: GraphNode) -> bool:
    """The community node, or the Python that stands for it on n8n Cloud."""
    pasted = pasted_snippet(node)
    return pasted.name.startswith("Outcome") if pasted else node.kind == kinds.OUTCOME


def is_wall(node: GraphNode) -> bool:
    """Ours, or a Code node that answers `needs_human` once an attempt counter is too high."""
    if node.kind != "code":
        return node.kind == kinds.WALL
    code = code_of(node)
    if heading := _HEADING.match(code):
        return heading[2] == "hard_wall"
    return "needs_human" in code and bool(_TOO_HIGH.search(code) or _STILL_LOW.search(code))


def needs_no_branch(node: GraphNode) -> bool:
    """Whether it is handwritten code that fails, or hands on no item, past the last attempt."""
    code = code_of(node) if node.kind == "code" and not pasted_snippet(node) else ""
    *_, test = None, *_TOO_HIGH.finditer(code)
    leaving = _EXIT.search(code, test.end()) if test else None
    if leaving is None:
        return False
    if leaving[1]:
        return not node.continues_on_error or node.raw.get("onError") == "continueErrorOutput"
    return bool(leaving[2]) and not node.always_outputs


def names_the_attempt(name: str) -> bool:
    return _COUNTER_NAME.fullmatch(name) is not None


def attempt_input(tool: GraphNode) -> tuple[str, str] | None:
    """The name and value of the input by which a workflow tool tells the attempt."""
    values = tool.get("workflowInputs", "value")
    for name, value in values.items() if isinstance(values, dict) else ():
        if names_the_attempt(name):
            return name, str(value)
    return None


def calls_let_through(tool: GraphNode, workflow: Graph) -> int | None:
    """How many calls of `tool` can reach a model in `workflow`, if our wall provably caps them."""
    counter = tool.text("workflowInputs", "value", "attempt")
    first = workflow.targets(workflow.entry) if workflow.entry else []
    if "".join(counter.split()) != RUN_COUNTER.replace(" ", "") or len(first) != 1:
        return None
    wall = branch = first[0]
    if wall.kind == kinds.WALL:
        written = wall.get("maxAttempts")
        limit = _DEFAULT_MAX_ATTEMPTS if written is None else as_number(written)
    else:
        setting = _MAX_ATTEMPTS.search(code_of(wall)) if pasted_snippet(wall) else None
        after = workflow.targets(wall)
        if not (setting and is_wall(wall) and len(after) == 1 and _tests_the_verdict(after[0])):
            return None
        limit, branch = int(setting[1]), after[0]
    refused = [node for output in workflow.outputs(branch)[1:] for node in output]
    leaks = any(node.kind in kinds.SPENDERS for node in reachable(refused, workflow.targets))
    is_sound = wall.enabled and branch.enabled and not (leaks or wall.continues_on_error)
    is_sound = is_sound and not branch.always_outputs and takes_field(workflow, "attempt")
    return int(limit) if is_sound and limit is not None else None


def takes_field(workflow: Graph, name: str) -> bool:
    """A sub-workflow's trigger that lists its fields drops all others."""
    entry = workflow.entry
    if entry is None or entry.version < 1.1 or entry.get("inputSource") == "passthrough":
        return True
    if entry.get("inputSource") == "jsonExample":
        return name in embedded(entry.get("jsonExample"), dict)
    rows = embedded(entry.get("workflowInputs", "values"), list)
    return not rows or any(isinstance(row, dict) and row.get("name") == name for row in rows)


def _tests_the_verdict(node: GraphNode) -> bool:
    conditions = node.get("conditions", "conditions")
    if node.kind != "if" or not isinstance(conditions, list) or len(conditions) != 1:
        return False
    texts = {key: "".join(text.split()) for _, key, text in texts_in(conditions)}
    return (texts.get("leftValue"), texts.get("operation")) == ("={{$json.hardwall.ok}}", "true")


@lru_cache(maxsize=16)
def tests_the_attempt(workflow: Graph) -> bool:
    # An IF on the attempt is a wall too.
    return any(
        is_wall(node)
        or needs_no_branch(node)
        or (node.kind in kinds.BRANCHES and _reads_attempt(node))
        for node in workflow.nodes
    )


def _reads_attempt(branch: GraphNode) -> bool:
    return any(re.search("attempt|intento", text) for *_, text in texts_in(branch.get()))
