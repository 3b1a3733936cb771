"""Records the scenarios named on the command line, or all of them.

The guarded runs in tests/runs were made by release 0.1.0, and are the test of its log, so they are
kept. Those of today's guard go to tests/runs/guarded, and are named as in `guarded/passed`.
Those with Model Guards go to tests/runs/budgeted, and those of `reported.py` to reported, formats
and cloud. A folder's name stands for all of its scenarios.
"""

import json
import lzma
import sys
from pathlib import Path

from hardwall.testing import start_n8n
from hardwall.testing.server.progress import step
from scripts.pack import packed_nodes
from tests.support.runs.budgeted import BUDGETED
from tests.support.runs.guarded import GUARDED
from tests.support.runs.recording import Recorder, scrubbed
from tests.support.runs.reported import ON_CLOUD, ON_EACH_FORMAT, REPORTED
from tests.support.runs.scenarios import FAULTY, HEALTHY, with_secrets

FOLDER = Path(__file__).parents[2] / "runs"
GROUPS = {
    "guarded": GUARDED,
    "budgeted": BUDGETED,
    "reported": REPORTED,
    "formats": ON_EACH_FORMAT,
    "cloud": ON_CLOUD,
}

with start_n8n(packages=[packed_nodes()]) as n8n:
    recorder = Recorder(n8n)
    scenarios = {each.name: each for each in (*HEALTHY, *FAULTY, with_secrets(n8n.model.url))}
    for folder, group in GROUPS.items():
        scenarios |= {f"{folder}/{each.name}": each for each in group}
    wanted = {*sys.argv[1:]} or scenarios
    for name in (name for name in scenarios if name in wanted or name.split("/")[0] in wanted):
        scenario, path = scenarios[name], FOLDER / f"{name}.json.xz"
        is_new = not path.exists() or path.parent != FOLDER
        runs = {} if is_new else json.loads(lzma.decompress(path.read_bytes()))
        with step(f"Recording {name}"):
            for shape in scenario.shapes():
                if shape.label not in runs or not (shape.guarded or shape.extra == "plain guard"):
                    runs[shape.label] = scrubbed(recorder.record(scenario, shape))
        path.write_bytes(lzma.compress(json.dumps(runs, separators=(",", ":")).encode()))
