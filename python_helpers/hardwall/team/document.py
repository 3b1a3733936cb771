"""Reads YAML into JSON values, and remembers the line that each came from.

YAML 1.1 would read `no` as false, `007` as 7 and `12:30` as 750. Here a bare word is a number, a
boolean or null only if JSON spells it that way, and is text otherwise.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import yaml

KeyPath = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""
Objections = Iterator[tuple[KeyPath, str]]
"""Where the team file is wrong, and what to do about it."""

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 60
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_CUT_BY_HASH = re.compile(r"[ \t]+#[^\s#]")
_QUOTE = "If this is text, put it in quotes."


class Mistake(NamedTuple):
    line: int
    message: str


class TeamFileError(ValueError):
    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = sorted(set(mistakes))
        super().__init__("\n".join(f"line {line}: {message}" for line, message in self.mistakes))


class Document:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            advice = "Move copied nodes into files of their own, and name those."
            message = f"The file passes {MAX_CHARACTERS:,} characters. {advice}"
            raise TeamFileError([Mistake(text.count("\n", 0, MAX_CHARACTERS) + 1, message)])
        lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
        # PyYAML refuses a tab even at the end of a line.
        self._text = "\n".join(line.rstrip(" \t") for line in lines)
        self._lines: dict[KeyPath, int] = {(): 1}
        self._spellings: dict[KeyPath, str] = {}
        root = _compose(self._text)
        self.value: Any = None if root is None else self._read(root, ())

    def line(self, place: KeyPath) -> int:
        """The line of `place`, or of the nearest thing around it that is written."""
        while place not in self._lines:
            place = place[:-1]
        return self._lines[place]

    def read_as_text(self, place: KeyPath) -> bool:
        """Put back the spelling of a number or boolean, such as `1.10`, if one is at `place`."""
        if not place or place not in self._spellings:
            return False
        parent = self.value
        for step in place[:-1]:
            parent = parent[step]
        parent[place[-1]] = self._spellings.pop(place)
        return True

    def _read(self, node: yaml.Node, place: KeyPath) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(place) > MAX_DEPTH or len(self._lines) > MAX_VALUES:
            limit = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise _error(node, f"The file passes {limit}. Does an alias (*) contain itself?")
        if not node.tag.startswith("tag:yaml.org,2002:"):
            raise _error(node, f"YAML reads a leading ! as a tag. {_QUOTE}")
        if isinstance(node, yaml.SequenceNode):
            return [self._read(entry, (*place, index)) for index, entry in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, place)
        members = {}
        for name, (key, value) in _members(node).items():
            self._lines[*place, name] = key.start_mark.line + 1
            members[name] = self._read(value, (*place, name))
        return members

    def _scalar(self, node: yaml.ScalarNode, place: KeyPath) -> Any:
        text = _text(node)
        if node.style or self._text.startswith("!!str", node.start_mark.index):
            return text
        if text.lower() in _WORDS:
            value: Any = _WORDS[text.lower()]
        elif _NUMBER.fullmatch(text) and math.isfinite(float(text)):
            value = json.loads(text)
        elif _CUT_BY_HASH.match(self._text, node.end_mark.index):
            advice = "Put the whole text in quotes, or a space after # if it is a comment."
            raise _error(node, f"YAML would drop everything from the #. {advice}")
        else:
            return text
        if value is not None:
            self._spellings[place] = text
        return value


def _compose(text: str) -> yaml.Node | None:
    try:
        root: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise TeamFileError([Mistake(line, "Remove the control character.")]) from None
    except yaml.MarkedYAMLError as error:
        raise TeamFileError([_syntax_mistake(error, text)]) from None
    except RecursionError:
        raise TeamFileError([Mistake(1, f"The file passes {MAX_DEPTH} levels.")]) from None
    return root


def _syntax_mistake(error: yaml.MarkedYAMLError, text: str) -> Mistake:
    """PyYAML's own message quotes the line, which may hold a key."""
    problem, context = error.problem or "", error.context or ""
    opens_earlier = "quoted scalar" in context or "simple key" in context
    mark = error.context_mark if opens_earlier else error.problem_mark
    number = mark.line if mark else 0
    lines = text.split("\n")[: number + 1]
    line = lines[-1]
    # A no-break space makes its own line pass for text, so the parser fails on a later one.
    spaced = (n for n, earlier in enumerate(lines) if re.match(r"[ -]*(\w+:)?\xa0", earlier))
    if "\t" in line and "'\\t'" in problem:
        message = "YAML allows no tab here. Use spaces."
    elif (first := next(spaced, None)) is not None:
        number, message = first, "This line has a no-break space. Use ordinary spaces."
    elif line.startswith("```"):
        message = "Remove this Markdown fence, and the one at the end."
    elif "mapping values" in problem:
        message = "Check the indentation. If this is text with ': ' in it, put it in quotes."
    elif "single document" in context:
        message = "A second document starts here. A file holds one team."
    else:
        cause = f"{context}, {problem}".strip(", ")
        message = f"This is not YAML: {cause}. Check the indentation. {_QUOTE}"
    return Mistake(number + 1, message)


def _members(node: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    members: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _error(key, f"YAML reads a leading {{ or [ as the start of data. {_QUOTE}")
        name = _text(key)
        if name in members:
            first = members[name][0].start_mark.line + 1
            raise _error(key, f'"{name}" is already set on line {first}. Keep one of the two.')
        if name == "<<":
            raise _error(key, "Merging with << is not supported. Repeat the keys, or use *alias.")
        members[name] = key, value
    return members


def _text(node: yaml.ScalarNode) -> str:
    # Pasted JSON may spell an emoji as two escapes, which PyYAML leaves apart.
    text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if _CONTROL.search(text):
        raise _error(node, "This holds a control character. For a backslash, use single quotes.")
    return text


def _error(node: yaml.Node, message: str) -> TeamFileError:
    return TeamFileError([Mistake(node.start_mark.line + 1, message)])
