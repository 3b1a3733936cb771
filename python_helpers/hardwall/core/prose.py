"""Judges the text that stands around the JSON in a reply."""

from hardwall.core.quotes import SPACES, fold_quotes, key_starts
from hardwall.core.tables import ENGINE_MESSAGES, TOOL_CALL_MARKS


def engine_reason(prose: str) -> str:
    """The reason code if the prose holds one of n8n's own messages, and otherwise nothing."""
    lower = prose.lower()
    for reason, messages in ENGINE_MESSAGES.items():
        for message in messages:
            if message in lower:
                return reason
    return ""


def refuse_foreign_prose(prose: str) -> None:
    """JSON beside one of n8n's messages or a written-out tool call is not the model's answer."""
    lower = "\n" + prose.lower()
    reason = engine_reason(lower)
    if reason:
        raise ValueError(reason)
    for marks in TOOL_CALL_MARKS:
        if marks[0] in lower and marks[-1] in lower:
            raise ValueError("tool_call")


def continues_object(stretch: str, has_closer: bool) -> bool:
    """Whether the prose after a value is really the rest of an object that closed early."""
    rest = stretch.lstrip(SPACES + "}]")
    member = rest.lstrip(SPACES + ",")
    is_quoted = member.startswith(('"', "'", "“"))
    if rest[:1] == "," and is_quoted:
        return True
    # ", then:" is ordinary prose unless a brace is left over too.
    if is_quoted or (rest[:1] == "," and has_closer) or member.startswith(("missing", "data")):
        return key_starts(member, 0) or '"}' in "".join(rest.split())
    return "}" in rest and '"}' in "".join(rest.split())


def opens_object(stretch: str, clues: tuple[str, ...]) -> bool:
    """Whether the prose before a value is really the start of an object that holds the value."""
    label = stretch.rstrip()
    if not label.endswith(":"):
        return False
    brace = label.rfind("{")
    inside = label[brace + 1 :].lower() if brace > label.rfind("}") else ""
    has_clue = bool(inside) and any(clue in inside for clue in clues)
    return has_clue or inside[:1].isalnum() or label.endswith("\ndata:")


def holds_loose_members(stretch: str) -> bool:
    """Whether the prose has a comma, a quoted key and a colon, as only an object has."""
    for quote in "\"'“":
        end = stretch.find(quote + ":")
        while end >= 0:
            start = stretch.rfind(quote, max(end - 80, 0), end)
            if start > 0 and stretch[max(start - 80, 0) : start].rstrip().endswith(","):
                return True
            end = stretch.find(quote + ":", end + 1)
    return False


def without_fences(prose: str) -> str:
    """The prose without the marks that open and close a Markdown code block."""
    pieces = prose.replace("~~~", "```").split("```")
    for index in range(1, len(pieces)):
        piece = pieces[index].lstrip("`~")
        pieces[index] = piece[4:].lstrip("5c") if piece[:4].lower() == "json" else piece
    return "".join(pieces).strip()


def without_quote_marks(text: str) -> str:
    """If the first object opens in a Markdown block quote, the text without that quote's marks."""
    start = text.rfind("\n", 0, text.find("{") + 1) + 1
    if text[start : start + 1] != ">" or "{" not in text:
        return text
    lines = text[start:].split("\n")
    for index, line in enumerate(lines):
        if line[:1] != ">":
            rest = "".join(lines[index:])
            if rest.strip() and "{" not in rest:
                # The model goes on to speak of it, so these are someone else's words.
                raise ValueError("prose")
            break
        lines[index] = line[1:].removeprefix(" ")
    return text[:start] + "\n".join(lines)


def check_prose(stretches: list[str], clues: tuple[str, ...], repairs: dict[str, bool]) -> None:
    """Refuse prose that casts doubt on the JSON beside it, and name the repairs for the rest."""
    prose = "\n".join(stretches)
    words = without_fences(prose)
    if "```" in prose or "~~~" in prose:
        repairs["code_fence"] = True
    if not words.strip(SPACES + '"\ufeff'):
        return
    if not words.strip(SPACES + "}]"):
        repairs["stray_closer"] = True
        return
    refuse_foreign_prose(prose)
    has_closer = "}" in prose
    for index, stretch in enumerate(map(fold_quotes, stretches)):
        precedes_value = index < len(stretches) - 1
        if precedes_value and stretch.endswith("(") and stretch[-2:-1].isalnum():
            raise ValueError("tool_call")
        if (
            holds_loose_members(stretch)
            or (index and continues_object(stretch, has_closer))
            or (precedes_value and opens_object(stretch, clues))
        ):
            raise ValueError("malformed")
    repairs["surrounding_text"] = True
