"""Reads a reply when the contract is optional: only evidence of a fault is a reason to refuse."""

from collections.abc import Iterator
from typing import Any

from hardwall.core.asides import lower_in_place
from hardwall.core.envelopes import envelope_fault, is_agent_message, is_text_block, output_key
from hardwall.core.ledger.faults import (
    NAME_CHARACTERS,
    OPENING_LENGTH,
    evident_fault,
    provider_parts,
    strict_json,
    without_reasoning,
)
from hardwall.core.normalizer import contract_reader, refused_contract, the_one_contract
from hardwall.core.reader import Reading
from hardwall.core.standing import doubt_about
from hardwall.core.tables import AGENT_MESSAGE_KEYS, CONTRACT_FIELDS, STATUSES
from hardwall.core.values import show

# What the reader says of a reply that set out to be the contract and is not one.
BROKEN_CONTRACT = [
    *("truncated", "malformed", "conflicting", "schema_echo", "bad_number"),
    *("agent_error", "max_iterations", "tool_call"),
]


def without_wrapper(reply: Any) -> Any:
    """The agent's or chain's answer in an item that holds nothing else; otherwise the item."""
    keys = set(reply) - {"intermediateSteps"} if isinstance(reply, dict) else set()
    is_message = keys and is_agent_message(reply) and set(reply).issubset(AGENT_MESSAGE_KEYS)
    if is_message and not envelope_fault(reply)[0]:
        return reply.get(output_key(reply), reply.get("text", reply.get("response")))
    return reply[keys.pop()] if keys in ({"output"}, {"response"}, {"text"}) else reply


def word_ends(text: str, word: str) -> Iterator[int]:
    """The end of each occurrence of `word` that starts a word."""
    start = -1
    while (start := text.find(word, start + 1)) >= 0:
        if not start or text[start - 1] not in NAME_CHARACTERS:
            yield start + len(word)


def is_key_end(text: str, end: int) -> bool:
    rest = text[end + text.startswith(('"', "'", "”"), end) : end + OPENING_LENGTH]
    return rest.lstrip().startswith(":")


def contract_start(text: str) -> int:
    """Where an object near the start opens with a field of the contract, or -1."""
    start = -1
    while 0 <= (start := text.find("{", start + 1)) <= OPENING_LENGTH:
        inside = text[start + 1 : start + OPENING_LENGTH].lstrip()
        inside = inside[inside.startswith(('"', "'", "“")) :]
        if any(inside.startswith(key) and is_key_end(inside, len(key)) for key in CONTRACT_FIELDS):
            return start
    return -1


def opens_other_json(before: str) -> bool:
    """Whether the text before an object opens a list or an object that holds it."""
    for piece in before.replace("[", "{").split("{")[1:]:
        key = piece.lstrip()[1:]
        rest = key.lstrip(NAME_CHARACTERS)
        if rest != key and ":" in rest[:2]:
            return True
    return before.rstrip().endswith(("{", "["))


def our_status(text: str) -> str:
    """The first of the contract's statuses that follows the key "status"."""
    for end in word_ends(text, "status"):
        rest = text[end : end + 30]
        value = rest.lstrip("".join(set(rest) - set(NAME_CHARACTERS)))
        gap = rest[: len(rest) - len(value)]
        for status in STATUSES if ":" in gap[max(len(gap) - 4, 0) : 4] else []:
            tail = value
            for word in status.split("_"):
                tail = tail[tail != value and tail.startswith(("_", " ", "-")) :]
                tail = tail.removeprefix(word) if tail.startswith(word) else "x"
            if not tail or tail[0] not in NAME_CHARACTERS:
                return status
    return ""


def is_cut_at_start(text: str) -> bool:
    """Whether the text stops in the contract's first two keys, before another shape could show."""
    before, brace, rest = text.partition("{")
    if not brace or len(text) > OPENING_LENGTH or len(rest) > 80 or "[" in before or "#" in before:
        return False
    letters = "".join(char for char in "".join(rest.split()) if char not in "\"'“”")
    openings = (f"status:{status},{key}:" for status in STATUSES for key in CONTRACT_FIELDS)
    return any(opening.startswith(letters) for opening in openings)


def attempts_contract(reply: Any) -> bool:
    """Whether the reply sets out to be our contract, rather than JSON of the specialist's own."""
    if isinstance(reply, list):
        return False
    written = reply if isinstance(reply, str) else show(reply, 20 * OPENING_LENGTH)
    text = lower_in_place(without_reasoning(written))
    if is_cut_at_start(text):
        return True
    start = contract_start(text)
    if start < 0 or text.startswith("#") or opens_other_json(text[:start]):
        return False
    keys = [k for k in CONTRACT_FIELDS if any(is_key_end(text, e) for e in word_ends(text, k))]
    status = our_status(text)
    if keys == CONTRACT_FIELDS or status not in ("", "resolved"):
        return True
    # "resolved" is also a ticket's status, so it counts only while no other key has come.
    _, second, *others = text[start:].split(":", 2)
    _, key, gap = second.rpartition("summary")
    is_next = others and key and len(gap) <= 3 and not set(gap) & set(NAME_CHARACTERS)
    is_closed = "".join(text.replace("`", " ").rsplit(None, 1)).endswith("}")
    is_closed = is_closed and text.count("{") <= text.count("}")
    return bool(status and is_next) and ("missing" in keys or not is_closed)


def holds_more(reply: Any, contract: dict[str, Any]) -> bool:
    """Whether reading the reply as this contract would drop or move something that it holds."""
    if isinstance(reply, list):
        return len(reply) > 1 and not any(map(is_text_block, reply))
    repairs = contract["hardwall"]["repairs"]
    is_ticket = contract["status"] == "resolved" and {"extra_keys", "absent_field"} <= set(repairs)
    if not is_ticket and "envelope" not in repairs:
        return False
    value = without_wrapper(strict_json(reply) if isinstance(reply, str) else reply)
    if isinstance(value, dict) and ("hardwall" in value or provider_parts(value)):
        return False
    is_wrapped = isinstance(value, str) or (isinstance(value, dict) and "summary" in value)
    return is_ticket or not is_wrapped


def unquoted_contract(answers: list[Any], reading: Reading) -> dict[str, Any]:
    """An answer may show a contract of any status, which is then no verdict of its own."""
    contract = the_one_contract(answers, reading)
    if any(doubt_about(*sides, True) == "not_the_answer" for sides in reading["sides"]):
        raise ValueError("not_the_answer")
    return contract


def read_optional(reply: Any, language: str) -> dict[str, Any] | None:
    """The contract, a refusal, or None for any other answer, which goes on whole."""
    answer = without_wrapper(reply)
    contract = contract_reader(language, settle=unquoted_contract)(answer)
    report = contract["hardwall"]
    if report["ok"]:
        return None if holds_more(answer, contract) else contract
    if reason := evident_fault(answer, report["reason"]):
        return refused_contract(report | {"reason": reason, "violations": []}, language)
    if isinstance(answer, dict) and isinstance(answer.get("hardwall"), dict) and "status" in answer:
        return contract
    # A field at fault is evidence. Words that only seem to disown the contract go on with it.
    is_broken = report["reason"] in BROKEN_CONTRACT or report["violations"]
    return contract if is_broken and attempts_contract(answer) else None
