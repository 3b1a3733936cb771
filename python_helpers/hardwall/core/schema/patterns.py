"""The keywords that hold a regular expression."""

from typing import Any

from hardwall.core.schema.faults import MAX_VIOLATIONS, Check, Faults, faults_under, new_rule
from hardwall.core.schema.members import named_children
from hardwall.core.schema.nodes import Node, keyword_error, schema_error
from hardwall.core.schema.pattern_search import Search, pattern_search
from hardwall.core.values import show

MAX_KEPT_SEARCHES = 32
# A search speeds up as it is used, so `validate` must not start afresh on every call.
KEPT_SEARCHES: dict[str, Search] = {}


def schema_search(node: Node, source: str, *steps: str) -> Search:
    search = KEPT_SEARCHES.get(source)
    if search is None:
        if len(KEPT_SEARCHES) >= MAX_KEPT_SEARCHES:
            KEPT_SEARCHES.clear()
        try:
            search = KEPT_SEARCHES[source] = pattern_search(source)
        except ValueError as problem:
            raise schema_error(node, str(problem), *steps) from None
    return search


def pattern_keyword(node: Node, keyword: str, source: Any) -> Check:
    if not isinstance(source, str):
        raise keyword_error(node, keyword, 'a regular expression in quotes, such as "^[0-9]+$"')
    search = schema_search(node, source, keyword)
    rule = new_rule(keyword, lambda: f"must match the pattern {show(source, 120)}")
    return lambda value: () if search(value) else (((), rule, value),)


def pattern_properties_keyword(node: Node, keyword: str, _: Any) -> Check:
    checks = [
        (schema_search(node, source, keyword, source), child["check"])
        for source, child in named_children(node, keyword).items()
    ]
    node.setdefault("searches", []).extend(search for search, _ in checks)

    def check(value: Any) -> Faults:
        faults: Faults = ()
        for search, check_member in checks:
            for name in value:
                if isinstance(name, str) and search(name) and (found := check_member(value[name])):
                    faults += faults_under(name, found)
                    if len(faults) >= MAX_VIOLATIONS:
                        return faults
        return faults

    return check
