"""$ref and $dynamicRef, which are linked to their targets once the whole schema has compiled."""

from collections.abc import Callable
from typing import Any

from hardwall.core.schema.branches import IN_PLACE_KEYWORDS
from hardwall.core.schema.faults import MAX_VALUE_LEVELS, Check, Faults
from hardwall.core.schema.members import named_children
from hardwall.core.schema.parts import (
    MAX_SCHEMA_LEVELS,
    Part,
    compile_part,
    keyword_error,
    remembered_check,
    schema_error,
)
from hardwall.core.values import show


def definitions_keyword(part: Part, keyword: str, _: Any) -> None:
    named_children(part, keyword)


def identifier_keyword(part: Part, keyword: str, name: Any) -> None:
    if not isinstance(name, str):
        raise keyword_error(part, keyword, "text")
    if keyword != "$id" and not name.replace("-", "_").replace(".", "_").isidentifier():
        raise keyword_error(part, keyword, 'a plain name such as "address"')
    if part["draft"] == "2020-12" and name.partition("#")[2]:
        raise keyword_error(part, keyword, "an address with no # part, which goes in $anchor")


def reference_keyword(part: Part, keyword: str, address: Any) -> Check:
    if not isinstance(address, str):
        raise keyword_error(part, keyword, 'text such as "#/$defs/address"')
    target: list[Check] = []
    part["job"].setdefault("links", []).append((part, keyword, target))
    part["job"]["finish"] = link_references
    while "parent" in part and "refers" not in part:
        part["refers"], part = True, part["parent"]
    return lambda value: target[0](value)


def joined_address(base: str, address: str) -> str:
    """Resolve an address that has no fragment against a base, as RFC 3986 does."""
    if not address or address.startswith("?"):
        return base.partition("?")[0] + address if address else base
    if ":" not in address.partition("/")[0]:
        scheme, _, path = base.partition("?")[0].partition(":")
        host = "//" + path[2:].partition("/")[0] if path.startswith("//") else ""
        folder = path[len(host) :].rpartition("/")[0]
        lead = host if address.startswith("/") else f"{host}{folder}/"
        address = f"{scheme}:{'' if address.startswith('//') else lead}{address}"
    kept: list[str] = []
    for segment in address.split("/"):
        if segment == ".." and len(kept) > (3 if kept[1:2] == [""] else 1):
            kept.pop()
        elif segment not in (".", ".."):
            kept.append(segment)
    return "/".join(kept) + ("/" if address.endswith(("/.", "/..")) else "")


def percent_decoded(text: str) -> str:
    first, *rest = text.encode("utf-8", "replace").split(b"%")
    for part in rest:
        escaped = len(part) > 1 and not part[:2].strip(b"0123456789abcdefABCDEF")
        first += bytes([int(part[:2], 16)]) + part[2:] if escaped else b"%" + part
    return first.decode("utf-8", "replace")


def part_keyword(part: Part, keyword: str) -> str:
    return part["schema"].get(keyword, "") if isinstance(part["schema"], dict) else ""


def set_bases(parts: list[Part]) -> None:
    for part in parts:
        if "base" not in part:
            address = part_keyword(part, "$id").partition("#")[0]
            part["base"] = joined_address(part["parent"].get("base", "schema:/"), address)


def named_parts(parts: list[Part]) -> tuple[dict[tuple[str, str], Part], dict[str, Any]]:
    """Nodes by address and anchor, and the dynamic anchors that each address declares."""
    named: dict[tuple[str, str], Part] = {}
    dynamic: dict[str, Any] = {}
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


def referenced_part(part: Part, keyword: str, named: Any, placed: Any) -> tuple[Any, ...]:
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
        step: Any = token.replace("~1", "/").replace("~0", "~")
        if isinstance(schema, list) and step.isdecimal() and len(step) < 10:
            step = int(step)
            if step >= len(schema):
                raise schema_error(part, problem, keyword)
        elif not isinstance(schema, dict) or step not in schema:
            raise schema_error(part, problem, keyword)
        schema, location = schema[step], (*location, step)
        nearest = placed.get(location, nearest)
    return schema, location, nearest


def link_references(parts: list[Part]) -> Check:
    """Give each reference its target, and return the check of the whole schema.

    A target is compiled once for each dynamic scope that reaches it, so $dynamicRef is settled
    here and costs nothing when a value is checked.
    """
    set_bases(parts)
    named, dynamic = named_parts(parts)
    placed = {part["location"]: part for part in parts}
    compiled = {}

    def entered(scope: dict[str, str], base: str) -> dict[str, str]:
        return dict.fromkeys(dynamic[base], base) | scope if base in dynamic else scope

    def register(batch: list[Part]) -> None:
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
    check: Check = parts[0]["check"]
    recursive = endless_part(parts[:1], lambda keyword: keyword not in ("$defs", "definitions"))
    return (lambda value: refuse_deep_value(value) or check(value)) if recursive else check


def part_forks(part: Part) -> bool:
    """Whether two routes from this part can carry one value on to further references."""
    routes = [
        steps[0]
        for steps, child in part["children"].items()
        if "refers" in child and steps[0] not in ("$defs", "definitions")
    ]
    return len(routes) > 1 and not {"properties", "items", "prefixItems"}.issuperset(routes)


def endless_part(parts: list[Part], follows: Callable[[str], bool]) -> Part | None:
    """A part that lies on a loop or starts an overlong chain, along the keywords to follow."""
    heights: dict[int, int] = {}
    stack: list[tuple[Part, Any]] = [(part, None) for part in reversed(parts) if "refers" in part]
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


def refuse_deep_value(value: Any) -> Faults:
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
