from collections.abc import Iterator

from hardwall.lint.rule import HINT, Defect, Subject, listed, rule
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.traversal import nearest, reachable

_MODELS = kinds.VENDORS | {kinds.AGENT, "chainLlm", "informationExtractor"}
_RESHAPERS = {"set", "code", "noOp"}


@rule(
    HINT,
    {kinds.SWITCH, kinds.CLASSIFIER},
    "Connect the agents as tools of one orchestrator. Keep Switch for fields that arrive decided.",
    costs_an_answer=True,
)
def check(subject: Subject) -> Iterator[Defect]:
    """A branch on a model's classification chooses between agents.

    A message takes one branch, so its second topic is dropped, and an agent that gets the wrong
    case cannot hand it back. A Switch on data that no model produced is not reported.

    Bad:
        Text Classifier
          billing -> AI Agent "Billing"
          orders -> AI Agent "Orders"

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
          AI Agent Tool "Orders"
    """
    graph = subject.graph
    if kinds.AGENT not in graph.kinds:
        return
    after_a_model = reachable(
        (target for model in graph.of_kind(_MODELS) for target in graph.targets(model)),
        lambda node: graph.targets(node) if node.kind in _RESHAPERS else (),
    )
    agent_after = nearest(
        graph.of_kind((kinds.AGENT,)),
        lambda node: (source for source in graph.sources(node) if source.kind in _RESHAPERS),
    )
    for node in graph.of_kind((kinds.SWITCH, kinds.CLASSIFIER)):
        if node.get("options", "allMatchingOutputs") or node.get("options", "multiClass"):
            continue
        if node.kind == kinds.SWITCH and node not in after_a_model:
            continue
        branches = [
            [agent_after[target] for target in output if target in agent_after]
            for output in graph.outputs(node)
        ]
        if len(names := dict.fromkeys(found[0].name for found in branches if found)) > 1:
            yield Defect(
                node,
                f"A model's label picks one of {listed(names)}. A second topic in the message is "
                "dropped, and a wrong pick cannot be handed back.",
            )
