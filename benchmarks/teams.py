"""Public teams and lone agents in a real n8n, before and after `hardwall lint --add-guard`.

Two runs are the same if they have one ending and one answer, make the same calls to the outside
with the same arguments, give each agent every line of its task, and show it the same results. Only
the contract may be rewrapped, and a tool's failure reworded. Apart from that, the requests to the
models are compared with and without the Model Guards. Each green run in which no tool failed is
also traced, since a finding there may be a false one.

HARDWALL_WORKFLOWS is a folder of exported workflows, such as a clone of
ScraperNode/awesome-n8n-templates. To work in slices, name a folder for the finished runs in
HARDWALL_KEPT, and give each start its time in HARDWALL_SECONDS. Empty that folder when the
benchmark or n8n changes.
"""

import copy
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from benchmarks.harm.collection import lone_agents, workflows_with
from benchmarks.harm.comparing import differences, is_failure, same_requests
from benchmarks.harm.models import STYLES
from benchmarks.harm.running import Outcome, OutOfTimeError, Runner, public_runs
from benchmarks.harm.staging import Staged, as_imported, from_its_trigger, from_the_agent
from hardwall.lint.fixes.delegation_guards import add_delegation_guards
from hardwall.lint.fixes.fixing import edit
from hardwall.lint.fixes.placing import Placer
from hardwall.lint.system import System
from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT_TOOL
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import TOOL, Graph
from hardwall.trace import trace_execution

VERSIONS = 3.1, 2.2
Stage = Callable[[Json], Staged | None]
_ENTRIES = {"from its trigger": from_its_trigger, "from its agent": from_the_agent}
_COLUMNS = (
    *("runs", "Deleg. Guard", "Model Guard", "green before", "green after", "a tool fails"),
    *("the same", "same requests"),
)
_LONE_AGENTS = 100


@dataclass
class Tally:
    is_lone: bool
    entries: Counter[str] = field(default_factory=Counter)
    counts: Counter[tuple[float, str, str]] = field(default_factory=Counter)
    """By agent version, style and column."""
    remarks: list[str] = field(default_factory=list)
    traced: Counter[str] = field(default_factory=Counter)
    """The green runs in which no tool failed, by what `trace` finds in them."""


def guarded(workflow: Json) -> Json:
    graph = Graph(copy.deepcopy(workflow))
    list(edit([graph], [], guard=True))
    return graph.raw


def without_model_guards(workflow: Json) -> Json:
    """As `guarded` leaves it, but with the Delegation Guards alone."""
    graph = Graph(copy.deepcopy(workflow))
    list(add_delegation_guards(System([graph]), graph, Placer(graph)))
    return graph.raw


def find_entry(runner: Runner, workflow: Json, is_lone: bool) -> tuple[str, Stage] | str:
    """A way in that reaches a specialist or a lone agent, if possible green. Or else why not."""
    graph = Graph(workflow)
    specialists = {agents.tool_name(node) for node in graph.of_kind([kinds.AGENT_TOOL])}
    orchestrators = [
        agent.name
        for agent in graph.of_kind([kinds.AGENT])
        if not specialists or any(t.kind == kinds.AGENT_TOOL for t in graph.sources(agent, TOOL))
    ]
    if not orchestrators or not (specialists or is_lone):
        return "No enabled AI Agent Tool is connected to an AI Agent."
    reached: list[tuple[str, Stage]] = []
    for entry, enter in _ENTRIES.items():
        stage = partial(enter, agent=orchestrators[0])
        if staged := stage(as_imported(workflow, VERSIONS[0])):
            outcome = runner.outcomes(staged)[0]
            ran = {agents.tool_name_of(agent) for agent, _ in outcome.tasks} & specialists
            has_begun = any(agent == orchestrators[0] for agent, _ in outcome.tasks)
            if has_begun if is_lone else any(tool in ran for _, tool, _ in outcome.results):
                if _is_green(outcome):
                    return entry, stage
                reached.append((entry, stage))
    if reached:
        return reached[0]
    return outcome.error or f"It did not run: {[text for *_, text in outcome.results][:1]}"


def compare(runner: Runner, label: str, workflow: Json, tally: Tally) -> None:
    found = find_entry(runner, workflow, tally.is_lone)
    if isinstance(found, str):
        tally.entries["not reached"] += 1
        tally.remarks.append(f"not reached: {label}: {found[:200]!r}")
        return
    entry, stage = found
    for version in VERSIONS:
        imported = as_imported(workflow, version)
        sides = stage(imported), stage(without_model_guards(imported)), stage(guarded(imported))
        runs = (runner.outcomes(side) for side in sides if side)
        for style, before, bare, after in zip(STYLES, *runs, strict=True):
            run = f"{label}, Agent {version}, {style.name}"
            changed = list(differences(before, after))
            fails = any(is_failure(text) for *_, text in before.results)
            guards = after.guard_runs > 0, after.model_guard_runs > 0
            greens = _is_green(before), _is_green(after)
            is_sent_alike = same_requests(bare, after)
            marks = True, *guards, *greens, fails, not changed, is_sent_alike
            for column, mark in zip(_COLUMNS, marks, strict=True):
                tally.counts[version, style.name, column] += mark
            for side, outcome in ("before", before), ("after", after):
                if _is_green(outcome) and not fails:
                    rules = _findings(outcome)
                    tally.traced[rules or "no finding"] += 1
                    if rules:
                        tally.remarks.append(f"trace {side}: {run}: {rules}")
            if changed := changed + ([] if is_sent_alike else ["requests"]):
                tally.remarks.append(f"differs: {run}: {changed}")
    tally.entries[entry] += 1


def _is_green(outcome: Outcome) -> bool:
    return outcome.status == "success"


def _findings(outcome: Outcome) -> str:
    top, *others = outcome.executions
    return ", ".join(sorted({each.rule for each in trace_execution(top, others).findings}))


def report(tally: Tally, total: int) -> None:
    entries = ", ".join(f"{count} {entry}" for entry, count in tally.entries.most_common())
    print(f"  {tally.entries.total()} of {total} workflows: {entries}")
    print(f"  {'':22}" + "".join(f"{column:>14}" for column in _COLUMNS))
    for version in VERSIONS:
        for style in STYLES:
            counts = (tally.counts[version, style.name, column] for column in _COLUMNS)
            print(f"  Agent {version}, {style.name:11}" + "".join(f"{n:14}" for n in counts))
    traced = "; ".join(f"{count} {rules}" for rules, count in tally.traced.most_common())
    print(f"  Traced, before and after: {traced}")
    for remark in sorted(tally.remarks):
        print(f"  {remark}")


def main() -> None:
    print("\nPublic workflows before and after --add-guard, on the scripted model")
    with public_runs() as (folder, runner):
        if folder is None:
            return
        sets = {
            "Lone agents": (lone_agents(folder, _LONE_AGENTS), Tally(is_lone=True)),
            "Teams": (list(workflows_with(AGENT_TOOL, folder)), Tally(is_lone=False)),
        }
        try:
            for workflows, tally in sets.values():
                for label, workflow in workflows:
                    compare(runner, label, workflow, tally)
        except OutOfTimeError:
            print("  The time is spent. Start again to go on.")
    for title, (workflows, tally) in sets.items():
        print(f"  {title}")
        report(tally, len(workflows))
