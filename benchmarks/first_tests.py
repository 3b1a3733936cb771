"""How often the first test that `hardwall record` writes for a public team passes unedited.

HARDWALL_WORKFLOWS is a folder of exported workflows, such as a clone of
ScraperNode/awesome-n8n-templates. HARDWALL_KEPT and HARDWALL_SECONDS work as in `teams`.
"""

import hashlib
import json
import runpy
import tempfile
import time
from functools import cache
from pathlib import Path

from benchmarks.harm.collection import workflows_with
from benchmarks.harm.running import public_runs
from hardwall.n8n.builders.ai_nodes import AGENT_TOOL
from hardwall.testing import HarnessError, Teams, start_n8n
from hardwall.testing.recording.writing import record

_PASSED = "passed"


def verdict(test: Path, teams: Teams) -> str:
    [function] = [v for name, v in runpy.run_path(str(test)).items() if name.startswith("test_")]
    try:
        with teams:
            function(teams)
    except (AssertionError, HarnessError, LookupError) as error:
        return str(error)
    return _PASSED


def main() -> None:
    print("\nThe first test of each public team, unedited")
    verdicts: dict[str, str] = {}
    with public_runs() as (folder, runner):
        if folder is None:
            return
        stack, kept, deadline = runner.stack, runner.kept, runner.deadline
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # A run that never ends would hold up the rest.
        n8n = cache(lambda: stack.enter_context(start_n8n(env={"EXECUTIONS_TIMEOUT": "20"})))
        for label, workflow in workflows_with(AGENT_TOOL, folder):
            (source := scratch / "workflow.json").write_text(json.dumps(workflow))
            try:
                [test] = record([str(source)], scratch, workflows=(), url=None, force=True)
            except ValueError as error:
                verdicts[label] = str(error)
                continue
            known = kept / hashlib.sha256(test.read_bytes() + source.read_bytes()).hexdigest()
            if not known.exists() and time.monotonic() < deadline:
                known.write_text(verdict(test, Teams(n8n)))
            verdicts[label] = known.read_text() if known.exists() else "The time is spent."
    print(f"  {[*verdicts.values()].count(_PASSED)} of {len(verdicts)} pass")
    for label, reason in verdicts.items():
        if reason != _PASSED:
            print(f"  {label}: {reason.partition(chr(10) * 2)[0][:300]!r}")
