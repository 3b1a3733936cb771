"""Carries the values of expressions from an orchestrator's workflow into a specialist's."""

import json
import re
from collections.abc import Callable

from hardwall.lint.fixes.cloud.delegation import ObstacleError
from hardwall.n8n.builders.parameters import string_literal
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.from_ai import Argument, arguments_in
from hardwall.n8n.workflows.graph import GraphNode, texts_in

_CODE = re.compile(r"(?<!\\)\{\{(.*?)(?:(?<!\\)\}\}|\Z)", re.DOTALL)
_MARKER = re.compile(r"^\s*/\*[\w -]*\*/")
"""The comment with which the editor marks a field that the model fills in."""
_QUOTED = "|".join(rf"{q}(?:[^{q}\\\n]|\\.){{1,300}}+{q}" for q in "'\"`")
_NODE_NAME = re.compile(rf"(?:\$\(|\$node\[|\$items\(|\b_\()\s*({_QUOTED})")
_STEP = re.compile(rf"(?:\?\.)?(\[(?:\d+|{_QUOTED})\])|\??\.((?!\d)[\w$]++)(?!\s*\()")
_NODE = rf"\$\(\s*(?:{_QUOTED})\s*\)"
# Only these reads give plain JSON, which arrives in another workflow as it left.
_READ = re.compile(
    rf"(?P<start>\$json\b|\$node\[(?:{_QUOTED})\]\.json\b"
    rf"|(?:\$input|{_NODE})\.(?:(?:item|first\(\d*\)|last\(\d*\))\.json\b|all\(\d*\))"
    rf"|{_NODE}\.isExecuted\b|\$(?:workflow|execution)\.(?:id|name)\b)"
    rf"(?P<steps>(?:{_STEP.pattern})*)"
)
_VARIABLE = re.compile(r"(?<![\w$])\$(?:[A-Za-z]\w*|(?=\())")
_PYTHON_VARIABLE = re.compile(r"(?<![\w.])_(?:json|input|items?|node|workflow|execution|get\w+|\()")
_SAME_EVERYWHERE = {
    *("$now", "$today", "$vars", "$env", "$secrets", "$if", "$ifEmpty", "$min", "$max"),
    *("$jmespath", "$jmesPath", "$parameter", "$response", "$request", "$pageCount"),
}
_FROM_AI = "$fromai"


def nodes_read_in(text: str) -> list[str]:
    """The names of the nodes that an expression or code reads."""
    return [re.sub(r"\\(.)", r"\1", quoted[1:-1]) for quoted in _NODE_NAME.findall(text)]


def fixed_text(stored: str) -> str:
    """A parameter without the code in it, which leaves a mark."""
    return _CODE.sub("{{}}", stored[1:]) if stored.startswith("=") else stored


def sole_code(stored: str) -> str | None:
    """The JavaScript of a parameter that is nothing else, and so may give a value of any type."""
    found = _CODE.match(stored, 1) if stored.startswith("=") else None
    return _operand(found[1]) if found and found.end() == len(stored) else None


def sole_argument(code: str | None) -> Argument | None:
    """The `$fromAI` call, if that is all of `code`."""
    found = arguments_in(code or "")
    return (
        found[0] if code and found and found[0].spans and found[0].call_in(code) == code else None
    )


def as_text(stored: str) -> str:
    """A parameter that gives the text which an agent would make of this prompt."""
    code = sole_code(stored)
    argument = sole_argument(code)
    if code is None or (argument and argument.type == "string"):
        return stored
    return (
        f"={{{{ (value => typeof value === 'string' ? value : JSON.stringify(value))({code}) }}}}"
    )


def as_javascript(stored: object) -> str:
    """What gives the value of a parameter, as a part of a larger expression."""
    if not isinstance(stored, str):
        return f"JSON.parse({string_literal(json.dumps(stored))})" if stored else json.dumps(stored)
    if not stored.startswith("="):
        return string_literal(stored)
    if (code := sole_code(stored)) is not None:
        return _forgiving(code)
    parts = _CODE.split(stored[1:])
    pieces = [_forgiving(_operand(p)) if n % 2 else string_literal(p) for n, p in enumerate(parts)]
    return f"[{', '.join(pieces)}].join('')"


def _operand(code: str) -> str:
    code = _MARKER.sub("", code).strip().rstrip(";") or "undefined"
    may_end_in_a_comment = "//" in code.rpartition("\n")[2] and not sole_argument(code)
    return f"{code}\n" if may_end_in_a_comment else code


def _forgiving(code: str) -> str:
    """n8n takes code that fails on a missing value as undefined. That must not spread."""
    if sole_argument(code):
        return code
    rescue = "if (error.name.startsWith('Expression')) throw error;"
    return f"(() => {{ try {{ return ({code}); }} catch (error) {{ {rescue} }} }})()"


def _reads_data(code: str, argument: Argument) -> bool:
    parts = (code[start:end].strip() for start, end in argument.spans)
    evaluated = (part for part in parts if part[:1] not in "'\"`" or "${" in part)
    return any(set(_VARIABLE.findall(part)) - _SAME_EVERYWHERE for part in evaluated)


class Inputs:
    """Rewrites nodes that leave a workflow, so that they read its values from their new trigger."""

    def __init__(self, trigger: str, has_run: Callable[[str], bool]) -> None:
        self._trigger, self._has_run = trigger, has_run
        self.fields: dict[str, str] = {}
        """The JavaScript that gives each in the workflow that they leave."""
        self._names: dict[str, str] = {}

    def rewrite(self, node: GraphNode, *, is_tool: bool) -> None:
        """A tool keeps its `$fromAI` calls. Those of the specialist itself become inputs."""
        for holder, key, text in texts_in(node.get()):
            if text.startswith("="):
                holder[key] = _CODE.sub(lambda code: self._code(code[0], node, is_tool), text)
            elif node.kind in kinds.CODE and key not in ("description", "name"):
                found = [*_VARIABLE.findall(text), *_PYTHON_VARIABLE.findall(text)]
                if any(name not in _SAME_EVERYWHERE and name.lower() != _FROM_AI for name in found):
                    raise ObstacleError(f'the code of "{node.name}" reads this workflow\'s data')

    def _code(self, code: str, node: GraphNode, is_tool: bool) -> str:
        arguments = iter(arguments_in(code))
        parts, done = [], 0
        while variable := _VARIABLE.search(code, done):
            start, end = variable.span()
            new = variable[0]
            if new.lower() == _FROM_AI:
                argument = next(arguments, None)
                call = argument.call_in(code) if argument and argument.spans else ""
                if not (argument and call and code.startswith(call, start)):
                    raise ObstacleError(f'n8n cannot read a $fromAI of "{node.name}"')
                if not is_tool and node.kind != kinds.AGENT:
                    raise ObstacleError(f'"{node.name}" has a $fromAI, but is no tool')
                if is_tool and _reads_data(code, argument):
                    raise ObstacleError(f'a $fromAI of "{node.name}" reads this workflow\'s data')
                end = start + len(call)
                new = call if is_tool else self._field(argument.key, call)
            elif new not in _SAME_EVERYWHERE:
                read = _READ.match(code, start)
                if read is None or "binary" in read["steps"]:
                    written = re.split(r"\}\}|\n", code[start : start + 50])[0].strip()
                    raise ObstacleError(f'"{node.name}" reads {written}, which cannot be an input')
                end, new = read.end(), self._read(read, node)
            parts += [code[done:start], new]
            done = end
        return "".join(parts) + code[done:]

    def _read(self, read: re.Match[str], node: GraphNode) -> str:
        """An input is read on every call, so it must not fail where the node's own read did not."""
        start = read["start"]
        for name in () if start.endswith(".isExecuted") else nodes_read_in(start):
            if not self._has_run(name):
                raise ObstacleError(f'"{node.name}" reads "{name}", which may not have run')
        steps = [index or field for index, field in _STEP.findall(read["steps"])]
        last = steps[-1] if steps else start.rpartition(".")[2]
        return self._field(last, "?.".join([start, *steps]))

    def _field(self, hint: str, code: str) -> str:
        if code not in self._names:
            words = re.findall(r"[A-Za-z0-9]+", hint.removeprefix("parent_"))
            name = "_".join(["parent", *words])[:40]
            while name in self.fields:
                name += f"_{len(self.fields) + 1}"
            self._names[code], self.fields[name] = name, code
        return f"$('{self._trigger}').first().json.{self._names[code]}"
