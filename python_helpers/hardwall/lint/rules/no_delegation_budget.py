import re
from collections.abc import Iterator
from functools import lru_cache

from hardwall.lint import prose
from hardwall.lint.rule import DELEGATION, WARNING, Defect, Subject, listed, rule
from hardwall.lint.system import SpecialistTool
from hardwall.n8n.workflows import agents, kinds, walls
from hardwall.n8n.workflows.from_ai import arguments_in
from hardwall.n8n.workflows.graph import Graph, GraphNode, texts_in

_COUNT = r"(once|twice|one|two|three|una|dos|tres|\d+)"
_CALL = r"(delega|redelega|re-delega|call|llam|invo[kc]|attempt|intent|hand.?off)"
_BUDGET = (
    r"delegation budget|presupuesto de delegacion"
    rf"|{_CALL}[^.]{{0,80}}\b(at most|more than|a maximum of|up to|como maximo|mas de|only|solo"
    rf"|exactly) {_COUNT}\b"
    rf"|(at most|more than|max(imum|imo)?( of| de)?) {_COUNT} (\w+ )?{_CALL}"
    r"|(never|do not|don't|nunca|no) (call|llames|delegate|delegues)[^.]{0,60}(twice|dos veces)"
)


@rule(
    WARNING,
    {DELEGATION},
    "Put a Delegation Guard between the agent and its specialists (hardwall lint --add-guard). "
    "On n8n Cloud, start each specialist's sub-workflow with the hard_wall snippet.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """Nothing counts an orchestrator's delegations.

    Specialists that keep handing a case back use up the orchestrator's Max Iterations, and
    parallel calls pass even that. A guard counts as a budget, and so does a wall whose counter
    n8n supplies. A budget stated in the prompt silences this rule, but does not lower the ceiling.

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
          AI Agent Tool "Orders"

    Good:
        AI Agent "Triage"
          Delegation Guard
            AI Agent Tool "Billing"
            AI Agent Tool "Orders"
    """
    for orchestrator, team in subject.teams.items():
        free = [member.node.name for member in team if not _has_budget(member)]
        prompt = f"{agents.system_prompt(orchestrator)} {orchestrator.text('text')}"
        if free and not prose.says(prompt, _BUDGET):
            yield Defect(
                orchestrator,
                f"No guard or wall counts its calls to {listed(free)}. A case can be delegated "
                "again and again until Max Iterations cuts the answer off.",
            )


def _has_budget(member: SpecialistTool) -> bool:
    if member.guard or member.approval:
        return True
    _, counter = walls.attempt_input(member.node) or ("", "")
    is_counted = "{{" in counter and not arguments_in(counter)
    return is_counted and member.workflow is not None and _tests_the_attempt(member.workflow)


@lru_cache(maxsize=16)
def _tests_the_attempt(workflow: Graph) -> bool:
    # An IF on the attempt is a wall too.
    return any(
        walls.is_wall(node)
        or walls.needs_no_branch(node)
        or (node.kind in kinds.BRANCHES and _reads_attempt(node))
        for node in workflow.nodes
    )


def _reads_attempt(branch: GraphNode) -> bool:
    return any(re.search("attempt|intento", text) for *_, text in texts_in(branch.get()))
