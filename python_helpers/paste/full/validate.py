# Hardwall 0.2.0 validate, for a Python Code node set to Run Once for All Items.
# Checks each item against a JSON Schema and changes nothing. Follow it with an IF on
# {{ $json.hardwall.ok }}; hardwall.violations says what is wrong.

FIELD = ""  # The field to check. "" checks the whole item.
CHECK_FORMATS = False  # True also checks each "format", such as date or email.
true, false, null = True, False, None  # Lets a schema be pasted as JSON.

# What a valid value looks like. Paste it as JSON.
SCHEMA = {
    "type": "object",
    "required": ["status", "summary", "data", "missing"],
    "properties": {
        "status": {"enum": ["resolved", "pending_info", "out_of_scope", "needs_human"]},
        "summary": {"type": "string", "minLength": 1},
        "data": {"type": "object"},
        "missing": {"type": "array", "items": {"type": "string"}},
    },
    "additionalProperties": False,
    "if": {"required": ["status"], "properties": {"status": {"const": "resolved"}}},
    "then": {"properties": {"missing": {"maxItems": 0}}},
}

# An example, like {"city": "Lima"}, takes the place of a schema.
EXAMPLE = None

# Nothing below this line needs editing.

# --- Tables that Hardwall's Python and its nodes share.

# How much of the original text a refusal keeps.
MAX_RAW_CHARACTERS = 2000
# The fields in which n8n's own nodes put a reply.
ITEM_KEYS = ["output", "text", "response", "body", "json"]
# What a failed validation says first of an item that holds only a reply.
REPLY_ADVICE = "Validate checks the item as it is. To read the reply in {0}, use Normalize or Extract."
# The drafts that can be checked, by their address without its scheme.
SCHEMA_DRAFTS = {
    "json-schema.org/draft/2020-12/schema": "2020-12", "json-schema.org/draft-07/schema": "7",
}
# Keywords that the named draft would ignore, which is never what an author meant.
OTHER_DRAFTS_KEYWORDS = {
    "2020-12": ["additionalItems"],
    "7": ("prefixItems, minContains, maxContains, dependentRequired, dependentSchemas, "
        "unevaluatedItems, unevaluatedProperties, $anchor, $dynamicAnchor, "
        "$dynamicRef").split(", "),
}
# Keywords of older drafts.
RETIRED_KEYWORDS = ["id", "extends", "disallow", "divisibleBy", "$recursiveRef"]
# Keywords that describe and check nothing.
ANNOTATION_KEYWORDS = ("title, description, default, examples, deprecated, readOnly, writeOnly, "
    "contentEncoding, contentMediaType, contentSchema").split(", ")
# The keys under which providers wrap a schema.
SCHEMA_HOLDERS = ["schema", "json_schema", "parameters", "input_schema"]

# --- Compare and print JSON values, without the `json` module.

# Tables for translate() start from this, as each character that a table lacks costs an exception.
UNCHANGED = {code: code for code in range(256)}
CONTROL_ESCAPES = UNCHANGED | {code: f"\\u{code:04x}" for code in [*range(32), *range(127, 160)]}
WRITTEN_ESCAPES = CONTROL_ESCAPES | {34: '\\"', 92: "\\\\", 10: "\\n", 13: "\\r", 9: "\\t"}

def whole_characters(text):
    """Replace half an emoji with U+FFFD: n8n fails a node whose result holds a lone surrogate."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

def same_json(left, right):
    """Equality as JSON sees it: 1 equals 1.0, but true does not equal 1."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(same_json(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(same_json, left, right))
    return isinstance(left, bool) == isinstance(right, bool)

def json_text(value, room, depth=0, gap=" "):
    """The JSON text of a value, which is left unfinished once it has filled the room."""
    if isinstance(value, str):
        text = value[:room] if room > 0 else ""
        is_plain = text.isprintable() and '"' not in text and "\\" not in text
        return f'"{text if is_plain else whole_characters(text).translate(WRITTEN_ESCAPES)}"'
    if value is None or value is True or value is False:
        return "null" if value is None else "true" if value else "false"
    if (isinstance(value, int) and value.bit_length() < 2000) or isinstance(value, float):
        return str(value)
    if not isinstance(value, (dict, list, tuple)):
        return "(a huge number)" if isinstance(value, int) else "(not JSON)"
    text = ""
    for member in value:
        if len(text) >= room or depth > 300:
            return ("{" if isinstance(value, dict) else "[") + text + "…"
        text += (f",{gap}" if text else "") + json_text(member, room - len(text), depth + 1, gap)
        if isinstance(value, dict):
            text += f":{gap}" + json_text(value[member], room - len(text), depth + 1, gap)
    return "{" + text + "}" if isinstance(value, dict) else "[" + text + "]"

def show(value, limit=60):
    """A value as JSON text of at most `limit` characters, whatever its size or depth."""
    text = json_text(value, limit)
    return text if len(text) <= limit else text[: limit - 1] + "…"

# --- Read an ECMA-262 regular expression into a tree. Raises ValueError for what it cannot take.

MAX_PATTERN_LEVELS = 40
PATTERN_SPACES = " \xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
PATTERN_LINE_ENDS = "\n\r\u2028\u2029"
PATTERN_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "b": "\b", "0": "\0"}
PATTERN_CLASSES = {
    "d": lambda char: "0" <= char <= "9",
    "w": lambda char: char == "_" or (char.isascii() and char.isalnum()),
    "s": lambda char: char in PATTERN_SPACES + PATTERN_LINE_ENDS + "\t\v\f\ufeff",
}
PATTERN_BOUNDARIES = {
    "\\b": r"(?<=\w)(?!\w)|(?<!\w)(?=\w)",
    "\\B": r"(?<=\w)(?=\w)|(?<!\w)(?!\w)",
}
# Only the properties that str methods decide exactly.
PATTERN_PROPERTIES = {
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

def pattern_tree(source):
    tree, at = pattern_choice(source, 0, 0)
    if at < len(source):
        raise ValueError("has a ) that closes nothing. Write \\) for the character itself")
    return tree

def pattern_choice(source, at, level):
    if level > MAX_PATTERN_LEVELS:
        raise ValueError(f"nests more than {MAX_PATTERN_LEVELS} groups. Simplify it")
    options = [[]]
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

def pattern_repeat(source, at):
    if (char := source[at : at + 1]) in ("*", "+", "?"):
        return int(char == "+"), 1 if char == "?" else None, at + 1
    inside, closed, _ = source[at + 1 : at + 100].partition("}")
    least, comma, most = inside.partition(",")
    if char != "{" or not closed or not (inside.isascii() and (least + most).isdecimal()):
        return None
    if not least or (most and int(most) < int(least)):
        raise ValueError(f"has the count {{{inside}}}. Give the least first, as in {{0,5}}")
    return int(least), int(most or least) if most or not comma else None, at + len(inside) + 2

def pattern_atom(source, at, level):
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

def pattern_group(source, at, level):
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

def pattern_class(source, at):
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

    def contains(char):
        listed = any(low <= char <= high for low, high in ranges)
        return (listed or any(test(char) for test in tests)) != negated

    return ("char", contains), at + 1

def pattern_member(source, at):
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

def pattern_code(source, at):
    if source.startswith("u{", at):
        end = source.find("}", at) + 1
        digits = source[at + 2 : max(end - 1, 0)]
    else:
        end = at + (3 if source[at] == "x" else 5)
        digits = source[at + 1 : end] if end <= len(source) else ""
    if not digits or digits.strip("0123456789abcdefABCDEF") or int(digits, 16) > 0x10FFFF:
        raise ValueError("has a broken character code. Write it like \\xE9, \\u00E9 or \\u{1F600}")
    return int(digits, 16), end

def pattern_property(source, at):
    name, closed, _ = source[at : at + 60].partition("}")
    short = name[1:].removeprefix("General_Category=").removeprefix("gc=")
    for names, test in PATTERN_PROPERTIES.items():
        if closed and name.startswith("{") and short in names.split():
            return test, at + len(name) + 1
    known = ", ".join(names.split()[0] for names in PATTERN_PROPERTIES)
    raise ValueError(f"has a Unicode property that cannot be checked. Use ranges or one of {known}")

# --- Applies a helper to n8n's items.

def sendable(value):
    if isinstance(value, dict):
        return {whole_characters(key): sendable(member) for key, member in value.items()}
    if isinstance(value, list):
        return [sendable(member) for member in value]
    return whole_characters(value) if isinstance(value, str) and not value.isascii() else value

def for_each(items, helper):
    """One item out for each item in, linked to it and with its binary data."""
    if callable(items) or any(map(callable, items)):  # n8n 1's older Python passes JsProxy.
        raise TypeError("On n8n 1, set this node's Language to Python (Native).")
    made = [{"json": helper(it["json"]), "pairedItem": {"item": n}} for n, it in enumerate(items)]
    files = [{key: item[key] for key in ["binary"] if key in item} for item in items]
    return [sendable(result | file) for result, file in zip(made, files, strict=True)]

def field_values(fields, name):
    """A list of the value at a name such as "body.reply", which is empty if there is none."""
    value = fields
    for step in [name] if name in fields else name.split("."):
        if not isinstance(value, dict) or step not in value:
            return []
        value = value[step]
    return [value]

def reply_advice(item, violations):
    """A pointer to the other helpers, if the item is a reply and lacks the schema's fields."""
    path, *others = [key for key in item if key != "intermediateSteps"] or [""]
    lacks = any(
        it["keyword"] == "required" and not it["path"].startswith(path) for it in violations
    )
    advice = {"path": path, "keyword": "reply", "message": REPLY_ADVICE.replace("{0}", path)}
    return [advice] if lacks and path in ITEM_KEYS and not others else []

def with_verdict(fields, name, check):
    """The item as it is, plus a report on whether it, or its named field, is valid."""
    own = {key: value for key, value in fields.items() if key != "hardwall"}
    found = field_values(own, name) if name else [own]
    if not found:
        message = f"The item must have the field {show(name)}, but it does not."
        violations = [{"path": name, "keyword": "required", "message": message}]
    else:
        violations = check(found[0])
    if not violations:
        return own | {"hardwall": {"ok": True, "repairs": []}}
    violations = violations if name else reply_advice(own, violations) + violations
    raw = show(found[0] if found else own, MAX_RAW_CHARACTERS)
    return own | {
        "hardwall": {"ok": False, "reason": "invalid_data", "violations": violations, "raw": raw}
    }

# --- What a failed check returns, and how it is put into words.

MAX_VIOLATIONS = 100
MAX_VALUE_LEVELS = 100

def json_kind(value):
    """The narrowest JSON Schema type of a value. NaN, a set and the like have none."""
    if value is None:
        return "null"
    if isinstance(value, str):
        return "string"
    if isinstance(value, int):
        return "boolean" if value is True or value is False else "integer"
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number" if value - value == 0 else "not finite"
    if isinstance(value, dict):
        return "object"
    return "array" if isinstance(value, list) else "not JSON"

FOUND_WORDS = {
    "object": "the object ",
    "array": "the list ",
    "integer": "the number ",
    "number": "the number ",
}

def it_is(value):
    if value is None:
        return "it is null"
    if isinstance(value, str):
        return f"it is the text {show(value)}"
    if isinstance(value, int) and value is not True and value is not False:
        return f"it is the number {show(value)}"
    return f"it is {FOUND_WORDS.get(json_kind(value), '')}{show(value)}"

def counted(count, noun):
    return f"{show(count)} {noun}{'' if count == 1 else 's'}"

def first_few(values):
    more = f" and {len(values) - 10} more" if len(values) > 10 else ""
    return ", ".join(map(show, values[:10])) + more

def new_rule(keyword, wanted, found=it_is):
    return keyword, (wanted,), found

def faults_under(step, faults):
    if len(faults) == 1:  # One fault is the usual case, and needs no comprehension.
        [(steps, rule, value)] = faults
        return (((step,) + steps, rule, value),)  # noqa: RUF005  Unpacking is slower.
    return tuple([((step, *steps), rule, value) for steps, rule, value in faults])

def member_faults(value, checks):
    """The faults of the members of a list or object, given each member's key and check."""
    faults = ()
    for step, check in checks:
        if found := check(value[step]):
            faults += faults_under(step, found)
            if len(faults) >= MAX_VIOLATIONS:
                break
    return faults

def written_path(root, steps):
    path = root
    for step in steps:
        if not isinstance(step, str):
            path += f"[{json_text(step, 200)}]"
        elif (step.isidentifier() or step.removeprefix("$").isidentifier()) and len(step) <= 200:
            path = f"{path}.{step}" if path else step
        else:
            path += f"[{show(step, 200)}]"
    return path

def written_wants(wants):
    first, *others = dict.fromkeys([want() for want in wants])
    lead = "must be " if first.startswith("must be ") else ""
    return " or ".join([first, *[other.removeprefix(lead) for other in others]])

# --- Search a text for a pattern in linear time, with a DFA that is built as the text needs it.

MAX_PATTERN_STEPS = 25_000
# In units of about eight bytes.
MAX_PATTERN_CACHE = 1_000_000

def new_machine(tree, backwards, spent):
    steps = [("accept",)]
    looks = {}
    goals = {}

    def added(*step):
        steps.append(step)
        return len(steps) - 1

    def emit(tree, then):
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
    machine = {"steps": steps, "entry": entry, "backwards": backwards, "goals": goals}
    machine["looks"] = [look for _, look in looks.values()]
    # A match may start anywhere, unless every way in passes the first edge of the text.
    floats = reached_steps(steps, (entry,), lambda condition: condition != ("first", True))
    machine["restart"] = {entry} if floats else set()
    forget_states(machine)
    return machine

def forget_states(machine):
    machine["states"], machine["weight"] = {}, 0
    machine["start"] = {"threads": (machine["entry"],), "first": True, "matched": False}

def reached_steps(steps, threads, holds):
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

def next_state(machine, state, symbol):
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
    following = states.setdefault(key, {"threads": threads, "matched": key[1]})
    state[symbol] = following
    return following

def match_ends(machine, text):
    """For each position in the text, 1 if the machine has matched on arriving there."""
    order = -1 if machine["backwards"] else 1
    columns = [match_ends(look, text)[::order] for look in machine["looks"]]
    chars = [*text[::order], ""]
    state, ends = machine["start"], bytearray()
    for symbol in zip(chars, *columns) if columns else chars:  # noqa: B905
        state = state.get(symbol) or next_state(machine, state, symbol)
        ends.append(state["matched"])
    return ends[::order]

def side_by_side(tree):
    """Rewrite ^(?=a)(?!b)c, the shape of password rules, as three goals for one forward pass."""
    kind, parts = tree
    branches = []
    while kind == "all" and parts[:1] == [("edge", "^")] and parts[1:] and parts[1][0] == "look":
        if parts[1][2]:
            break
        _, inner, _, wanted, _ = parts.pop(1)
        branches.append(("all", [parts[0], inner, ("goal", wanted)]))
    return ("any", [*branches, ("all", [*parts, ("goal", True)])]) if branches else tree

def pattern_search(source):
    """A function that tells whether the pattern matches anywhere in a text."""
    if len(source) > MAX_PATTERN_STEPS:
        raise ValueError(f"is longer than {MAX_PATTERN_STEPS} characters. Use enum for a list")
    machine = new_machine(side_by_side(pattern_tree(source)), False, [0])
    if machine["looks"]:
        return lambda text: 1 in match_ends(machine, text)

    def search(text):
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
        matched = state["matched"]
        return matched

    return search

# Finite, so that NaN and the infinities fall outside every range.
WIDEST_BOUND = 1e308

def shortcut_check(schema, types, keywords, full):
    if keywords == {"enum"} and (not types or "string" in types):
        texts = {option for option in schema["enum"] if isinstance(option, str)}
        return lambda value: () if isinstance(value, str) and value in texts else full(value)
    if "string" in types and (keywords or types[1:]) and keywords <= {"minLength", "maxLength"}:
        low, high = schema.get("minLength", 0), schema.get("maxLength", 2**30 - 1)
        return lambda value: (
            () if isinstance(value, str) and low <= len(value) <= high else full(value)
        )
    if ("number" in types or "integer" in types) and keywords <= {"minimum", "maximum"}:
        low, high = schema.get("minimum", -WIDEST_BOUND), schema.get("maximum", WIDEST_BOUND)
        classes = (float, int) if "number" in types else int
        return lambda value: (
            ()
            if isinstance(value, classes)
            and low <= value <= high
            and value is not True
            and value is not False
            else full(value)
        )
    return full

# --- Compile one schema object: find its keywords in the table, and join their checks into one.

MAX_SCHEMA_LEVELS = 100
MAX_SCHEMA_PARTS = 50_000
# Every keyword that we know, with the kind of value that it looks at.
KNOWN_KEYWORDS = {
    keyword: kind
    for kind, keywords in [
        ("any", "type enum const allOf anyOf oneOf not if then else $ref $dynamicRef"),
        ("any", "$defs definitions $id $anchor $dynamicAnchor"),
        ("string", "minLength maxLength pattern format"),
        ("number", "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"),
        ("array", "items prefixItems additionalItems unevaluatedItems uniqueItems"),
        ("array", "minItems maxItems contains minContains maxContains"),
        ("object", "properties patternProperties additionalProperties unevaluatedProperties"),
        ("object", "required minProperties maxProperties propertyNames"),
        ("object", "dependencies dependentRequired dependentSchemas"),
    ]
    for keyword in keywords.split()
}
KEYWORD_SPELLINGS = {keyword.lower(): keyword for keyword in KNOWN_KEYWORDS}
TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
TYPE_WANTS = {name: lambda words=words: "must be " + words for name, words in TYPE_WORDS.items()}
TYPE_CLASSES = {"string": str, "boolean": bool, "array": list, "object": dict}
LEFT_OUT_OF_SNIPPET = (
    "cannot be checked by this short snippet. Paste python_helpers/paste/full/validate.py in its place"
)

def schema_error(part, problem, *steps):
    place = written_path("", (*part["location"], *steps))
    return ValueError(f"In the schema, {place} {problem}." if place else f"The schema {problem}.")

def keyword_error(part, keyword, wanted):
    return schema_error(part, f"must be {wanted}, but {it_is(part['schema'][keyword])}", keyword)

def unknown_keys(schema):
    """The keys that JSON Schema gives no meaning, and that no prefix marks as an extension."""
    keys = [str(key) for key in schema if key not in KNOWN_KEYWORDS]
    return [
        key for key in keys if key not in ANNOTATION_KEYWORDS and not key.startswith(("$", "x-"))
    ]

def holds_only_fields(value):
    """Whether this has fields and no keyword. `format` and `items` are everyday field names too."""
    if not isinstance(value, dict):
        return False
    items = value.get("items")
    lists_fields = isinstance(items, list) and all(map(holds_only_fields, items[:1]))
    keywords = (value.keys() & KNOWN_KEYWORDS) - {"format", "items" if lists_fields else ""}
    return not keywords and bool(unknown_keys(value) or (lists_fields and items))

def advice_on(schema):
    """What to add to the refusal of a schema that may be a wrapper or an example."""
    advice = " If it is an example, give it as the example and not as the schema."
    if not isinstance(schema, dict) or "properties" in schema or "$schema" in schema:
        return advice if isinstance(schema, list) else ""
    holders = [key for key in SCHEMA_HOLDERS if isinstance(schema.get(key), dict)]
    if holders:
        return f" Use only the part under {show(holders[0])}."
    return advice if unknown_keys(schema) or holds_only_fields(schema) else ""

def compile_part(schema, location, parent, draft):
    job = parent["job"]
    part = {"schema": schema, "location": location, "parent": parent, "job": job, "draft": draft}
    part["source"], part["children"], part["types"], part["walkers"] = schema, {}, (), {}
    job["parts"].append(part)
    if len(location) > MAX_SCHEMA_LEVELS:
        raise schema_error(part, f"is nested more than {MAX_SCHEMA_LEVELS} levels deep. Flatten it")
    if len(job["parts"]) > MAX_SCHEMA_PARTS:
        raise ValueError(f"The schema has more than {MAX_SCHEMA_PARTS} parts. Make it smaller.")
    if isinstance(schema, dict):
        checks = keyword_checks(part)
    elif isinstance(schema, bool):
        checks = {} if schema else {"not": forbidding_check("false")}
    else:
        wanted = 'must be an object such as {"type": "string"}, with no quotes around it'
        raise schema_error(part, f"{wanted}, but {it_is(schema)}")
    types, walkers = part["types"], part["walkers"]
    check = shortcut_check(schema, types, {*checks}, joined_check(types, checks))
    # `properties` and `items` are where the time goes, so they stand in front of the other checks.
    for kind, walker in walkers.items():
        if not types or kind in types:
            check = walker(checks_for_kind(kind, checks), check)
    # A field or item of this Python class is valid, so its walker need not call the check.
    part["passes"] = TYPE_CLASSES.get(types[0], ()) if types and not checks and not walkers else ()
    part["check"] = check
    return part

def child_part(part, *steps):
    children = part["children"]
    if steps not in children:
        schema = part["schema"]
        for step in steps:
            schema = schema[step]
        children[steps] = compile_part(schema, part["location"] + steps, part, part["draft"])
    return children[steps]

def keyword_checks(part):
    schema, builders = part["schema"], part["job"]["keywords"]
    if "$schema" in schema:
        address = schema["$schema"] if isinstance(schema["$schema"], str) else ""
        part["draft"] = SCHEMA_DRAFTS.get(address.partition("://")[2].rstrip("#"))
        if not part["draft"]:
            raise keyword_error(part, "$schema", "the address of draft 2020-12 or 7, or left out")
    if part["draft"] == "7" and "$ref" in schema:
        # Draft 7 ignores whatever stands beside $ref.
        schema = {key: schema[key] for key in ("$ref", "definitions", "$defs") if key in schema}
        part["schema"] = schema
    checks, foreign = {}, OTHER_DRAFTS_KEYWORDS.get(part["draft"], ())
    for keyword in schema:
        if keyword in foreign:
            problem = f"is not part of draft {part['draft']}. Remove $schema to have it checked"
            raise schema_error(part, problem, keyword)
        if keyword not in builders:
            refuse_unless_annotation(part, keyword)
        elif check := builders[keyword](part, keyword, schema[keyword]):
            checks[keyword] = check
    return checks

def refuse_unless_annotation(part, keyword):
    if keyword in KNOWN_KEYWORDS:
        raise schema_error(part, LEFT_OUT_OF_SNIPPET, keyword)
    if keyword in RETIRED_KEYWORDS:
        problem = "belongs to an older draft. Remove it or, if it is a field, put it in properties"
        raise schema_error(part, problem, keyword)
    if not isinstance(keyword, str):
        raise schema_error(part, "must have its name in quotes", keyword)
    if meant := KEYWORD_SPELLINGS.get(keyword.lower().replace("_", "").strip()):
        raise schema_error(part, f"must be spelled {show(meant)}", keyword)

def forbidding_check(keyword):
    rule = new_rule(keyword, lambda: "must be left out")
    return lambda value: (((), rule, value),)

def checks_for_kind(kind, checks):
    kinds = ("any", "number" if kind == "integer" else kind)
    return [check for keyword, check in checks.items() if KNOWN_KEYWORDS[keyword] in kinds]

def joined_check(types, checks):
    """One check that tests the type once, so that each keyword can take its kind for granted."""
    if not types and not checks:
        return lambda _: ()
    if not types and len(checks) == 1 and KNOWN_KEYWORDS[min(checks)] == "any":
        return checks[min(checks)]
    rule = "type", tuple([TYPE_WANTS[name] for name in types or ["number"]]), it_is
    if len(types) == 1 and types[0] in TYPE_CLASSES and not checks:
        wanted_class = TYPE_CLASSES[types[0]]
        return lambda value: () if isinstance(value, wanted_class) else (((), rule, value),)
    kinds = [*types] or [*TYPE_WORDS, "not JSON"]
    if "number" in kinds:
        kinds.append("integer")
    if not types and all(KNOWN_KEYWORDS[keyword] != "number" for keyword in checks):
        kinds.append("not finite")
    if not checks:
        return lambda value: () if json_kind(value) in kinds else (((), rule, value),)
    table = {kind: checks_for_kind(kind, checks) for kind in kinds}
    likely = types[0] if types else KNOWN_KEYWORDS[min(checks)]
    likely_class = TYPE_CLASSES.get(likely, ())

    def check_kind(value):
        kind = likely if isinstance(value, likely_class) else json_kind(value)
        if kind not in table:
            return (((), rule, value),)
        faults = ()
        for check in table[kind]:
            faults += check(value)
        return faults

    return check_kind

def remembered_check(part):
    """A part's check, run once a value: schemas that reach it by many routes stay polynomial."""
    check, memo, part_id = part["check"], part["job"]["memo"], id(part)

    def check_once(value):
        key = part_id, id(value)
        known = memo.get(key)
        if known is None:
            # Holding the value keeps its id from passing to another.
            known = memo[key] = check(value)[:MAX_VIOLATIONS], value
        return known[0]

    return check_once

# --- The keywords that judge a value by itself, with no schema inside them.

def type_keyword(part, keyword, names):
    names = names if isinstance(names, list) and names else [names]
    for name in names:
        if not isinstance(name, str) or name not in TYPE_WORDS:
            raise keyword_error(
                part, keyword, f"one of {first_few([*TYPE_WORDS])}, or a list of them"
            )
    part["types"] = tuple(names)

def enum_keyword(part, keyword, options):
    if not isinstance(options, list):
        raise keyword_error(part, keyword, 'a list of the allowed values, such as ["open", "shut"]')
    texts = {option for option in options if isinstance(option, str)}
    others = [option for option in options if not isinstance(option, str)]
    wholes = {option for option in others if json_kind(option) == "integer"}
    lead = "must be " if len(options) == 1 else "must be one of "
    rule = new_rule(keyword, lambda: lead + first_few(options) if options else "must be left out")

    def check(value):
        if isinstance(value, str):
            return () if value in texts else (((), rule, value),)
        if isinstance(value, int) and value is not True and value is not False:
            return () if value in wholes else (((), rule, value),)
        for option in others:
            # `==` is quick, but takes true for 1.
            if value is option or (value == option and same_json(value, option)):
                return ()
        return (((), rule, value),)

    return check

def const_keyword(part, keyword, option):
    return enum_keyword(part, keyword, [option])

def bound_keyword(part, keyword, bound):
    if json_kind(bound) not in ("integer", "number"):
        raise keyword_error(part, keyword, "the limit itself, as a number")
    rule = new_rule(keyword, lambda: f"must be {BOUND_WORDS[keyword]} {show(bound)}")
    if keyword == "minimum":
        return lambda value: () if value >= bound else (((), rule, value),)
    if keyword == "maximum":
        return lambda value: () if value <= bound else (((), rule, value),)
    if keyword == "exclusiveMinimum":
        return lambda value: () if value > bound else (((), rule, value),)
    return lambda value: () if value < bound else (((), rule, value),)

BOUND_WORDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}

def decimal_parts(number):
    """Digits and a power of ten, as the number was written: in binary, 0.01 divides no price."""
    if isinstance(number, int):
        return number, 0
    digits, _, exponent = repr(number).partition("e")
    whole, _, fraction = digits.partition(".")
    return int(whole + fraction), int(exponent or 0) - len(fraction)

def multiple_keyword(part, keyword, unit):
    if json_kind(unit) not in ("integer", "number") or unit <= 0:
        raise keyword_error(part, keyword, "a number above 0")
    unit_digits, unit_power = decimal_parts(unit)
    rule = new_rule(keyword, lambda: f"must be a multiple of {show(unit)}")

    def check(value):
        digits, power = decimal_parts(value)
        if power >= unit_power:
            remainder = digits * 10 ** (power - unit_power) % unit_digits
        else:
            remainder = digits % (unit_digits * 10 ** (unit_power - power))
        return (((), rule, value),) if remainder else ()

    return check

def stated_count(part, keyword):
    count = part["schema"][keyword]
    if json_kind(count) != "integer" or count < 0:
        raise keyword_error(part, keyword, "a whole number, 0 or more")
    return int(count)

SIZE_NOUNS = {"string": "character", "array": "item", "object": "field"}

def size_keyword(part, keyword, _):
    limit, noun = stated_count(part, keyword), SIZE_NOUNS[KNOWN_KEYWORDS[keyword]]
    least = keyword.startswith("min")
    rule = new_rule(
        keyword,
        lambda: f"must have at {'least' if least else 'most'} {counted(limit, noun)}",
        lambda value: f"it has {len(value)}: {show(value)}",
    )
    if least:
        return lambda value: () if len(value) >= limit else (((), rule, value),)
    return lambda value: () if len(value) <= limit else (((), rule, value),)

def hashable_json(value, level):
    """A key that equal JSON values share. Numbers become text, as their hashes collide at will."""
    if isinstance(value, str):
        return value
    kind = json_kind(value)
    if kind not in ("array", "object"):
        if kind == "integer":
            return kind, hex(int(value))
        return kind, value.hex() if kind == "number" else id(value)
    if level >= MAX_VALUE_LEVELS:
        raise RecursionError
    if kind == "array":
        return kind, *[hashable_json(member, level + 1) for member in value]
    return frozenset([(key, hashable_json(member, level + 1)) for key, member in value.items()])

def unique_keyword(part, keyword, wanted):
    if not isinstance(wanted, bool):
        raise keyword_error(part, keyword, "true or false")
    rule = new_rule(
        keyword,
        lambda: "must not repeat an item",
        lambda repeat: f"[{repeat[0]}] and [{repeat[1]}] are both {show(repeat[2])}",
    )

    def check(value):
        try:
            if len(value) < 50 and len({*value}) == len(value):
                return ()
        except TypeError:  # A list or an object is among the items.
            pass
        seen = {}
        for index, member in enumerate(value):
            first = seen.setdefault(hashable_json(member, 1), index)
            if first != index:
                return (((), rule, (first, index, member)),)
        return ()

    return check if wanted else None

def is_name_list(names):
    return isinstance(names, list) and all(isinstance(name, str) for name in names)

def presence_check(keyword, names, condition):
    rule = new_rule(keyword, lambda: "is required" + condition, lambda _: "it is missing")

    def check(value):
        faults = ()
        for name in names:
            if name not in value and len(faults) < MAX_VIOLATIONS:
                faults += (((name,), rule, None),)
        return faults

    return check

def required_keyword(part, keyword, names):
    if not is_name_list(names):
        wanted = 'a list of field names, such as ["id"], that stands beside properties'
        raise keyword_error(part, keyword, wanted)
    if "properties" not in part["schema"]:
        return presence_check(keyword, names, "")
    # The walk over the fields calls this check, and only when a field may be missing.
    part["required"] = presence_check(keyword, names, "")
    return None

def schema_of_samples(samples, depth):
    """The schema that all the values found at one place of the example fit."""
    # Each level of an example takes up to two of its schema.
    if 2 * depth > MAX_SCHEMA_LEVELS:
        raise ValueError("The example is nested too deeply. Flatten it.")
    types = [*{json_kind(sample).replace("integer", "number"): None for sample in samples}]
    if any(name.startswith("not ") for name in types):
        raise ValueError("The example must hold only JSON values.")
    if types == ["null"]:
        return {}
    schema = {"type": types if len(types) > 1 else types[0]}
    objects = [sample for sample in samples if isinstance(sample, dict)]
    fields = {}
    for sample in objects:
        for name, value in sample.items():
            fields.setdefault(name, []).append(value)
    if fields:
        schema["properties"] = {name: schema_of_samples(fields[name], depth + 1) for name in fields}
        schema["required"] = [name for name in fields if len(fields[name]) == len(objects)]
    members = [member for sample in samples if isinstance(sample, list) for member in sample]
    return schema | {"items": schema_of_samples(members, depth + 1)} if members else schema

def schema_from_example(example):
    """A schema that requires each field of the example, with its type, and allows others.

    A field that is only ever null may hold anything. One that a list's member lacks is optional.
    """
    if not isinstance(example, (dict, list)):
        wanted = 'an object or a list, such as {"city": "Lima"}'
        raise ValueError(f"The example must be {wanted}, but {it_is(example)}.")
    return schema_of_samples([example], 0)

def chosen_schema(schema, example):
    return schema if example is None else schema_from_example(example)

# --- The `format` keyword, and a test for each format that can be checked.

# `not text.strip(characters)` is the quick way to ask whether a text holds only those characters.
FORMAT_DIGITS = "0123456789"
FORMAT_HEX = FORMAT_DIGITS + "abcdefABCDEF"
FORMAT_ALPHANUMERIC = FORMAT_DIGITS + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
FORMAT_URI_PLAIN = FORMAT_ALPHANUMERIC + "-._~!$&'()*+,;=%"
# Gives the shape of a text: "2025-03-31" becomes "0000-00-00".
FORMAT_DIGIT_SHAPES = UNCHANGED | str.maketrans(FORMAT_DIGITS, "0" * 10)

def is_date_format(text):
    if text.translate(FORMAT_DIGIT_SHAPES) != "0000-00-00":
        return False
    year, month, day = int(text[:4]), int(text[5:7]), int(text[8:])
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    days = 28 + leap if month == 2 else 30 if month in (4, 6, 9, 11) else 31
    return 1 <= month <= 12 and 1 <= day <= days

def is_time_format(text):
    text = text[:-1] + "+00:00" if text.endswith(("Z", "z")) else text
    shape = text.translate(FORMAT_DIGIT_SHAPES)
    fraction = shape[8:-6]
    if shape[:8] + shape[8:][-6:] not in ("00:00:00+00:00", "00:00:00-00:00"):
        return False
    if fraction and not (fraction.startswith(".0") and fraction.rstrip("0") == "."):
        return False
    hour, minute, second, zone_hour, zone_minute = *text[:8].split(":"), *text[-5:].split(":")
    if second == "60":  # A leap second falls only in the last minute of a UTC day.
        offset = int(text[-6] + zone_hour) * 60 + int(text[-6] + zone_minute)
        second = "59" if (int(hour) * 60 + int(minute) - offset) % 1440 == 1439 else second
    return max(hour, zone_hour) < "24" and max(minute, second, zone_minute) < "60"

def is_date_time_format(text):
    return text[10:11] in ("T", "t") and is_date_format(text[:10]) and is_time_format(text[11:])

def is_duration_format(text):
    def has_units(part, order):
        shape = part.translate(FORMAT_DIGIT_SHAPES)
        units = shape.replace("0", "")
        numbered = bool(units) and all("0" + unit in shape for unit in units)
        return numbered and units in order and shape[-1] != "0"

    days, has_time, time = text[1:].partition("T")
    if not has_time:
        return text.startswith("P") and (has_units(days, "YMD") or has_units(days, "W"))
    return text.startswith("P") and (not days or has_units(days, "YMD")) and has_units(time, "HMS")

def is_hostname_format(text):
    if len(text) > 253 or text.strip(FORMAT_ALPHANUMERIC + "-."):
        return False
    return all(0 < len(label) < 64 and label == label.strip("-") for label in text.split("."))

def is_ipv4_format(text):
    parts = text.split(".")
    if len(parts) != 4 or len(text) > 15 or text.strip(FORMAT_DIGITS + "."):
        return False
    return all(part and int(part) < 256 and part == str(int(part)) for part in parts)

def is_ipv6_format(text):
    head, _, last = text.rpartition(":")
    left, gap, right = (head + ":0:0" if is_ipv4_format(last) else text).partition("::")
    groups = [group for side in (left, right) if side for group in side.split(":")]
    fits = len(groups) < 8 if gap else len(groups) == 8
    return fits and all(0 < len(group) < 5 and not group.strip(FORMAT_HEX) for group in groups)

def is_email_format(text):
    name, _, domain = text.rpartition("@")
    if len(name) > 1 and name[0] == name[-1] == '"':
        bare = name[1:-1].replace("\\\\", "").replace('\\"', "")
        named = name.isascii() and name.isprintable() and '"' not in bare and bare[-1:] != "\\"
    else:
        named = all(name.split(".")) and not name.strip(
            FORMAT_ALPHANUMERIC + ".!#$%&'*+-/=?^_`{|}~"
        )
    if domain.startswith("[") and domain.endswith("]"):
        is_six = domain[1:6].lower() == "ipv6:"
        return named and (is_ipv6_format(domain[6:-1]) if is_six else is_ipv4_format(domain[1:-1]))
    return named and is_hostname_format(domain)

def is_uri_authority(text):
    user, _, host = text.rpartition("@")
    if ":" in host and not host.endswith("]"):
        host, _, port = host.rpartition(":")
        if port.strip(FORMAT_DIGITS):
            return False
    literal = host.startswith("[") and host.endswith("]") and is_ipv6_format(host[1:-1])
    return (literal or not host.strip(FORMAT_URI_PLAIN)) and not user.strip(FORMAT_URI_PLAIN + ":")

def is_uri_reference_format(text):
    if any(len(part) < 2 or part[:2].strip(FORMAT_HEX) for part in text.split("%")[1:]):
        return False
    rest, _, fragment = text.partition("#")
    rest, _, query = rest.partition("?")
    if ":" in rest.partition("/")[0]:
        scheme, _, rest = rest.partition(":")
        if not scheme[:1].isalpha() or scheme.strip(FORMAT_ALPHANUMERIC + "+-."):
            return False
    if rest.startswith("//"):
        authority, _, rest = rest[2:].partition("/")
        if not is_uri_authority(authority):
            return False
    return not (rest + query + fragment).strip(FORMAT_URI_PLAIN + ":@/?")

def is_uri_format(text):
    has_scheme = text.lstrip(FORMAT_ALPHANUMERIC + "+-.").startswith(":")
    return has_scheme and is_uri_reference_format(text)

def is_uuid_format(text):
    return [*map(len, text.split("-"))] == [8, 4, 4, 4, 12] and not text.strip(FORMAT_HEX + "-")

def is_pointer_format(text):
    return text[:1] in ("", "/") and all(part[:1] in ("0", "1") for part in text.split("~")[1:])

FORMATS = {
    "date": (is_date_format, "a date such as 2025-03-31"),
    "time": (is_time_format, "a time with its zone, such as 14:30:00Z"),
    "date-time": (is_date_time_format, "a date and time such as 2025-03-31T14:30:00Z"),
    "duration": (is_duration_format, "a duration such as P3DT12H"),
    "email": (is_email_format, "an e-mail address"),
    "hostname": (is_hostname_format, "a host name such as shop.example.com"),
    "ipv4": (is_ipv4_format, "an IPv4 address such as 192.0.2.1"),
    "ipv6": (is_ipv6_format, "an IPv6 address such as 2001:db8::1"),
    "uri": (is_uri_format, "a full address such as https://example.com/page"),
    "uri-reference": (is_uri_reference_format, "an address such as /page or https://example.com"),
    "uuid": (is_uuid_format, "a UUID such as 3f2b8c1e-7d4a-4e9b-a6c5-0d1e2f3a4b5c"),
    "json-pointer": (is_pointer_format, "a JSON Pointer such as /items/0"),
}
KNOWN_FORMATS = (
    "date time date-time duration email hostname ipv4 ipv6 uri uri-reference uuid json-pointer"
)
UNCHECKED_FORMATS = (
    "idn-email idn-hostname iri iri-reference uri-template regex relative-json-pointer"
)

def format_keyword(part, keyword, name):
    if not isinstance(name, str):
        raise keyword_error(part, keyword, 'the name of a format, such as "date"')
    if not part["job"]["formats"]:
        return None
    if name in FORMATS:
        test, words = FORMATS[name]
        rule = new_rule(keyword, lambda: "must be " + words)
        return lambda value: () if test(value) else (((), rule, value),)
    if name in KNOWN_FORMATS.split():
        raise schema_error(part, f'("{name}") {LEFT_OUT_OF_SNIPPET}', keyword)
    if name in UNCHECKED_FORMATS.split():
        raise schema_error(part, f'("{name}") cannot be checked. Use a pattern instead', keyword)
    return None

# --- The keywords that apply a schema to the fields of an object or the items of a list.

def named_children(part, keyword):
    schemas = part["schema"][keyword]
    if not isinstance(schemas, dict) or not all(isinstance(name, str) for name in schemas):
        raise keyword_error(part, keyword, 'an object such as {"id": {"type": "string"}}')
    return {name: child_part(part, keyword, name) for name in schemas}

def listed_checks(part, keyword):
    schemas = part["schema"][keyword]
    if not isinstance(schemas, list) or not schemas:
        raise keyword_error(part, keyword, 'a list of schemas, such as [{"type": "string"}]')
    return [child_part(part, keyword, index)["check"] for index in range(len(schemas))]

def leftover_check(part, keyword):
    """The check for members that nothing else covers. `false` is reported under its keyword."""
    check = child_part(part, keyword)["check"]
    return forbidding_check(keyword) if part["schema"][keyword] is False else check

def walk_fields(part, children):
    """One walk over the fields, which also serves `required` and `additionalProperties`."""
    schema = part["schema"]
    fields = {name: (child["passes"], child["check"]) for name, child in children.items()}

    def walker(others, not_an_object):
        unlisted = part.get("unlisted", ((str, int, float, dict, list), lambda _: ()))
        required, needed = part.get("required"), {*schema.get("required", ())}
        # An object with all the listed fields cannot lack a required one that is among them.
        complete = len(fields) if fields.keys() >= needed else float("inf")
        needs_all = fields.keys() == needed

        def check(value):
            if not isinstance(value, dict):
                return not_an_object(value)
            faults = ()
            enough = complete
            for name in value:  # Quicker than items() on objects of a usual size.
                if name in fields:
                    passes, check_member = fields[name]
                else:
                    passes, check_member = unlisted
                    enough += 1
                member = value[name]
                if not isinstance(member, passes) and (found := check_member(member)):
                    faults += faults_under(name, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        return faults
            if required and len(value) < enough and (needs_all or not value.keys() >= needed):
                faults = required(value) + faults
            if others:
                for other in others:
                    faults += other(value)
            return faults

        return check

    part["walkers"]["object"] = walker

def properties_keyword(part, keyword, _):
    walk_fields(part, named_children(part, keyword))

def stray_field_check(keyword, names):
    rule = new_rule(keyword, lambda: f"must be left out (the fields are {first_few(names)})")
    return lambda member: (((), rule, member),)

def additional_properties_keyword(part, keyword, schema):
    fields = named_children(part, "properties") if "properties" in part["schema"] else {}
    check_member = leftover_check(part, keyword)
    if "patternProperties" not in part["schema"]:
        if fields and schema is False:
            check_member = stray_field_check(keyword, [*fields])
        part["unlisted"] = child_part(part, keyword)["passes"], check_member
        walk_fields(part, fields)
        return None
    # patternProperties fills `searches`, so a snippet without that keyword needs no matcher.
    searches = part.setdefault("searches", [])

    def check(value):
        extra = [name for name in value if name not in fields]
        for search in searches:
            extra = [name for name in extra if not (isinstance(name, str) and search(name))]
        return member_faults(value, ((name, check_member) for name in extra))

    return None if schema is True else check

def property_names_keyword(part, keyword, _):
    check_name = child_part(part, keyword)["check"]

    def check(value):
        faults = ()
        for name in value:
            for _, (_, wants, found), _ in check_name(name):
                faults += (((name,), (keyword, wants, found), name),)
            if len(faults) >= MAX_VIOLATIONS:
                break
        return faults

    return check

def prefix_items_keyword(part, keyword, _):
    checks = listed_checks(part, keyword)
    return lambda value: member_faults(value, enumerate(checks[: len(value)]))

def walk_later_items(part, keyword, start):
    passes, check_member = child_part(part, keyword)["passes"], leftover_check(part, keyword)

    def walker(others, not_a_list):
        # A list whose size is from `least` to `most` passes `others` with no call.
        least, most = part["schema"].get("minItems", 0), part["schema"].get("maxItems", 2**30 - 1)
        if len(others) > len(part["schema"].keys() & {"minItems", "maxItems"}):
            most = -1

        def check(value):
            if not isinstance(value, list):
                return not_a_list(value)
            faults = ()
            if others and not least <= len(value) <= most:
                for other in others:
                    faults += other(value)
            index = start  # Counting by hand is quicker than enumerate() on short lists.
            for member in value[start:] if start else value:
                if not isinstance(member, passes) and (found := check_member(member)):
                    faults += faults_under(index, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        break
                index += 1
            return faults

        return check

    part["walkers"]["array"] = walker

def items_keyword(part, keyword, schema):
    prefix = listed_checks(part, "prefixItems") if "prefixItems" in part["schema"] else []
    if not isinstance(schema, list):
        walk_later_items(part, keyword, len(prefix))
        return None
    if prefix or part["draft"] == "2020-12":
        raise keyword_error(part, keyword, "one schema (a list of schemas goes in prefixItems)")
    return prefix_items_keyword(part, keyword, schema)

def additional_items_keyword(part, keyword, _):
    if "prefixItems" in part["schema"]:
        raise schema_error(part, "does not go with prefixItems. Rename it to items", keyword)
    child_part(part, keyword)
    if isinstance(prefix := part["schema"].get("items"), list):
        walk_later_items(part, keyword, len(prefix))

def contains_keyword(part, keyword, schema):
    check_member = child_part(part, keyword)["check"]
    least = stated_count(part, "minContains") if "minContains" in part["schema"] else 1
    most = stated_count(part, "maxContains") if "maxContains" in part["schema"] else None

    def too(broken, words, limit, count):
        rule = new_rule(
            broken if broken in part["schema"] else keyword,
            lambda: f"must have {words} {counted(limit, 'item')} fitting {show(schema)}",
            lambda _: f"it has {count}",
        )
        return (((), rule, None),)

    def check(value):
        count = 0
        for member in value:
            count += not check_member(member)
            if count >= least and most is None:
                return ()
        if most is not None and count > most:
            return too("maxContains", "at most", most, count)
        return too("minContains", "at least", least, count) if count < least else ()

    return check

def contains_limit_keyword(part, keyword, _):
    stated_count(part, keyword)

# --- The keywords that apply further schemas to the same value.

IN_PLACE_KEYWORDS = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else"} | {
    "dependencies",
    "dependentSchemas",
    "$ref",
    "$dynamicRef",
}
# A branch that fails one of these asks for a different value, not for a correction to this one.
CHOICE_KEYWORDS = {"type", "const", "enum", "false", "anyOf", "oneOf"}

def all_of_keyword(part, keyword, _):
    branches = listed_checks(part, keyword)

    def check(value):
        faults = ()
        for branch in branches:
            faults += branch(value)
            if faults and len(faults) >= MAX_VIOLATIONS:
                break
        return faults

    return check

def merged_fault(keyword, faults):
    """One fault that offers what each branch wants at the same place."""
    wants = tuple({want: None for _, rule, _ in faults for want in rule[1]})
    steps, (first, _, found), value = faults[0]
    alike = all(rule[0] == first for _, rule, _ in faults)
    return ((steps, (first if alike else keyword, wants, found), value),)

def branch_distance(faults):
    """A field outside its enum weighs more than other faults, as it may be the branch's tag."""
    return sum([3 if rule[0] == "enum" and len(steps) == 1 else 1 for steps, rule, _ in faults])

def closest_faults(keyword, failures):
    """The faults of the branch that the value was most likely meant to fit."""
    # First set aside the branches for another type, then those for another tag field.
    for depth, telling in (0, CHOICE_KEYWORDS), (1, {"const"}):
        failures = [
            faults
            for faults in failures
            if not any(len(steps) == depth and rule[0] in telling for steps, rule, _ in faults)
        ] or failures
    if len(failures) == 1:
        return failures[0]
    choices = [
        {fault[0]: fault for fault in faults if len(faults) == 1 or fault[1][0] in CHOICE_KEYWORDS}
        for faults in failures
    ]
    for steps in choices[0]:
        if all(steps in choice for choice in choices):
            return merged_fault(keyword, [choice[steps] for choice in choices])
    lone = [faults[0] for faults in failures if len(faults) == 1]
    absent = [
        *{steps[0]: None for steps, rule, _ in lone if rule[0] == "required" and not steps[1:]}
    ]
    if len(absent) < 2:
        return min(failures, key=branch_distance)
    others = " or ".join(map(show, absent[1:]))
    return presence_check(keyword, absent[:1], f" unless {others} is given")({})

def any_of_keyword(part, keyword, _):
    branches = listed_checks(part, keyword)

    def check(value):
        failures = []
        for branch in branches:
            if not (faults := branch(value)):
                return ()
            failures.append(faults)
        return closest_faults(keyword, failures)

    return check

def one_of_keyword(part, keyword, _):
    branches = listed_checks(part, keyword)

    def check(value):
        results = [branch(value) for branch in branches]
        if (fits := results.count(())) < 2:
            return () if fits else closest_faults(keyword, results)
        fitting = " and ".join(str(n) for n, faults in enumerate(results, 1) if not faults)
        rule = new_rule(
            keyword,
            lambda: "must fit exactly one alternative",
            lambda _: f"{it_is(value)}, which fits alternatives {fitting}",
        )
        return (((), rule, value),)

    return check

def not_keyword(part, keyword, schema):
    forbidden = child_part(part, keyword)["check"]
    rule = new_rule(keyword, lambda: f"must not fit {show(schema)}")
    return lambda value: () if forbidden(value) else (((), rule, value),)

def if_keyword(part, keyword, _):
    condition, then, otherwise = (
        child_part(part, name)["check"] if name in part["schema"] else lambda _: ()
        for name in (keyword, "then", "else")
    )
    return lambda value: otherwise(value) if condition(value) else then(value)

def outcome_keyword(part, keyword, _):
    child_part(part, keyword)

def dependent_keyword(part, keyword, entries):
    if not isinstance(entries, dict):
        raise keyword_error(part, keyword, "an object whose keys are field names")
    checks = {}
    for name, entry in entries.items():
        if keyword != "dependentSchemas" and is_name_list(entry):
            checks[name] = presence_check(keyword, entry, f" when {show(name)} is given")
        elif keyword == "dependentRequired":
            raise schema_error(part, f"must list field names, but {it_is(entry)}", keyword, name)
        else:
            checks[name] = child_part(part, keyword, name)["check"]

    def check(value):
        faults = ()
        for name, dependent in checks.items():
            if name in value and len(faults) < MAX_VIOLATIONS:
                faults += dependent(value)
        return faults

    return check

# --- The keywords that hold a regular expression.

MAX_KEPT_NAMES = 200

def schema_search(part, source, *steps):
    searches = part["job"].setdefault("patterns", {})
    if source not in searches:
        try:
            searches[source] = pattern_search(source)
        except ValueError as problem:
            raise schema_error(part, str(problem), *steps) from None
    return searches[source]

def pattern_keyword(part, keyword, source):
    if not isinstance(source, str):
        raise keyword_error(part, keyword, 'a regular expression in quotes, such as "^[0-9]+$"')
    search = schema_search(part, source, keyword)
    rule = new_rule(keyword, lambda: f"must match the pattern {show(source, 120)}")
    return lambda value: () if search(value) else (((), rule, value),)

def pattern_properties_keyword(part, keyword, _):
    checks = [
        (schema_search(part, source, keyword, source), child["check"])
        for source, child in named_children(part, keyword).items()
    ]
    part.setdefault("searches", []).extend(search for search, _ in checks)
    # The checks for each field name are kept, as the items of one run share their names.
    kept = {}

    def checks_for(name):
        if not isinstance(name, str):
            return []
        matching = [check_member for search, check_member in checks if search(name)]
        if len(kept) < MAX_KEPT_NAMES and len(name) < 100:
            kept[name] = matching
        return matching

    def check(value):
        faults = ()
        for name in value:
            for check_member in kept[name] if name in kept else checks_for(name):
                if found := check_member(value[name]):
                    faults += faults_under(name, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        return faults
        return faults

    return check

# --- $ref and $dynamicRef, which are linked to their targets once the whole schema has compiled.

def definitions_keyword(part, keyword, _):
    named_children(part, keyword)

def identifier_keyword(part, keyword, name):
    if not isinstance(name, str):
        raise keyword_error(part, keyword, "text")
    if keyword != "$id" and not name.replace("-", "_").replace(".", "_").isidentifier():
        raise keyword_error(part, keyword, 'a plain name such as "address"')
    if part["draft"] == "2020-12" and name.partition("#")[2]:
        raise keyword_error(part, keyword, "an address with no # part, which goes in $anchor")

def reference_keyword(part, keyword, address):
    if not isinstance(address, str):
        raise keyword_error(part, keyword, 'text such as "#/$defs/address"')
    target = []
    part["job"].setdefault("links", []).append((part, keyword, target))
    part["job"]["finish"] = link_references
    while "parent" in part and "refers" not in part:
        part["refers"], part = True, part["parent"]
    return lambda value: target[0](value)

def joined_address(base, address):
    """Resolve an address that has no fragment against a base, as RFC 3986 does."""
    if not address or address.startswith("?"):
        return base.partition("?")[0] + address if address else base
    if ":" not in address.partition("/")[0]:
        scheme, _, path = base.partition("?")[0].partition(":")
        host = "//" + path[2:].partition("/")[0] if path.startswith("//") else ""
        folder = path[len(host) :].rpartition("/")[0]
        lead = host if address.startswith("/") else f"{host}{folder}/"
        address = f"{scheme}:{'' if address.startswith('//') else lead}{address}"
    kept = []
    for segment in address.split("/"):
        if segment == ".." and len(kept) > (3 if kept[1:2] == [""] else 1):
            kept.pop()
        elif segment not in (".", ".."):
            kept.append(segment)
    return "/".join(kept) + ("/" if address.endswith(("/.", "/..")) else "")

def percent_decoded(text):
    first, *rest = text.encode("utf-8", "replace").split(b"%")
    for part in rest:
        escaped = len(part) > 1 and not part[:2].strip(b"0123456789abcdefABCDEF")
        first += bytes([int(part[:2], 16)]) + part[2:] if escaped else b"%" + part
    return first.decode("utf-8", "replace")

def part_keyword(part, keyword):
    return part["schema"].get(keyword, "") if isinstance(part["schema"], dict) else ""

def set_bases(parts):
    for part in parts:
        if "base" not in part:
            address = part_keyword(part, "$id").partition("#")[0]
            part["base"] = joined_address(part["parent"].get("base", "schema:/"), address)

def named_parts(parts):
    """Nodes by address and anchor, and the dynamic anchors that each address declares."""
    named = {}
    dynamic = {}
    for part in parts:
        address, _, fragment = part_keyword(part, "$id").partition("#")
        anchor = part_keyword(part, "$dynamicAnchor")
        names = [name for name in (fragment, anchor, part_keyword(part, "$anchor")) if name]
        for name in [*names, ""] if address or part is parts[0] else names:
            if named.setdefault((part["base"], name), part)["schema"] != part["schema"]:
                raise schema_error(part, "has the same $id or anchor as another part. Rename one")
        if anchor:
            dynamic.setdefault(part["base"], set()).add(anchor)
    return named, dynamic

def referenced_part(part, keyword, named, placed):
    """The target's schema and location, and the nearest compiled part at or above it."""
    reference = part["schema"][keyword]
    address, _, fragment = reference.partition("#")
    base, fragment = joined_address(part["base"], address), percent_decoded(fragment)
    if (base, "") not in named:
        problem = "is outside this schema, and nothing is downloaded. Copy that part into $defs"
        raise schema_error(part, f"({show(reference, 200)}) {problem}", keyword)
    problem = f"({show(reference, 200)}) points to nothing. Check its spelling"
    anchor, *tokens = fragment.split("/")
    if (base, anchor) not in named or (anchor and tokens):
        raise schema_error(part, problem, keyword)
    if keyword == "$dynamicRef" and anchor == part_keyword(named[base, anchor], "$dynamicAnchor"):
        base = part["scope"].get(anchor, base)
    nearest = named[base, anchor]
    schema, location = nearest["source"], nearest["location"]
    for token in tokens:
        step = token.replace("~1", "/").replace("~0", "~")
        if isinstance(schema, list) and step.isdecimal() and len(step) < 10:
            step = int(step)
            if step >= len(schema):
                raise schema_error(part, problem, keyword)
        elif not isinstance(schema, dict) or step not in schema:
            raise schema_error(part, problem, keyword)
        schema, location = schema[step], (*location, step)
        nearest = placed.get(location, nearest)
    return schema, location, nearest

def link_references(parts):
    """Give each reference its target, and return the check of the whole schema.

    A target is compiled once for each dynamic scope that reaches it, so $dynamicRef is settled
    here and costs nothing when a value is checked.
    """
    set_bases(parts)
    named, dynamic = named_parts(parts)
    placed = {part["location"]: part for part in parts}
    compiled = {}

    def entered(scope, base):
        return dict.fromkeys(dynamic[base], base) | scope if base in dynamic else scope

    def register(batch):
        set_bases(batch)
        for part in batch:
            part["scope"] = entered(part["parent"].get("scope", {}), part["base"])
            compiled[part["location"], frozenset(part["scope"].items())] = part

    register(parts)
    links = parts[0]["job"]["links"]
    for part, keyword, _ in links:
        schema, location, nearest = referenced_part(part, keyword, named, placed)
        key = location, frozenset(entered(part["scope"], nearest["base"]).items())
        if key not in compiled:
            start = len(parts)
            compile_part(schema, location, part, nearest["draft"])["base"] = nearest["base"]
            register(parts[start:])
        part["children"][keyword,] = compiled[key]
    forks = any(map(part_forks, parts))
    for part, keyword, link in links:
        target = part["children"][keyword,]
        link.append(remembered_check(target) if forks and "refers" in target else target["check"])
    if looping := endless_part(parts, lambda keyword: keyword in IN_PLACE_KEYWORDS):
        problem = f"leads back to itself, or through more than {MAX_SCHEMA_LEVELS} steps, without"
        raise schema_error(looping, problem + " entering a field or an item. Remove that $ref")
    check = parts[0]["check"]
    recursive = endless_part(parts[:1], lambda keyword: keyword not in ("$defs", "definitions"))
    return (lambda value: refuse_deep_value(value) or check(value)) if recursive else check

def part_forks(part):
    """Whether two routes from this part can carry one value on to further references."""
    routes = [
        steps[0]
        for steps, child in part["children"].items()
        if "refers" in child and steps[0] not in ("$defs", "definitions")
    ]
    return len(routes) > 1 and not {"properties", "items", "prefixItems"}.issuperset(routes)

def endless_part(parts, follows):
    """A part that lies on a loop or starts an overlong chain, along the keywords to follow."""
    heights = {}
    stack = [(part, None) for part in reversed(parts) if "refers" in part]
    while stack:
        part, below = stack.pop()
        if below is not None:
            heights[id(part)] = 1 + max([heights[id(child)] for child in below], default=0)
        elif id(part) not in heights:
            heights[id(part)] = 0  # 0 marks a part whose children are still being walked.
            below = [child for steps, child in part["children"].items() if follows(steps[0])]
            stack += [(part, below), *[(child, None) for child in below]]
            continue
        if not 0 < heights[id(part)] <= MAX_SCHEMA_LEVELS:
            return part
    return None

def refuse_deep_value(value):
    """Raise RecursionError past the limit: `not` would turn an ordinary fault into a pass."""
    level = [value] if isinstance(value, (dict, list)) else []
    for depth in range(1, MAX_VALUE_LEVELS + 1):
        level = [
            member
            for parent in level
            for member in (parent.values() if isinstance(parent, dict) else parent)
            if not isinstance(member, str) and isinstance(member, (dict, list))
        ]
        if not level:
            return ()
        if len(level) * depth > 5000:  # A value that holds itself twice would double each time.
            level = [*{id(member): member for member in level}.values()]
    raise RecursionError

# --- unevaluatedProperties and unevaluatedItems: the members that no applied schema looked at.

def part_accepts(part, value):
    return not remembered_check(part)(value)

def branch_applies(part, steps, value):
    keyword, children = steps[0], part["children"]
    if keyword in ("anyOf", "oneOf"):
        # When every branch fails the value is refused anyway, and its members are not the cause.
        rivals = (child for other, child in children.items() if other[0] == keyword)
        return part_accepts(children[steps], value) or not any(
            part_accepts(rival, value) for rival in rivals
        )
    if keyword in ("if", "then", "else"):
        return ("if",) in children and part_accepts(children["if",], value) != (keyword == "else")
    if keyword in ("dependencies", "dependentSchemas"):
        return isinstance(value, dict) and steps[1] in value
    return keyword in ("allOf", "$ref", "$dynamicRef")

def unevaluated_members(origin, value):
    is_object = isinstance(value, dict)
    left = dict.fromkeys(value if is_object else range(len(value)))
    single = ("properties",) if is_object else ("prefixItems", "items")
    applied, seen = [origin], set()
    for part in applied:
        for steps, child in part["children"].items():
            keyword = steps[0]
            if keyword in IN_PLACE_KEYWORDS:
                if id(child) not in seen and branch_applies(part, steps, value):
                    seen.add(id(child))
                    applied.append(child)
            elif keyword in single and len(steps) == 2:
                left.pop(steps[1], None)
            elif keyword == "contains" and not is_object:
                left = {index: None for index in left if not part_accepts(child, value[index])}
            elif keyword == ("unevaluatedProperties" if is_object else "unevaluatedItems"):
                if part is not origin:
                    return []
            elif keyword == ("additionalProperties" if is_object else "items") or (
                keyword == "additionalItems" and not is_object and ("items", 0) in part["children"]
            ):
                return []
        for search in part.get("searches", ()) if is_object else ():
            left = {name: None for name in left if not (isinstance(name, str) and search(name))}
    return [*left]

def unevaluated_keyword(part, keyword, _):
    check_member = leftover_check(part, keyword)

    def check(value):
        members = unevaluated_members(part, value)
        return member_faults(value, ((step, check_member) for step in members))

    return check

# --- Check values against a JSON Schema of draft 2020-12 or 7.

# Each builder takes the part, the keyword and its value, and returns a check if it needs one.
KEYWORDS = {
    "type": type_keyword,
    "enum": enum_keyword,
    "const": const_keyword,
    "minimum": bound_keyword,
    "maximum": bound_keyword,
    "exclusiveMinimum": bound_keyword,
    "exclusiveMaximum": bound_keyword,
    "multipleOf": multiple_keyword,
    "minLength": size_keyword,
    "maxLength": size_keyword,
    "pattern": pattern_keyword,
    "format": format_keyword,
    "items": items_keyword,
    "prefixItems": prefix_items_keyword,
    "additionalItems": additional_items_keyword,
    "unevaluatedItems": unevaluated_keyword,
    "minItems": size_keyword,
    "maxItems": size_keyword,
    "uniqueItems": unique_keyword,
    "contains": contains_keyword,
    "minContains": contains_limit_keyword,
    "maxContains": contains_limit_keyword,
    "properties": properties_keyword,
    "patternProperties": pattern_properties_keyword,
    "additionalProperties": additional_properties_keyword,
    "unevaluatedProperties": unevaluated_keyword,
    "propertyNames": property_names_keyword,
    "required": required_keyword,
    "minProperties": size_keyword,
    "maxProperties": size_keyword,
    "dependencies": dependent_keyword,
    "dependentRequired": dependent_keyword,
    "dependentSchemas": dependent_keyword,
    "allOf": all_of_keyword,
    "anyOf": any_of_keyword,
    "oneOf": one_of_keyword,
    "not": not_keyword,
    "if": if_keyword,
    "then": outcome_keyword,
    "else": outcome_keyword,
    "$ref": reference_keyword,
    "$dynamicRef": reference_keyword,
    "$defs": definitions_keyword,
    "definitions": definitions_keyword,
    "$id": identifier_keyword,
    "$anchor": identifier_keyword,
    "$dynamicAnchor": identifier_keyword,
}
TOO_DEEP_RULE = new_rule(
    "depth",
    lambda: f"must be nested at most {MAX_VALUE_LEVELS} levels deep",
    lambda _: "it is too deep to check",
)

def compile_whole(schema, formats):
    """The compiled top of a schema. Its job holds all the parts, and the check to start from."""
    job = {"keywords": KEYWORDS, "formats": formats, "parts": [], "memo": {}}
    try:
        whole = compile_part(schema, (), {"job": job}, "")
        # An example or a provider's wrapper is a valid schema too, but one that allows anything.
        if holds_only_fields(schema):
            raise ValueError('The schema has no keyword such as "type", so it checks nothing.')
        job["check"] = job["finish"](job["parts"]) if "finish" in job else whole["check"]
    except RecursionError:
        raise ValueError("The schema is nested too deeply. Flatten it.") from None
    except ValueError as refusal:
        raise ValueError(f"{refusal}{advice_on(schema)}") from None
    return whole

def violation_lister(whole, root):
    check, memo = whole["job"]["check"], whole["job"]["memo"]
    # The words for rules and places that were at fault before, as replies repeat their mistakes.
    written = {}

    def path_and_opening(steps, rule):
        if len(written) > 10 * MAX_VIOLATIONS:
            written.clear()
        path, (keyword, wants, _) = written_path(root, steps), rule
        subject = f"The name of {path}" if keyword == "propertyNames" else path or "The value"
        wanted = written[wants] = written.get(wants) or written_wants(wants)
        words = written[steps, rule] = path, f"{subject} {wanted}, but "
        return words

    def violations(value):
        try:
            faults = check(value)
        except RecursionError:
            faults = (((), TOO_DEEP_RULE, value),)
        finally:
            if memo:
                memo.clear()
        if not faults:
            return []
        is_alone, listed = len(faults) == 1, {}
        for steps, rule, actual in faults if is_alone else faults[:MAX_VIOLATIONS]:
            path, opening = written.get((steps, rule)) or path_and_opening(steps, rule)
            message = f"{opening}{rule[2](actual)}."
            violation = {"path": path, "keyword": rule[0], "message": message}
            if is_alone:
                return [violation]
            listed[message] = violation
        return [*listed.values()]

    return violations

def compile_schema(schema, *, formats=False, root=""):
    """Compile a schema into a function that lists a value's violations, 100 at most.

    `formats` turns on the `format` keyword, and `root` is the name that paths start with.
    Raises ValueError, naming the place, when the schema is wrong or cannot be checked.
    """
    return violation_lister(compile_whole(schema, formats), root)

helper = compile_schema(sendable(chosen_schema(SCHEMA, EXAMPLE)), formats=CHECK_FORMATS)
handle = lambda fields: with_verdict(fields, FIELD, helper)
return for_each(_items, handle)
