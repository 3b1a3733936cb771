"""Which nodes become the scripted model, and whose script they play."""

from itertools import pairwise

import pytest

from hardwall.n8n.workflows.graph import MODEL, Graph
from hardwall.testing.server.chat_models import store_credential
from hardwall.testing.server.deploying import rewire
from hardwall.testing.team.isolation import Choices, isolate
from hardwall.testing.team.sources import find_start, load
from tests.support.plugin_canvas import AI, node, workflow

GUARD = node("Guard", "n8n-nodes-hardwall.modelGuard", maxModelCalls=3)
SELECTOR = node("Selector", f"{AI}modelSelector")
CASES = [([], ["A"], "A"), ([GUARD], ["A"], "A"), ([SELECTOR, GUARD], ["A"], "A")]
CASES += [([GUARD, SELECTOR], ["A", "B"], "Claude")]
SHARED = [([], ["A", "B"], "Claude"), ([GUARD], ["A", "B"], "Claude")]


def canvas(relays, agents):
    chain = ["Claude", *(relay["name"] for relay in relays)]
    links = [*pairwise(chain), *((chain[-1], agent) for agent in agents)]
    nodes = [node("Chat", f"{AI}chatTrigger"), node("Claude", f"{AI}lmChatAnthropic"), *relays]
    return workflow(
        "Shop",
        [*nodes, *(node(agent, f"{AI}agent", 3.1) for agent in agents)],
        *(("Chat", agent) for agent in agents),
        *((*link, "ai_languageModel") for link in links),
    )


@pytest.mark.parametrize(("relays", "agents", "script"), [*CASES, *SHARED])
def test_deploy_replaces_only_the_model(relays, agents, script):
    original = canvas(relays, agents)
    copy = rewire(original, "id", "ollama")
    _, model, *others = copy["nodes"]
    assert (model["type"], model["parameters"]["model"]) == (f"{AI}lmChatOllama", script)
    assert (others, copy["connections"]) == (original["nodes"][2:], original["connections"])


@pytest.mark.parametrize(("relays", "agents", "script"), CASES)
def test_the_plugin_replaces_only_the_model(relays, agents, script):
    original = canvas(relays, agents)
    library = load(original)
    copy = isolate(library, find_start(library, None), Choices({}, (), str))
    ((model, names),) = copy.models
    assert (model["name"], names) == ("Claude", [f"Shop/{script}", script])
    assert copy.workflow["connections"] == original["connections"]
    kept = {each["name"]: each for each in copy.workflow["nodes"]}
    assert all(relay.items() <= kept[relay["name"]].items() for relay in relays)


def test_agents_that_share_a_model_guard_keep_their_own_scripts_in_the_plugin():
    library = load(canvas([GUARD], ["A", "B"]))
    copy = isolate(library, find_start(library, None), Choices({}, (), str))
    graph = Graph(copy.workflow)
    for model, (_, agent) in copy.models:
        (guard,) = graph.targets(graph.node(model["name"]), MODEL)
        assert (guard.get(), graph.targets(guard, MODEL)) == (
            GUARD["parameters"],
            [graph.node(agent)],
        )
    assert [names[-1] for _, names in copy.models] == ["A", "B"]


def test_an_unknown_format_is_refused_with_the_choices():
    with pytest.raises(ValueError, match=r"'claude'.*'anthropic'"):
        store_credential(None, "http://127.0.0.1", "claude")
