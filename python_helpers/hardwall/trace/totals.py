"""Adds up model calls, tokens, time and cost, and keeps track of what is unknown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hardwall.n8n.executions.steps import ModelUsage, Step, walk


class Price(NamedTuple):
    """For a million tokens, in any currency."""

    input: float
    output: float


Prices = Mapping[str, Price]
AgentKey = tuple[str | None, str]
"""A workflow's id and a node's name. Sub-workflows often give their agents the same name."""


def read_prices(written: Iterable[str]) -> Prices:
    prices = {}
    for entry in written:
        model, _, figures = entry.rpartition("=")
        try:
            price = Price(*map(float, figures.split("/")))
        except (TypeError, ValueError):
            price = None
        if not (model and price and all(0 <= figure < 1e9 for figure in price)):
            raise ValueError(
                f"--price {entry} is not MODEL=INPUT/OUTPUT, for a million tokens. "
                "Write it like my-model=2.50/10."
            )
        prices[_bare(model)] = price
    return prices


def _bare(model: str) -> str:
    """Gemini's nodes may write "models/" before a name, and Ollama's ":latest" after it."""
    return model.removeprefix("models/").removesuffix(":latest")


@dataclass(slots=True)
class Totals:
    turns: int = 0
    tool_calls: int = 0
    seconds: float | None = None
    has_gap: bool = False
    models: list[ModelUsage] = field(default_factory=list)

    @property
    def model_calls(self) -> int | None:
        """A lower bound if `has_gap`."""
        return len(self.models) or (None if self.has_gap else 0)

    def count_tokens(self) -> tuple[int | None, bool, bool]:
        """The tokens, whether none is missing, and whether any are an estimate."""
        total, has_all, is_estimate = 0, not self.has_gap, False
        has_any = not (self.models or self.has_gap)
        for model in self.models:
            if (used := model.input_tokens) is None:
                has_all &= model.has_failed  # A request that the provider refused used none.
                continue
            total, has_any = total + used + (model.output_tokens or 0), True
            if model.is_estimate:
                is_estimate = True
            if model.is_lower_bound:
                has_all = False
        return total if has_any else None, has_all, is_estimate

    @property
    def tokens(self) -> int | None:
        """A lower bound unless `has_all_tokens`."""
        return self.count_tokens()[0]

    @property
    def has_all_tokens(self) -> bool:
        return self.count_tokens()[1]

    @property
    def is_estimate(self) -> bool:
        return self.count_tokens()[2]

    def cost(self, prices: Prices) -> float | None:
        """Unknown if a call or its count is missing. On Gemini it is a lower bound."""
        if not prices or self.has_gap:
            return None
        total = 0.0
        for model in (model for model in self.models if not model.has_failed):
            name = model.model or ""
            price = prices.get(name) or prices.get(_bare(name)) or prices.get("*")
            if price is None or model.input_tokens is None:
                return None
            total += model.input_tokens * price.input + (model.output_tokens or 0) * price.output
        return round(total / 1e6, 10)


def totals_under(steps: Sequence[Step]) -> Totals:
    has_gap, models, pending = False, [], list(steps)
    for step in pending:
        if step.usage:
            models.append(step.usage)
        else:
            has_gap |= step.has_gap
            pending += step.children
    return Totals(0, 0, None, has_gap, models)


def totals_by_agent(steps: Sequence[Step]) -> dict[AgentKey, Totals]:
    """Each agent's own calls. Its time includes that of its specialists."""
    found: dict[AgentKey, Totals] = {}
    for step in walk(steps):
        if step.kind in ("agent", "chain") and step.state != "not-run":
            if (totals := found.get((step.workflow_id, step.name))) is None:
                totals = found[step.workflow_id, step.name] = Totals()
            totals.turns += 1
            totals.has_gap |= step.has_gap
            if (seconds := step.seconds) is not None:
                totals.seconds = round((totals.seconds or 0) + seconds, 3)
            for child in step.children:
                if child.usage:
                    totals.models.append(child.usage)
                else:
                    totals.tool_calls += 1
    return found
