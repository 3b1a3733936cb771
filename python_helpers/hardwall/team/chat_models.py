"""Builds each agent's chat model, and the Model Guard that holds the budget."""

from dataclasses import replace

from hardwall.n8n import Json
from hardwall.n8n.builders import ai_nodes, providers
from hardwall.n8n.builders.copied import read_model
from hardwall.team import limits, prompts
from hardwall.team.canvas import Tree
from hardwall.team.model import Orchestrator, Specialist, TeamFile


def model_tree(team: TeamFile, agent: Orchestrator | Specialist, name: str) -> Tree:
    model = team.model_of(agent)
    if model.provider and model.name:
        options = model.model_dump(include={"url", "credential", "temperature", "max_tokens"})
        node = providers.chat_model(name, model.provider, model.name, **options)
    else:
        node = replace(read_model(model.node), name=name)
    if team.enforcement != "guard":
        return Tree(node)
    settings: Json = {"language": team.language}
    if model.price:
        settings |= {"inputPrice": model.price.input, "outputPrice": model.price.output}
    if isinstance(agent, Orchestrator):
        budget = {"maxTokens": team.budget.tokens, "maxCost": team.budget.cost}
        settings |= {key: limit for key, limit in budget.items() if limit}
        settings |= {
            "maxModelCalls": limits.model_calls(team),
            # An import in the editor drops the workflow's time-out, and keeps this.
            "maxSeconds": team.timeout,
            "fallbackAnswer": prompts.fallback(team),
        }
    return Tree(ai_nodes.model_guard(f"{name} Guard", **settings), [Tree(node)])
