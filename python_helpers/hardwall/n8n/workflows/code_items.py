"""How many items a Code node returns, read from the usual ways to write that.

It parses neither JavaScript nor Python. Indentation tells which function or loop holds a line, and
whatever is not recognised is unknown.
"""

import re
from collections.abc import Iterator
from itertools import islice

from hardwall.n8n.workflows.gives import Gives

# These limits keep the time linear in the length of the code.
_MOST_MENTIONS, _MOST_ALIASES, _LONGEST_LINE = 40, 3, 400

_END = r"[ \t]*(?:[;}]|//|#|\Z|\r?\n(?!\s*[.?]))"
_STATEMENT_END = re.compile(_END)
_SPACE = re.compile(r"\s*")
_INPUT = r"(?:[$_]input\.all\(\)|_?items\b|\$items\(\))"
_ONE_ITEM = re.compile(
    r"(?:null|None|\$json|_?items\[0\]|(?:[$_]input|\$\([^()\n]*\))\.(?:first\(\)|last\(\)|item))?"
    + rf"(?:\.json)?{_END}"
)
_SUBJECT = re.compile(
    rf"({_INPUT}|[\w$]++)((?:\??\.\w+(?:\([^()]*\))?)*?)(?:\s*\.(map|filter)\(|{_END})"
)
_MAY_BE_ITEMS = re.compile(r"\.all\(|\$items\(|(?<![\w.])_?items\b(?!\[)|\.slice\(|\.filter\(|^\[")
_CHANGE = re.compile(
    r"(?P<set>\s*=(?![=>])\s*)|(?P<push>\.(?:push|append)(?=\())|\.(?:unshift|splice|extend)\("
    r"|(?:\s*\+|\[[^\n]{0,80}?\]\s*|[\w\s,]{0,200}\}\s*)=(?![=>])"
)
_FUNCTION = re.compile(r"(?:=>|\bfunction\b[^{]*)\s*\{[^}]*$|^def\b")
_LOOP = re.compile(
    r"\bfor\b.*?(?:\b(?:of|in)\s|<=?)\s*([^\s{]*)|([^\s(]*(?:\(\S*?)?)\.(?:forEach|map)\("
    r"|\b(?:for|while)\b"
)
_TOKEN = re.compile(
    r"""[][{}()]|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|`(?:\\.|[^`\\])*+`?|//[^\n]*""",
    re.DOTALL,
)


def code_gives(code: str) -> Gives:
    """For code that runs once for all items."""
    ends = list(islice(_mentions(code, "return"), _MOST_MENTIONS + 1))
    if len(ends) > _MOST_MENTIONS:
        return Gives.UNKNOWN
    found = [_value(code, _skip_space(code, end)) for end in ends if _ends_the_node(code, end)]
    for gives in Gives.SEVERAL, Gives.UNKNOWN, Gives.EACH:
        if gives in found:
            return gives
    if not found:
        return Gives.UNKNOWN
    return Gives.ONE_FOR_ONE if found[-1] is Gives.ONE and Gives.SAME in found else found[-1]


def _skip_space(code: str, at: int) -> int:
    return space.end() if (space := _SPACE.match(code, at)) else at


def _mentions(code: str, word: str) -> Iterator[int]:
    """Where each use of the whole word ends. A field of that name is none."""
    at = code.find(word)
    while at >= 0:
        end = at + len(word)
        before, after = code[at - 1 : at], code[end : end + 1]
        if not (before.isalnum() or after.isalnum() or before in ("_", ".", "$") or after == "_"):
            yield end
        at = code.find(word, end)


def _ends_the_node(code: str, end: int) -> bool:
    """Whether this `return` is neither prose nor part of a function."""
    start = end - len("return")
    lead = code[code.rfind("\n", 0, start) + 1 : start].strip()
    is_statement = not lead or lead.endswith((")", "{", "}", ";", ":", "else"))
    if not is_statement or lead.startswith(("//", "#", "*")):
        return False
    return not any(map(_FUNCTION.search, _openers(code, start)))


def _openers(code: str, at: int) -> Iterator[str]:
    """The start of the line up to `at`, and then each line that opens a block around it."""
    depth = len(code)
    while at >= 0 and depth:
        start = code.rfind("\n", 0, at) + 1
        line = code[start:at]
        text = line.lstrip()
        if (text or depth == len(code)) and len(line) - len(text) < depth:
            depth = len(line) - len(text)
            yield text[:_LONGEST_LINE]
        at = start - 1


def _value(code: str, at: int, aliases: int = 0) -> Gives:
    """The items in the expression that starts at `at`."""
    if code.startswith("{", at) or _ONE_ITEM.match(code, at):
        return Gives.ONE
    if code.startswith("[", at):
        return _list_literal(code, at)
    subject = _SUBJECT.match(code, at)
    if subject is None or aliases > _MOST_ALIASES:
        return Gives.UNKNOWN
    name, path, method = subject.groups()
    gives = Gives.UNKNOWN if path else _variable(code, name, aliases)
    if method is None or (method, gives) == ("map", Gives.SEVERAL):
        return gives
    if gives in (Gives.SAME, Gives.EACH):
        may_grow = any(call in code for call in (".flat", ".concat(", ".reduce("))
        return Gives.EACH if may_grow else gives
    is_list = method == "map" and _is_a_list_of_data(code, name, path)
    return Gives.SEVERAL if is_list else Gives.UNKNOWN


def _changes(code: str, name: str) -> list[re.Match[str]]:
    changes = filter(None, (_CHANGE.match(code, end) for end in _mentions(code, name)))
    return list(islice(changes, _MOST_MENTIONS + 1))


def _variable(code: str, name: str, aliases: int) -> Gives:
    changes = [] if name.endswith(")") else _changes(code, name)
    if not changes:
        return Gives.SAME if re.fullmatch(_INPUT, name) else Gives.UNKNOWN
    first, *later = changes
    if not first["set"] or len(changes) > _MOST_MENTIONS or any(each["set"] for each in later):
        return Gives.UNKNOWN
    if code.startswith("[]", first.end()):
        return _pushed(code, later) if aliases < _MOST_ALIASES - 1 else Gives.UNKNOWN
    gives = _value(code, first.end(), aliases + 1)
    return gives if not later or code.startswith("{", first.end()) else Gives.UNKNOWN


def _pushed(code: str, changes: list[re.Match[str]]) -> Gives:
    """The items in a list that starts empty."""
    is_plain = bool(changes)
    for change in changes:
        at = change.start()
        openers = list(_openers(code, at))
        loops = (loop for line in openers for loop in _LOOP.finditer(line))
        looped = [re.sub(r"^(?:\w+\.\w+\(|\()", "", loop[1] or loop[2] or "") for loop in loops]
        rounds = [_loop_over(code, text) for text in looped]
        if change["push"] and Gives.SEVERAL in rounds:
            return Gives.SEVERAL
        adds_one = change["push"] and _list_literal(code, change.end()) is Gives.ONE
        # A block that is not indented could be a further loop.
        is_indented = code.count("{", 0, at) - code.count("}", 0, at) <= "".join(openers).count("{")
        is_plain = is_plain and bool(adds_one) and is_indented and rounds == [Gives.SAME]
    if not is_plain:
        return Gives.UNKNOWN
    return Gives.SAME if len(changes) == 1 else Gives.EACH


def _loop_over(code: str, text: str) -> Gives:
    subject = re.match(rf"({_INPUT}|[A-Za-z_$][\w$]*)(\S*)", text)
    if subject is None:
        return Gives.UNKNOWN
    name, path = subject[1], subject[2].partition(".length")[0].rstrip("):;{")
    if not path and _variable(code, name, _MOST_ALIASES - 1) is Gives.SAME:
        return Gives.SAME
    return Gives.SEVERAL if _is_a_list_of_data(code, name, path) else Gives.UNKNOWN


def _is_a_list_of_data(code: str, name: str, path: str) -> bool:
    """Whether it is a list inside an item, and not the items of some node or a choice of them."""
    first = next(iter(_changes(code, name)), None)
    source = code[first.end() : first.end() + _LONGEST_LINE] if first else name
    return not _MAY_BE_ITEMS.search(re.split(r"[;\n]", source)[0].strip() + path)


def _list_literal(code: str, at: int) -> Gives:
    """The entries between the brackets that open at `at`."""
    depth, outline = 0, ""
    for token in _TOKEN.finditer(code, at):
        sign = token[0]
        if depth == 1:
            outline += code[at : token.start()] + ("" if sign[0] in "])/" else "x")
        depth += (sign in "[{(") - (sign in "]})")
        at = token.end()
        if not depth:
            break
    if depth or not _STATEMENT_END.match(code, at) or re.search(r"\.\.\.|\*|\bfor\b", outline):
        return Gives.UNKNOWN
    return Gives.SEVERAL if "," in outline.strip().removesuffix(",") else Gives.ONE
