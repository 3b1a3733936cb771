"""A model that makes up an answer which fits whatever form it is asked for."""

import json
import re
from dataclasses import dataclass
from functools import reduce
from typing import Any

from hardwall.n8n import Json
from hardwall.testing.scripts.script import Answer, Prompt, ToolCall, text_of
from hardwall.testing.scripts.shorthand import contract

PARSER_TOOL = "format_final_json_response"
"""The tool by which an agent with an output parser answers."""
_SCHEMA_IN_PROMPT = re.compile(r"```json\s*(\{.*?\"\$schema\".*?\})\s*```", re.DOTALL)
_FORMATS = {
    "date": "2025-03-14",
    "date-time": "2025-03-14T09:30:00Z",
    "email": "ada@example.com",
    "uri": "https://example.com/page",
    "uuid": "3f2b8c1e-5d4a-4b6f-9a7c-1e2d3c4b5a69",
}
_TEXT = {"type": "string"}
_DEEPEST = 12
_SENTENCE = "A sample."


@dataclass(frozen=True)
class Filler:
    """Fills in a schema. `contrary` takes the last choice of each enum, and says no to booleans."""

    schema: Json
    text: str
    contrary: bool = False

    def value(self) -> Any:
        return self._fill(self.schema, "value", 0)

    def _fill(self, schema: Any, name: str, depth: int) -> Any:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return None
        if "$ref" in schema:
            target = reduce(_member, schema["$ref"].split("/")[1:], self.schema)
            return self._fill(target, name, depth + 1)
        if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
            return choices[-1 if self.contrary else 0]
        branches = [branch for key in ("anyOf", "oneOf", "allOf") for branch in schema.get(key, [])]
        if usable := [branch for branch in branches if "not" not in branch]:
            return self._fill(usable[0], name, depth + 1)
        # A tool's JSON argument has no type, and n8n refuses an empty object for it.
        kind = schema.get("type", "object")
        match kind[0] if isinstance(kind, list) else kind:
            case "object":
                is_open = schema.get("additionalProperties") is not False
                fields = schema.get("properties") or ({"note": _TEXT} if is_open else {})
                return {k: self._fill(field, k, depth + 1) for k, field in fields.items()}
            case "array":
                member = self._fill(schema.get("items") or _TEXT, name, depth + 1)
                return [member] * max(1, schema.get("minItems", 1))
            case "number" | "integer":
                return min(max(3, schema.get("minimum", 3)), schema.get("maximum", 10**9))
            case "boolean":
                return not self.contrary
            case "null":
                return None
        text = _FORMATS.get(schema.get("format", "")) or f"{name}: {self.text}"
        return text.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]


def _member(holder: Any, key: str) -> Any:
    return holder[int(key)] if isinstance(holder, list) else holder.get(key, {})


def sample_answer(prompt: Prompt) -> Answer:
    """A script. It gives what an output parser asks for, or the contract, or else a sentence."""
    is_contract = "pending_info" in prompt.system + prompt.task
    plain = json.dumps(contract("resolved", _SENTENCE)) if is_contract else _SENTENCE
    return filled_in(prompt, _SENTENCE) or plain


def filled_in(prompt: Prompt, text: str, *, contrary: bool = False) -> Answer | None:
    """The answer of a model that is asked to follow a schema."""
    if parser := prompt.tools.get(PARSER_TOOL):
        return ToolCall(PARSER_TOOL, Filler(parser["parameters"], text, contrary).value())
    # A chain, such as a classifier, has its schema in the prompt.
    texts = (text_of(message["content"] or "") for message in prompt.messages)
    if asked := _SCHEMA_IN_PROMPT.search("\n".join(texts)):
        return json.dumps(Filler(json.loads(asked[1]), text, contrary).value())
    return None
