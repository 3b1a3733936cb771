"""Public teams in a real n8n, before and after `hardwall lint --add-guard --cloud`.

Each runs once, in prose, on the generation of AI Agent that it was saved with. Two runs are the
same as in `teams`, and if each agent also has the same system message, tools and arguments. The
layout of a tool's JSON is not compared. The variables of `teams` apply, and both can share one
HARDWALL_KEPT.
"""

import copy
from collections import Counter

from benchmarks.harm.collection import workflows_with
from benchmarks.harm.comparing import briefings, differences
from benchmarks.harm.models import STYLES
from benchmarks.harm.running import OutOfTimeError, Runner, public_runs
from benchmarks.harm.staging import Staged, as_imported
from benchmarks.teams import find_entry
from hardwall.lint.fixes.cloud.converting import convert
from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import AGENT_TOOL
from hardwall.n8n.workflows import agents, kinds
from hardwall.n8n.workflows.graph import TOOL, Graph


def converted(workflow: Json) -> list[Json]:
    graph = Graph(copy.deepcopy(workflow))
    return [each.raw for each in (graph, *convert([graph])[1])]


def extent(workflows: list[Json]) -> str:
    graphs = map(Graph, workflows)
    left = any(g.targets(tool, TOOL) for g in graphs for tool in g.of_kind([kinds.AGENT_TOOL]))
    return "not converted" if len(workflows) == 1 else "partly converted" if left else "converted"


def compare(runner: Runner, workflow: Json) -> tuple[list[str], list[str]]:
    """What to count the team as, and what differs."""
    found = find_entry(runner, workflow, is_lone=False)
    if isinstance(found, str):
        return ["not reached"], []
    is_new = any(map(agents.uses_engine, Graph(workflow).nodes))
    version = 3.1 if is_new else 2.2
    staged: Staged | None = found[1](as_imported(workflow, version))
    assert staged is not None
    workflows = converted(staged.workflow)
    if len(workflows) == 1:
        return ["left as it is"], []
    before = runner.outcomes(staged)[0]
    (after,) = runner.outcomes(staged, STYLES[:1], instead=workflows)
    changed = list(differences(before, after, any_layout=True))
    changed += ["briefings"] if briefings(before) != briefings(after) else []
    loops = [len(Graph(each).of_kind([kinds.LOOP])) for each in (staged.workflow, workflows[0])]
    marks = {
        "run": True,
        f"on Agent {version}": True,
        "given a loop": loops[0] < loops[1],
        "through the guard": after.guard_runs > 0,
        "green before": before.status == "success",
        "green after": after.status == "success",
        "the same": not changed,
    }
    return [name for name, holds in marks.items() if holds], changed


def main() -> None:
    print("\nPublic teams before and after --add-guard --cloud, on the scripted model")
    with public_runs() as (folder, runner):
        if folder is None:
            return
        teams, counts = list(workflows_with(AGENT_TOOL, folder)), Counter[str]()
        extents = Counter(extent(converted(workflow)) for _, workflow in teams)
        print(f"  {len(teams)} teams as they were shared: {dict(extents)}")
        try:
            for label, workflow in teams:
                marks, changed = compare(runner, workflow)
                counts.update(marks)
                if changed:
                    print(f"  differs: {label}: {changed}")
        except OutOfTimeError:
            print("  The time is spent. Start again to go on.")
        print(f"  With missing prompts filled in: {dict(counts)}")
