"""Read an ECMA-262 regular expression into a tree. Raises ValueError for what it cannot take.

A tree is ("char", test), ("all", trees), ("any", trees), ("repeat", tree, least, most),
("edge", "^" or "$") or ("look", tree, behind, wanted, source).
"""

from collections.abc import Callable
from typing import Any

PatternTree = tuple[Any, ...]
CharTest = Callable[[str], bool]

MAX_PATTERN_LEVELS = 40
PATTERN_SPACES = " \xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
PATTERN_LINE_ENDS = "\n\r\u2028\u2029"
PATTERN_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "b": "\b", "0": "\0"}
PATTERN_CLASSES: dict[str, CharTest] = {
    "d": lambda char: "0" <= char <= "9",
    "w": lambda char: char == "_" or (char.isascii() and char.isalnum()),
    "s": lambda char: char in PATTERN_SPACES + PATTERN_LINE_ENDS + "\t\v\f\ufeff",
}
PATTERN_BOUNDARIES = {
    "\\b": r"(?<=\w)(?!\w)|(?<!\w)(?=\w)",
    "\\B": r"(?<=\w)(?=\w)|(?<!\w)(?!\w)",
}
# Only the properties that str methods decide exactly.
PATTERN_PROPERTIES: dict[str, CharTest] = {
    "L Letter": str.isalpha,
    "Lu Uppercase_Letter": lambda char: char.isupper() and char.isalpha(),
    # islower() also takes modifier letters, which alone do not make a following sigma final.
    "Ll Lowercase_Letter": lambda char: (
        char.islower() and char.isalpha() and char not in "ªº" and (char + "Σ").lower()[-1] == "ς"
    ),
    "Lt Titlecase_Letter": lambda char: char.istitle() and not char.isupper(),
    "N Number": lambda char: char.isnumeric() and not char.isalpha(),
    "Nd Decimal_Number digit": str.isdecimal,
    "Z Separator": lambda char: char in PATTERN_SPACES + "\u2028\u2029",
    "Zs Space_Separator": lambda char: char in PATTERN_SPACES,
    "Cc Control cntrl": lambda char: char < " " or "\x7f" <= char <= "\x9f",
    "White_Space space": lambda char: char.isspace() and not "\x1c" <= char <= "\x1f",
    "Uppercase Upper": str.isupper,
    "Lowercase Lower": str.islower,
    "ASCII": str.isascii,
    "Any": bool,
}


def pattern_tree(source: str) -> PatternTree:
    tree, at = pattern_choice(source, 0, 0)
    if at < len(source):
        raise ValueError("has a ) that closes nothing. Write \\) for the character itself")
    return tree


def pattern_choice(source: str, at: int, level: int) -> tuple[PatternTree, int]:
    if level > MAX_PATTERN_LEVELS:
        raise ValueError(f"nests more than {MAX_PATTERN_LEVELS} groups. Simplify it")
    options: list[list[PatternTree]] = [[]]
    while at < len(source) and source[at] != ")":
        if source[at] == "|":
            options.append([])
            at += 1
            continue
        tree, at = pattern_atom(source, at, level)
        if tree[0] not in ("edge", "look") and (repeat := pattern_repeat(source, at)):
            least, most, at = repeat
            tree = "repeat", tree, least, most
            at += source.startswith("?", at)  # Laziness cannot change whether there is a match.
        options[-1].append(tree)
    trees = [("all", option) for option in options]
    return ("any", trees) if len(trees) > 1 else trees[0], at


def pattern_repeat(source: str, at: int) -> tuple[int, int | None, int] | None:
    if (char := source[at : at + 1]) in ("*", "+", "?"):
        return int(char == "+"), 1 if char == "?" else None, at + 1
    inside, closed, _ = source[at + 1 : at + 100].partition("}")
    least, comma, most = inside.partition(",")
    if char != "{" or not closed or not (inside.isascii() and (least + most).isdecimal()):
        return None
    if not least or (most and int(most) < int(least)):
        raise ValueError(f"has the count {{{inside}}}. Give the least first, as in {{0,5}}")
    return int(least), int(most or least) if most or not comma else None, at + len(inside) + 2


def pattern_atom(source: str, at: int, level: int) -> tuple[PatternTree, int]:
    char = source[at]
    if pattern_repeat(source, at):
        raise ValueError(f"has a {char} with nothing to repeat. Write \\{char} for the character")
    if char in "^$":
        return ("edge", char), at + 1
    if char == "(":
        return pattern_group(source, at + 1, level)
    if char == "[":
        return pattern_class(source, at + 1)
    if char == ".":
        return ("char", lambda other: other not in PATTERN_LINE_ENDS), at + 1
    if source[at : at + 2] in PATTERN_BOUNDARIES:
        if pattern_repeat(source, at + 2):
            raise ValueError("repeats a word boundary. Remove the repeat")
        return pattern_tree(PATTERN_BOUNDARIES[source[at : at + 2]]), at + 2
    member, at = pattern_member(source, at)
    return ("char", member if callable(member) else lambda other: other == member), at


def pattern_group(source: str, at: int, level: int) -> tuple[PatternTree, int]:
    openers = [
        opener for opener in ("?=", "?!", "?<=", "?<!", "?:") if source.startswith(opener, at)
    ]
    opener = openers[0] if openers else ""
    start = at + len(opener)
    if not opener and source.startswith("?", at):
        start = source.find(">", at) + 1
        name = source[at + 2 : max(start - 1, 0)]
        if not source.startswith("?<", at) or not name.replace("$", "_").isidentifier():
            problem = "has an inline flag such as (?i), or a group that JavaScript does not know"
            raise ValueError(problem + ". Write [Aa] for either case, and (?<name>...) for a name")
    tree, end = pattern_choice(source, start, level + 1)
    if end == len(source):
        raise ValueError("has a ( that is never closed. Write \\( for the character itself")
    if opener in ("", "?:"):
        return tree, end + 1
    return ("look", tree, "<" in opener, "=" in opener, source[start:end]), end + 1


def pattern_class(source: str, at: int) -> tuple[PatternTree, int]:
    negated = source.startswith("^", at)
    at += negated
    ranges, tests = [], []
    while not source.startswith("]", at):
        if at == len(source):
            raise ValueError("has a [ that is never closed. Write \\[ for the character itself")
        name, closed, _ = source[at + 2 : at + 10].partition(":]")
        if source.startswith("[:", at) and closed and name.isalpha():
            raise ValueError("has a POSIX class such as [:alpha:]. Write a range such as A-Za-z")
        low, at = pattern_member(source, at)
        members = [low]
        if source.startswith("-", at) and source[at + 1 : at + 2] not in ("]", ""):
            high, at = pattern_member(source, at + 1)
            members = [low, "-", high]  # Browsers read the dash in [\w-.] as itself.
            if not callable(low) and not callable(high):
                if low > high:
                    raise ValueError("has a range that runs backwards, such as z-a. Turn it round")
                ranges.append((low, high))
                continue
        tests += [member for member in members if callable(member)]
        ranges += [(member, member) for member in members if not callable(member)]

    def contains(char: str) -> bool:
        listed = any(low <= char <= high for low, high in ranges)
        return (listed or any(test(char) for test in tests)) != negated

    return ("char", contains), at + 1


def pattern_member(source: str, at: int) -> tuple[str | CharTest, int]:
    """One character or escape: the character that it stands for, or the test of a class."""
    if source[at] != "\\":
        return source[at], at + 1
    char, at = source[at + 1 : at + 2], at + 2
    following = source[at : at + 1]
    if char and char in "dwsDWSpP":
        test, at = (
            pattern_property(source, at) if char in "pP" else (PATTERN_CLASSES[char.lower()], at)
        )
        return test if char.islower() else lambda other: not test(other), at
    if char in PATTERN_CONTROLS and not (char == "0" and "0" <= following <= "9"):
        return PATTERN_CONTROLS[char], at
    if char == "c" and following.isascii() and following.isalpha():
        return chr(ord(following) % 32), at + 1
    if char in ("x", "u"):
        code, at = pattern_code(source, at - 1)
        if 0xD800 <= code < 0xDC00 and source.startswith("\\u", at):
            low, end = pattern_code(source, at + 1)
            if 0xDC00 <= low < 0xE000:
                code, at = 0x10000 + (code - 0xD800) * 0x400 + low - 0xDC00, end
        return chr(code), at
    if char == "k" or "1" <= char <= "9":
        raise ValueError(f"has a back-reference (\\{char}), which can take forever. Remove it")
    if not char or (char.isascii() and char.isalnum()):
        raise ValueError(f"has \\{char}, which is no escape in JavaScript. Remove or rewrite it")
    return char, at


def pattern_code(source: str, at: int) -> tuple[int, int]:
    if source.startswith("u{", at):
        end = source.find("}", at) + 1
        digits = source[at + 2 : max(end - 1, 0)]
    else:
        end = at + (3 if source[at] == "x" else 5)
        digits = source[at + 1 : end] if end <= len(source) else ""
    if not digits or digits.strip("0123456789abcdefABCDEF") or int(digits, 16) > 0x10FFFF:
        raise ValueError("has a broken character code. Write it like \\xE9, \\u00E9 or \\u{1F600}")
    return int(digits, 16), end


def pattern_property(source: str, at: int) -> tuple[CharTest, int]:
    name, closed, _ = source[at : at + 60].partition("}")
    short = name[1:].removeprefix("General_Category=").removeprefix("gc=")
    for names, test in PATTERN_PROPERTIES.items():
        if closed and name.startswith("{") and short in names.split():
            return test, at + len(name) + 1
    known = ", ".join(names.split()[0] for names in PATTERN_PROPERTIES)
    raise ValueError(f"has a Unicode property that cannot be checked. Use ranges or one of {known}")
