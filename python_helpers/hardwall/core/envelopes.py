"""Reads what n8n and the providers say about a reply in the objects they wrap it in."""

from typing import Any

from hardwall.core.prose import engine_reason
from hardwall.core.tables import (
    ENDING_KEYS,
    ENDINGS,
    METADATA_KEYS,
    PASSED_OVER,
    REFUSING_KEYS,
    REFUSING_VALUES,
)


def marked_as(envelope: dict[str, Any], table: dict[str, dict[str, list[str]]]) -> str:
    """What the table says of the first of its keys and values that the envelope holds."""
    for key, value in envelope.items():
        if key in table:
            # LangChain's id is a path that ends in the kind of message.
            mark = value[-1] if isinstance(value, list) and value else value
            for meaning, values in table[key].items():
                if isinstance(mark, (str, bool)) and str(mark).lower() in values:
                    return meaning
    return ""


def is_text_block(block: Any) -> bool:
    """Whether this is a piece of the answer's text, which providers may split at any character."""
    return (
        isinstance(block, dict)
        and isinstance(block.get("text"), str)
        and block.get("type", "text") in ("text", "output_text")
        and not (marked_as(block, PASSED_OVER) or is_agent_message(block))
    )


def is_agent_message(item: dict[str, Any]) -> bool:
    """Whether this is the item of n8n's Message an Agent."""
    return "structuredOutput" in item and "finishReason" in item


def output_key(item: dict[str, Any]) -> str:
    """The field in which an agent would have put its whole answer."""
    is_structured = is_agent_message(item) and item["structuredOutput"] is not None
    return "structuredOutput" if is_structured and "output" not in item else "output"


def envelope_fault(envelope: dict[str, Any]) -> tuple[str, str]:
    """The reason code if the envelope reports a cut or a failure, and its message if it has one."""
    for key, value in envelope.items():
        if value and key in REFUSING_KEYS:
            message = value.get("message") if isinstance(value, dict) else value
            message = message if isinstance(message, str) else ""
            reason = REFUSING_KEYS[key]
            return (reason == "agent_error" and engine_reason(message)) or reason, message
        if key == "action_input" and envelope.get("action") != "Final Answer":
            return "tool_call", ""
        if key in ENDING_KEYS and isinstance(value, str):
            meanings = [meaning for meaning, said in ENDINGS.items() if value.lower() in said]
            if meanings != ["finished"]:
                return meanings[0] if meanings else "truncated", ""
        if key in METADATA_KEYS and isinstance(value, dict) and (fault := envelope_fault(value))[0]:
            return fault
    return marked_as(envelope, REFUSING_VALUES), ""


def is_json_call(value: Any) -> bool:
    """Whether this is a tool's name and arguments, as a model without tool support writes them."""
    if not isinstance(value, dict):
        return False
    has_name = isinstance(value.get("name") or value.get("function"), (str, dict))
    has_arguments = bool(value.keys() & {"arguments", "parameters", "args", "input", "function"})
    return (has_name and has_arguments) or envelope_fault(value)[0] == "tool_call"


def looks_like_schema(value: dict[str, Any]) -> bool:
    return isinstance(value.get("properties"), dict) and (
        value.get("type") == "object" or "$schema" in value or len(value) == 1
    )
