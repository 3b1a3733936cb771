"""Records the scenarios named on the command line, or all of them."""

import json
import lzma
import sys
from pathlib import Path

from hardwall.testing import start_n8n
from hardwall.testing.server.progress import step
from scripts.pack import packed_nodes
from tests.support.runs.recording import Recorder, scrubbed
from tests.support.runs.scenarios import FAULTY, HEALTHY, with_secrets

FOLDER = Path(__file__).parents[2] / "runs"

with start_n8n(packages=[packed_nodes()]) as n8n:
    recorder = Recorder(n8n)
    FOLDER.mkdir(exist_ok=True)
    for scenario in (*HEALTHY, *FAULTY, with_secrets(n8n.model.url)):
        if sys.argv[1:] and scenario.name not in sys.argv[1:]:
            continue
        with step(f"Recording {scenario.name}"):
            runs = {s.label: scrubbed(recorder.record(scenario, s)) for s in scenario.shapes()}
        text = json.dumps(runs, separators=(",", ":"))
        (FOLDER / f"{scenario.name}.json.xz").write_bytes(lzma.compress(text.encode()))
