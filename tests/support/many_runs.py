"""Recorded runs, made to look like the history of one team."""

import json
import re
from functools import cache

from tests.support.recorded_runs import executions

_EXECUTION_ID = re.compile(r'("(?:id|executionId|retryOf)": ")(\d+")')


@cache
def _text(scenario, shape):
    """Each recording has workflows of its own, so their names stand in for their ids."""
    run = executions(scenario, shape)
    text = json.dumps(run)
    for execution in run:
        text = text.replace(execution["workflowId"], execution["workflowData"]["name"])
    return text


def history(counts, shape="v3-tool"):
    """For each scenario that many runs, each a list of executions with ids of their own."""
    texts = [_text(scenario, shape) for scenario, count in counts.items() for _ in range(count)]
    return [
        json.loads(_EXECUTION_ID.sub(rf"\g<1>{number}00\2", text))
        for number, text in enumerate(texts, 1)
    ]


def parameters_of(workflow, name):
    return next(node for node in workflow["nodes"] if node["name"] == name)["parameters"]


def with_max_iterations(runs, limit, agent="Triage"):
    for root, *_ in runs:
        parameters_of(root["workflowData"], agent)["options"]["maxIterations"] = limit
    return runs
