"""Search a text for a pattern in linear time, with a DFA that is built as the text needs it.

A look-around is a machine of its own. One pass of it, backwards for a look-ahead, tells at every
position whether it holds, and the outer machine reads that beside each character.
"""

from collections.abc import Callable
from typing import Any

from hardwall.core.schema.pattern_syntax import PatternTree, pattern_tree

# "steps" is the NFA, whose step 0 accepts; "states" is the DFA so far.
Machine = dict[str, Any]
# Maps each symbol seen here to the next state. Its other keys are words, which no symbol equals.
MachineState = dict[Any, Any]
Search = Callable[[str], bool]

MAX_PATTERN_STEPS = 25_000
# In units of about eight bytes.
MAX_PATTERN_CACHE = 1_000_000


def new_machine(tree: PatternTree, backwards: bool, spent: list[int]) -> Machine:
    steps: list[PatternTree] = [("accept",)]
    looks: dict[tuple[bool, str], tuple[int, Machine]] = {}
    goals: dict[int, bool] = {}

    def added(*step: Any) -> int:
        steps.append(step)
        return len(steps) - 1

    def emit(tree: PatternTree, then: int) -> int:
        spent[0] += 1
        if spent[0] > MAX_PATTERN_STEPS:
            raise ValueError("is too large. Lower its counts, and limit length with maxLength")
        kind, inner = tree[:2]
        if kind == "char":
            return added(kind, inner, then)
        if kind == "goal":
            goals[len(steps)] = inner
            return added("char", bool, len(steps))  # Once reached, it stays reached to the end.
        if kind == "edge":
            return added("if", ("last" if (inner == "^") == backwards else "first", True), then)
        if kind == "look":
            _, _, behind, wanted, source = tree
            if (behind, source) not in looks:
                looks[behind, source] = len(looks), new_machine(inner, not behind, spent)
            return added("if", (looks[behind, source][0], wanted), then)
        if kind == "any":
            return added("fork", [emit(option, then) for option in inner])
        if kind == "all":
            for part in inner if backwards else reversed(inner):
                then = emit(part, then)
            return then
        least, most, entry = tree[2], tree[3], then
        if most is None:
            loop = added("fork", [then])
            steps[loop][1].append(body := emit(inner, loop))
            entry, least = (body, least - 1) if least else (loop, 0)
        else:
            for _ in range(most - least):
                entry = added("fork", [then, emit(inner, entry)])
        for _ in range(least):
            entry = emit(inner, entry)
        return entry

    entry = emit(tree, 0)
    machine: Machine = {"steps": steps, "entry": entry, "backwards": backwards, "goals": goals}
    machine["looks"] = [look for _, look in looks.values()]
    # A match may start anywhere, unless every way in passes the first edge of the text.
    floats = reached_steps(steps, (entry,), lambda condition: condition != ("first", True))
    machine["restart"] = {entry} if floats else set()
    forget_states(machine)
    return machine


def forget_states(machine: Machine) -> None:
    machine["states"], machine["weight"] = {}, 0
    machine["start"] = {"threads": (machine["entry"],), "first": True, "matched": False}


def reached_steps(steps: Any, threads: tuple[int, ...], holds: Callable[[Any], bool]) -> list[int]:
    """The steps that read or accept, of those that the threads reach without reading."""
    todo, seen, reached = [*threads], set(), []
    while todo:
        if (index := todo.pop()) not in seen:
            seen.add(index)
            step = steps[index]
            if step[0] == "fork":
                todo += step[1]
            elif step[0] != "if":
                reached.append(index)
            elif holds(step[1]):
                todo.append(step[2])
    return reached


def next_state(machine: Machine, state: MachineState, symbol: Any) -> MachineState:
    """Follow a character, or "" for the end. "matched" tells if a match ended just before it."""
    char, *truths = symbol if isinstance(symbol, tuple) else (symbol,)
    facts = {("first", "first" in state), ("last", not char), *enumerate(truths)}
    steps = machine["steps"]
    reached = reached_steps(steps, state["threads"], lambda condition: condition in facts)
    readers = [steps[index] for index in reached if index and char]
    passed = {test for test in {step[1] for step in readers} if test(char)}
    threads = tuple(
        sorted({then for _, test, then in readers if test in passed} | machine["restart"])
    )
    goals = {} if char else machine["goals"]
    met = bool(goals) and goals == {index: index in reached for index in goals}
    key = threads, met or 0 in reached
    if machine["weight"] > MAX_PATTERN_CACHE:
        forget_states(machine)
    states = machine["states"]
    machine["weight"] += 20 if key in states else 80 + len(threads)
    following: MachineState = states.setdefault(key, {"threads": threads, "matched": key[1]})
    state[symbol] = following
    return following


def match_ends(machine: Machine, text: str) -> bytearray:
    """For each position in the text, 1 if the machine has matched on arriving there."""
    order = -1 if machine["backwards"] else 1
    columns = [match_ends(look, text)[::order] for look in machine["looks"]]
    chars = [*text[::order], ""]
    state, ends = machine["start"], bytearray()
    for symbol in zip(chars, *columns) if columns else chars:  # noqa: B905
        state = state.get(symbol) or next_state(machine, state, symbol)
        ends.append(state["matched"])
    return ends[::order]


def side_by_side(tree: PatternTree) -> PatternTree:
    """Rewrite ^(?=a)(?!b)c, the shape of password rules, as three goals for one forward pass."""
    kind, parts = tree
    branches = []
    while kind == "all" and parts[:1] == [("edge", "^")] and parts[1:] and parts[1][0] == "look":
        if parts[1][2]:
            break
        _, inner, _, wanted, _ = parts.pop(1)
        branches.append(("all", [parts[0], inner, ("goal", wanted)]))
    return ("any", [*branches, ("all", [*parts, ("goal", True)])]) if branches else tree


def pattern_search(source: str) -> Search:
    """A function that tells whether the pattern matches anywhere in a text."""
    if len(source) > MAX_PATTERN_STEPS:
        raise ValueError(f"is longer than {MAX_PATTERN_STEPS} characters. Use enum for a list")
    machine = new_machine(side_by_side(pattern_tree(source)), False, [0])
    if machine["looks"]:
        return lambda text: 1 in match_ends(machine, text)

    def search(text: str) -> bool:
        state = machine["start"]
        for char in text:
            if char in state:
                state = state[char]
            # A state that settles the answer never gains a transition, so the search stops here.
            elif state["matched"] or not state["threads"]:
                break
            else:
                state = next_state(machine, state, char)
        if not state["matched"]:
            state = state.get("") or next_state(machine, state, "")
        matched: bool = state["matched"]
        return matched

    return search
