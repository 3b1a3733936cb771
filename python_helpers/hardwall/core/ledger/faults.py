"""Finds what shows that a reply is no answer: nothing, an error, a cut or a tool call as text."""

from typing import Any

from hardwall.core.asides import lower_in_place
from hardwall.core.envelopes import envelope_fault, is_agent_message, looks_like_schema
from hardwall.core.parser import read_value
from hardwall.core.tables import ENGINE_MESSAGES, EVERYDAY_MARKS, SIGNS_OF_CODE, TOOL_CALL_MARKS

# A fault that begins later than this is something that an answer speaks of.
OPENING_LENGTH = 400
ERROR_ITEM_KEYS = {"error", "errorMessage", "message", "details", "description", "stack"}
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_"
REASONING_MARKS = {
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|channel|>analysis": "<|channel|>final",
}


def strict_json(text: str) -> Any:
    """The object, list or text that this is the JSON of, or else None."""
    text = text.strip()
    try:
        value, end, repairs = read_value(text, text, 0)
    except (ValueError, IndexError, RecursionError):
        return None
    return value if end == len(text) and not repairs else None


def after_thinking_word(tag: str, bar: str) -> str | None:
    """What follows "think" or "thought" in the name of a tag, or None if it has another name."""
    prefix, _, name = tag.partition(":")
    for start in [name, tag] if prefix and not prefix.strip(NAME_CHARACTERS) else [tag]:
        for word in ("think", "thought"):
            if start.removeprefix(bar).startswith(word):
                return start.removeprefix(bar).removeprefix(word)
    return None


def without_reasoning(written: str) -> str:
    """Tags such as <plan> and <analysis> stay: a specialist may be asked to answer in them."""
    text = written.strip()
    lower = lower_in_place(text)
    for opener, closer in REASONING_MARKS.items():
        if lower.startswith(opener):
            rest = lower.partition(closer)[2]
            rest = rest.removeprefix("<|message|>") if opener[0] == "<" else rest
            return text[len(text) - len(rest) :].strip()
    if not lower.startswith("<") or after_thinking_word(lower[1:100], "|") is None:
        return text
    start = 0
    while (start := lower.find("/", start) + 1) > 0:
        tag = lower[start : start + 100] if lower.endswith(("</", "<|/"), 0, start) else ""
        tail = after_thinking_word(tag, "")
        if tail is not None and ">" in tail[:21]:
            return text[lower.index(">", start) + 1 :].strip()
    return ""


def engine_fault(text: str) -> str:
    """The reason code if the text is one of n8n's own messages, and not an answer about one."""
    opening = text[:OPENING_LENGTH].lower()
    kind, mark, rest = opening.partition("error: ")
    opening = rest if mark and not kind.strip(NAME_CHARACTERS) else opening
    leads = [lead for lead in ("the ", "model output ", "received ") if opening.startswith(lead)]
    opening = opening.removeprefix("".join(leads))
    line = opening.partition("\n")[0][:83]
    if "\n\n" in text and ': "' not in line and ": `" not in line:
        return ""
    known = ENGINE_MESSAGES.items()
    return next((reason for reason, parts in known if opening.startswith(tuple(parts))), "")


def is_only_call(text: str) -> bool:
    """Whether the text is only a tool's name and arguments."""
    if text.startswith("```"):
        text = text[3:].lstrip(NAME_CHARACTERS + NAME_CHARACTERS.upper())
    call = strict_json(text.removesuffix("```")) if '"name"' in text else None
    if not isinstance(call, dict) or set(call) - {"name", "arguments", "parameters", "type", "id"}:
        return False
    name = call.get("name")
    given = call.get("parameters") if call.get("arguments") is None else call["arguments"]
    is_name = isinstance(name, str) and name and not name.lower().strip(NAME_CHARACTERS + ".-")
    return bool(is_name) and isinstance(given, dict) and not looks_like_schema(given)


def is_marked_call(text: str) -> bool:
    """Whether a line near the start opens with the markup of a call, outside any code sample."""
    opening = text[:OPENING_LENGTH].replace("```tool_", "\0").partition("```")[0]
    lines = "\n" + opening.replace("\0", "```tool_").lower()
    is_json = lines[1:2] in ("{", "[") and lines[2:].lstrip().startswith(('"', "{"))
    if is_json or lines.startswith(("\n#", "\n<!doctype", "\n<html", "\n<?xml")):
        return False
    has_code = any(sign in lines for sign in SIGNS_OF_CODE)
    return any(
        "\n" + first.removeprefix("\n") in lines and all(mark in lines for mark in others)
        for first, *others in TOOL_CALL_MARKS
        if has_code or first not in EVERYDAY_MARKS
    )


def text_fault(written: str) -> str:
    """The reason code if a model's text is nothing, only reasoning, an error or a tool call."""
    text = without_reasoning(written)
    if not text:
        return "reasoning_only" if written.strip() else "empty"
    return engine_fault(text) or ("tool_call" if is_only_call(text) or is_marked_call(text) else "")


def provider_parts(item: dict[str, Any]) -> list[dict[str, Any]]:
    """The parts of a provider's response that may say how the model stopped; otherwise none."""
    choices = item.get("candidates") if item.get("choices") is None else item["choices"]
    has_choice = isinstance(choices, list) and choices and isinstance(choices[0], dict)
    choice = choices[0] if choices and has_choice else item
    for part in (choice.get("message"), choice.get("content"), choice):
        if isinstance(part, dict) and part.get("role") in ("assistant", "model"):
            return [item, choice, part]
    return [item, choice] if isinstance(item.get("promptFeedback"), dict) else []


def evident_fault(reply: Any, reader_reason: str) -> str:
    """The reason code if n8n, the provider or the text itself shows that there is no answer."""
    if reply is None or reply == {}:
        return "empty"
    if not isinstance(reply, dict):
        return text_fault(reply) if isinstance(reply, str) else ""
    error = reply.get("errorMessage") if reply.get("error") is None else reply["error"]
    if error and set(reply) <= ERROR_ITEM_KEYS:
        return envelope_fault(reply)[0]
    parts = [reply] if is_agent_message(reply) else provider_parts(reply)
    blank = reader_reason if parts and reader_reason in ("empty", "reasoning_only") else ""
    return next(filter(None, (envelope_fault(part)[0] for part in parts)), blank)
