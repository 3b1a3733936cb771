"""The plugin as a user has it: another project, with the wheel, pytest and the packed nodes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from examples.variants import load_team
from hardwall.n8n.builders.ai_nodes import with_agent_version
from scripts.pack import packed_nodes
from tests.support.older_n8n import LACKS_AGENT_3_1

ROOT = Path(__file__).parents[2]

TWENTY_TASKS = """\
from hardwall.testing import contract

def billing(prompt):
    refund = {"refund_id": prompt.task.split()[-1], "amount": 49}
    return contract("resolved", "Refunded.", {"refunds": [refund]})

def test_every_reply_is_a_contract(hardwall_team):
    specialist = hardwall_team("team", specialist="Billing", models={"Billing": billing})
    for number in range(20):
        reply = specialist.run(f"Refund RF-{7000 + number}").assert_contract("resolved")
        assert reply["data"]["refunds"][0]["refund_id"] == f"RF-{7000 + number}"
"""
PING_PONG = """\
from hardwall.testing import ToolCall, contract

def triage(prompt):
    return ToolCall(["Billing", "Orders"][len(prompt.results) % 2], {"task": prompt.task})

def test_nobody_passes_the_case_around(hardwall_team):
    not_mine = contract("out_of_scope", "Ask the other one.")
    models = {"Triage Agent": triage, "Billing": not_mine, "Orders": not_mine}
    hardwall_team("bare.json", models=models).run("Why this fee?").assert_no_findings()
"""
GUARDED = """\
def test_our_nodes_load(hardwall_team):
    assert hardwall_team("guarded.json", models={"Triage Agent": "Hi"}).run("Hi").answer == "Hi"
"""


def file_on_agent_2(file):
    held = json.loads(file.read_bytes())
    workflows = held if isinstance(held, list) else [held]
    return json.dumps([with_agent_version(workflow, 2.2) for workflow in workflows])


def test_a_separate_project_checks_twenty_contracts_and_catches_a_ping_pong(tmp_path):
    def run(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    python = tmp_path / "venv/bin/python"
    install = "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt"
    run(
        sys.executable, "-m", "pip", "--python", python, *install, *tmp_path.glob("*.whl"), "pytest"
    )

    project = tmp_path / "project"
    shutil.copytree(ROOT / "examples/support-team", project / "team")
    shutil.copy(ROOT / "examples/guarded-team.json", project / "guarded.json")
    shutil.copy(packed_nodes(), project / "nodes.tgz")
    (project / "bare.json").write_text(json.dumps(load_team(helpers=False)))
    (project / "pytest.ini").write_text("[pytest]\nhardwall_packages = nodes.tgz\n")
    if LACKS_AGENT_3_1:
        for file in project.rglob("*.json"):
            file.write_text(file_on_agent_2(file))
    for name, test in {"tasks": TWENTY_TASKS, "ping_pong": PING_PONG, "nodes": GUARDED}.items():
        assert len(test.splitlines()) <= 15
        (project / f"test_{name}.py").write_text(test)

    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        [python, "-m", "pytest"], cwd=project, env=env, capture_output=True, text=True
    )
    print(done.stdout)
    assert "1 failed, 2 passed" in done.stdout
    assert "FAILED test_ping_pong.py" in done.stdout
    assert "ping-pong (warning)" in done.stdout
    assert "├─ Orders  out_of_scope" in done.stdout
