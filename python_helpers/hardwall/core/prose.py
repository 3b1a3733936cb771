"""Judges the text that stands around the JSON in a reply."""

from hardwall.core.cues import holds
from hardwall.core.quotes import QUOTES, SPACES, fold_quotes, key_starts
from hardwall.core.tables import ENGINE_MESSAGES, TOOL_CALL_MARKS

# Most prose has none of these signs, and so none of the marks that hold one.
MARKUP_SIGNS = "<", "[", "_"
WORDED_CALL_MARKS = [marks for marks in TOOL_CALL_MARKS if not holds(marks[0], *MARKUP_SIGNS)]


def engine_reason(prose: str) -> str:
    """The reason code if the prose holds one of n8n's own messages, and otherwise nothing."""
    lower = prose.lower()
    for reason, parts in ENGINE_MESSAGES.items():
        if holds(lower, *parts):
            return reason
    return ""


def refuse_foreign_prose(prose: str) -> None:
    """JSON beside one of n8n's messages or a written-out tool call is not the model's answer."""
    lower = "\n" + prose.lower()
    if reason := engine_reason(lower):
        raise ValueError(reason)
    for marks in TOOL_CALL_MARKS if holds(lower, *MARKUP_SIGNS) else WORDED_CALL_MARKS:
        if marks[0] in lower and marks[-1] in lower:
            raise ValueError("tool_call")


def continues_object(after: str) -> bool:
    """Whether the prose after a value is really the rest of an object that closed early."""
    rest = after.lstrip(SPACES + "}]")
    member = rest.lstrip(SPACES + ",")
    is_quoted = member.startswith(('"', "'", "“"))
    if rest[:1] == "," and is_quoted:
        return True
    # ", then:" is ordinary prose unless a brace is left over too.
    may_be_key = is_quoted or (rest[:1] == "," and "}" in after)
    if (may_be_key or member.startswith(("missing", "data"))) and key_starts(member, 0):
        return True
    paragraph = "".join(after.partition("\n\n")[0].partition("```")[0].split())
    has_members = '","' in paragraph and '":' in paragraph and after[:1] not in "\r\n"
    return has_members or '"}' in paragraph


def opens_object(before: str, clues: tuple[str, ...]) -> bool:
    """Whether the prose before a value is really the start of an object that holds the value."""
    label = before.rstrip()[-200:]
    if label[-1:] != ":":
        return False
    brace = label.rfind("{")
    inside = label[brace + 1 :].lower() if brace > label.rfind("}") else ""
    has_clue = bool(inside) and holds(inside, *clues)
    quote = label[-2:-1]
    is_key = quote in QUOTES and label[:-2].rpartition(quote or ":")[0].rstrip().endswith(",")
    return has_clue or is_key or inside[:1].isalnum() or label.endswith("\ndata:")


def refuse_fragment(before: str, after: str, clues: tuple[str, ...]) -> None:
    """A value is no answer if it is the argument of a call, or a piece of a broken object."""
    if before.endswith("(") and before[-2:-1].isalnum():
        raise ValueError("tool_call")
    if opens_object(fold_quotes(before), clues) or continues_object(fold_quotes(after)):
        raise ValueError("malformed")


def without_fence(before: str, after: str) -> tuple[str, str]:
    """The prose on either side of a value, without the Markdown fence that holds the value."""
    for mark in "`~":
        head, fence, language = before.rpartition(mark * 3)
        language = fence and language.strip(SPACES + '>"')
        if fence and (language.isalnum() or not language) and len(language) < 12:
            if after.lstrip(SPACES + '}]>"').startswith(fence):
                return head.rstrip(mark) + "\n", "\n" + after.partition(fence)[2].lstrip(mark)
            if language.lower().startswith("json") or not head.strip():
                return head.rstrip(mark) + "\n", after
    return before, after


def is_markup(prose: str) -> bool:
    """Whether this only wraps a value, as a lone tag, a quote mark or a stray bracket does."""
    marks = prose.replace("```json", "").strip(SPACES + '\ufeff`~"{}[]*.,;')
    is_tag = marks[:1] + marks[-1:] == "<>" and (marks.count("<") == 1 or marks[1] == "|")
    return (is_tag and " " not in marks) or not marks.strip(SPACES + ">")
