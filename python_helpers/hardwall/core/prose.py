"""Judges the text that stands around the JSON in a reply."""

from hardwall.core.quotes import SPACES, fold_quotes, key_starts
from hardwall.core.tables import ENGINE_MESSAGES, TOOL_CALL_MARKS

ENGINE_OPENINGS = {reason: tuple(openings) for reason, openings in ENGINE_MESSAGES.items()}


def engine_reason(text: str) -> str:
    """The reason code if the text is one of n8n's own messages, and otherwise nothing."""
    opening = text[:200].lstrip().lower()
    if opening.startswith("http ") and "there was an error:" in opening[:40]:
        return "agent_error"
    for reason, openings in ENGINE_OPENINGS.items():
        if opening.startswith(openings):
            # n8n wraps a sub-workflow's own message in "There was an error".
            return "max_iterations" if "max iterations (" in opening else reason
    return ""


def mentions_tool_call(prose: str) -> bool:
    lower = "\n" + prose.lower()
    return any(marks[-1] in lower for marks in TOOL_CALL_MARKS if marks[0] in lower)


def holds_loose_members(stretch: str, follows_value: bool, has_closer: bool) -> bool:
    """Whether the prose is really the rest of an object that closed early or never opened."""
    stretch = fold_quotes(stretch)
    if follows_value:
        rest = stretch.lstrip(SPACES + "}]")
        member = rest.lstrip(SPACES + ",")
        # ", then:" is ordinary prose unless a brace is left over too.
        if (member[:1] == '"' or (rest[:1] == "," and has_closer)) and key_starts(member, 0):
            return True
        if "}" in rest and '"}' in "".join(rest.split()):
            return True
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


def check_prose(stretches: list[str], repairs: dict[str, bool]) -> None:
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
    if mentions_tool_call(prose):
        raise ValueError("tool_call")
    has_closer = "}" in prose
    for index, stretch in enumerate(stretches):
        if holds_loose_members(stretch, index > 0, has_closer):
            raise ValueError("malformed")
    repairs["surrounding_text"] = True
