"""Works out which nodes need a stub, and makes one up for each."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import MAIN, MEMORY, TOOL
from hardwall.n8n.workflows.guard_tools import is_guard_workflow
from hardwall.n8n.workflows.library import Library
from hardwall.testing.team.isolation import Choices, Place, survey
from hardwall.testing.team.items import SampleItems
from hardwall.testing.team.sources import Start, names_of, shortest_name
from hardwall.testing.team.stubs import APPROVED, SIMPLE_MEMORY, PassOn, StandIn

# These stay inside n8n, but they wait for a person or a clock, or work on files, which no stub has.
_WAITING = frozenset({"wait", "chat"})
_ON_FILES = frozenset({"extractFromFile", "compression", "spreadsheetFile", "moveBinaryData"})
_ON_FILES |= {"convertToFile"}


def needs_a_stub(place: Place) -> bool:
    """Whether a node that is harmless would still hold up a run on stubs."""
    return place.node.kind in _WAITING | _ON_FILES and not is_guard_workflow(place.graph)


def places_to_stub(
    library: Library, start: Start, choices: Choices, also: Callable[[Place], bool] = needs_a_stub
) -> dict[str, Place]:
    """By name, the nodes that are not safe under `choices`, and those that `also` picks."""
    found: dict[str, Place] = {}
    while True:
        stubs = {name: stand_in(place) for name, place in found.items()} | dict(choices.stubs)
        risks = survey(library, start, replace(choices, stubs=stubs))
        wanted = (place for place, reason in risks.items() if reason or also(place))
        holders = {
            shortest_name(library, holder.graph, holder.node): holder
            for place in wanted
            for holder in _holders(place, risks)
            if choices.stubs.keys().isdisjoint(names_of(library, holder.graph, holder.node))
        }
        if holders.keys() <= found.keys():
            # A tool does not run if what it is plugged into has a stub.
            return {n: p for n, p in found.items() if p in risks or p.node.kind == kinds.APPROVAL}
        found |= holders


def _holders(place: Place, running: dict[Place, str | None]) -> Iterator[Place]:
    """The node, or for one such as embeddings, the tools and steps that it is plugged into."""
    pending = [place]
    for each in pending:
        if each.port in (MAIN, TOOL, MEMORY):
            yield each
            continue
        above = each.graph.targets(each.node, each.port)
        pending += [other for other in running if other.node in above and other not in pending]


def stand_in(place: Place) -> StandIn | PassOn | None:
    """The stub of a node that has no result to give."""
    if place.node.kind == kinds.APPROVAL:
        return APPROVED
    if place.node.kind == "wait" and place.node.text("resume") not in ("webhook", "form"):
        return PassOn()
    return SIMPLE_MEMORY if place.port == MEMORY else None


def sample_stubs(
    library: Library, start: Start, choices: Choices, also: Callable[[Place], bool] = needs_a_stub
) -> dict[str, Any]:
    """A step's result has the fields that the nodes after it read."""
    items = cache(SampleItems)

    def stub(place: Place) -> Any:
        if place.port == MAIN:
            return items(place.graph).item(place.node) or {"ok": True}
        return {"output" if place.node.kind == kinds.WORKFLOW_TOOL else "result": "Done."}

    places = places_to_stub(library, start, choices, also)
    return {name: stand_in(place) or stub(place) for name, place in places.items()}
