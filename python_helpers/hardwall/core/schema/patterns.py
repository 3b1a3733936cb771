"""The keywords that hold a regular expression."""

from typing import Any

from hardwall.core.schema.faults import MAX_VIOLATIONS, Check, Faults, faults_under, new_rule
from hardwall.core.schema.members import named_children
from hardwall.core.schema.parts import Part, keyword_error, schema_error
from hardwall.core.schema.pattern_search import Search, pattern_search
from hardwall.core.values import show

MAX_KEPT_NAMES = 200


def schema_search(part: Part, source: str, *steps: str) -> Search:
    searches: dict[str, Search] = part["job"].setdefault("patterns", {})
    if source not in searches:
        try:
            searches[source] = pattern_search(source)
        except ValueError as problem:
            raise schema_error(part, str(problem), *steps) from None
    return searches[source]


def pattern_keyword(part: Part, keyword: str, source: Any) -> Check:
    if not isinstance(source, str):
        raise keyword_error(part, keyword, 'a regular expression in quotes, such as "^[0-9]+$"')
    search = schema_search(part, source, keyword)
    rule = new_rule(keyword, lambda: f"must match the pattern {show(source, 120)}")
    return lambda value: () if search(value) else (((), rule, value),)


def pattern_properties_keyword(part: Part, keyword: str, _: Any) -> Check:
    checks = [
        (schema_search(part, source, keyword, source), child["check"])
        for source, child in named_children(part, keyword).items()
    ]
    part.setdefault("searches", []).extend(search for search, _ in checks)
    # The checks for each field name are kept, as the items of one run share their names.
    kept: dict[str, list[Check]] = {}

    def checks_for(name: Any) -> list[Check]:
        if not isinstance(name, str):
            return []
        matching = [check_member for search, check_member in checks if search(name)]
        if len(kept) < MAX_KEPT_NAMES and len(name) < 100:
            kept[name] = matching
        return matching

    def check(value: Any) -> Faults:
        faults: Faults = ()
        for name in value:
            for check_member in kept[name] if name in kept else checks_for(name):
                if found := check_member(value[name]):
                    faults += faults_under(name, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        return faults
        return faults

    return check
