from collections.abc import Iterator
from functools import partial

from hardwall.files.patch import Edit, applied
from hardwall.lint import prose, tasks
from hardwall.lint.rule import DELEGATION, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import agents
from hardwall.n8n.workflows.from_ai import arguments_in
from hardwall.n8n.workflows.graph import GraphNode, texts_in

_DESCRIPTIONS = {
    "en": "The task for this specialist, written to stand alone with every fact and id that it "
    "needs. The specialist cannot see the conversation.",
    "es": "El encargo para este especialista, autocontenido y con todos los datos e "
    "identificadores que necesita. El especialista no ve la conversación.",
}


@rule(
    WARNING,
    {DELEGATION},
    "Give $fromAI a description that asks for a self-contained task, and says that the "
    "specialist cannot see the conversation.",
    repairs="Writes such a description.",
    costs_an_answer=True,
)
def check(subject: Subject) -> Iterator[Defect]:
    """The `$fromAI` that carries a specialist's task has no description.

    Nothing at the call then tells the orchestrator's model that the specialist sees only this
    text, and it writes tasks such as "check what they asked".

    Bad:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Prompt: {{ $fromAI("task") }}

    Good:
        AI Agent "Triage"
          AI Agent Tool "Billing"
            Prompt: {{ $fromAI("task", "A self-contained task, with every id") }}
    """
    for node, *_ in subject.specialists:
        found = tasks.task_arguments(node) or tasks.arguments_of(node)
        if found and not any(a.is_described or a.parse_fault for a in found):
            keys = {argument.key for argument in tasks.task_arguments(node)}
            yield Defect(
                node,
                "The $fromAI for its task has no description, so the tool does not tell the "
                "orchestrator what a task must hold.",
                repair=partial(_describe, node, *keys) if len(keys) == 1 else None,
            )


def _describe(node: GraphNode, key: str) -> None:
    is_spanish = prose.language(f"{agents.description(node)} {agents.system_prompt(node)}") == "es"
    # Backticks keep the editor's own form, in which it shows the description in a field.
    written = f" `{_DESCRIPTIONS['es' if is_spanish else 'en']}`"
    for holder, name, text in texts_in(node.get()):
        keyed = [argument.spans for argument in arguments_in(text) if argument.key == key]
        # Each edit runs from the end of the key to the end of the description, if there is one.
        edits = [Edit(spans[0][1], spans[:2][-1][1], f",{written}") for spans in keyed]
        holder[name] = applied(text, edits)
