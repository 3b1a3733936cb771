"""The executions that `python -m tests.support.runs` recorded from real n8n."""

import json
import lzma
from functools import cache
from pathlib import Path

from hardwall.trace import trace_execution

FOLDER = Path(__file__).parents[1] / "runs"
SCENARIOS = sorted(path.name.removesuffix(".json.xz") for path in FOLDER.glob("*.json.xz"))


@cache
def text_of(scenario):
    return lzma.decompress((FOLDER / f"{scenario}.json.xz").read_bytes()).decode()


def recordings(scenario):
    """By shape. Each call gives a fresh copy."""
    return json.loads(text_of(scenario))


def executions(scenario, shape="v3-tool"):
    return recordings(scenario)[shape]["executions"]


def traced(scenario, shape="v3-tool", **options):
    root, *subs = executions(scenario, shape)
    return trace_execution(root, subs, **options)


def saved(folder, *runs):
    """Write each execution to a file of its own, and return the folder's name."""
    for execution in (execution for run in runs for execution in run):
        name = f"{execution['workflowId']}-{execution['id']}.json"
        (folder / name).write_text(json.dumps(execution))
    return str(folder)
