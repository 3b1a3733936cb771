"""The publish workflow's npm step, against a stand-in for npm, and the Docker image's start."""

import hashlib
import os
import re
import subprocess
import tarfile

import pytest
import yaml

from tests.support.replies import ROOT

JOBS = yaml.safe_load((ROOT / ".github/workflows/publish.yml").read_text())["jobs"]
PACKED = b"the packed nodes"
NPM = """#!/bin/sh
case "$1 $3" in
  "view dist.shasum") [ -n "$SHASUM" ] && echo "$SHASUM" ;;
  "view name") [ -n "$EXISTS" ] ;;
  publish*) echo "$@" > published; [ -z "$SHASUM" ] ;;
esac
"""


@pytest.fixture
def publish(tmp_path):
    (tmp_path / "npm").write_text(NPM)
    (tmp_path / "npm").chmod(0o755)
    (tmp_path / "n8n-nodes-hardwall-1.2.3.tgz").write_bytes(PACKED)

    def run(**registry):
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "GITHUB_REF_NAME": "v1.2.3"}
        command = "bash", "-e", "-c", JOBS["npm"]["steps"][-1]["run"]
        env |= {"NPM_TOKEN": "", **registry}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        return done.returncode, (tmp_path / "published").exists(), done.stdout

    return run


def test_a_first_release_with_no_token_stops_before_anything_is_out(publish):
    code, was_sent, said = publish()
    assert (code, was_sent) == (1, False)
    assert "NPM_TOKEN" in said
    assert JOBS["pypi"]["needs"] == "npm"


def test_a_first_release_uses_the_token_and_never_writes_it(publish, tmp_path):
    assert publish(NPM_TOKEN="made-up-token") == (0, True, "")
    assert (tmp_path / ".npmrc").read_text().endswith("_authToken=${NPM_TOKEN}\n")


def test_a_later_release_needs_no_token(publish, tmp_path):
    assert publish(EXISTS="1") == (0, True, "")
    assert not (tmp_path / ".npmrc").exists()


def test_a_second_run_skips_the_same_file_but_not_another(publish):
    assert publish(EXISTS="1", SHASUM=hashlib.sha1(PACKED).hexdigest())[:2] == (0, False)
    assert publish(EXISTS="1", SHASUM="another")[0] == 1


def test_the_workflows_name_only_files_that_exist():
    text = "".join(path.read_text() for path in ROOT.glob(".github/workflows/*.yml"))
    hashed = re.findall(r"hashFiles\('(.*?)'\)", text)
    assert hashed
    assert all((ROOT / path).exists() for path in hashed)


def test_the_image_updates_the_nodes_in_a_used_volume_and_starts_n8n(tmp_path):
    modules = tmp_path / ".n8n/nodes/node_modules"
    for name in "n8n-nodes-hardwall", "n8n-nodes-other":
        (modules / name).mkdir(parents=True)
        (modules / name / "package.json").write_text("old")
    with tarfile.open(tmp_path / "n8n-nodes-hardwall.tgz", "w:gz") as packed:
        packed.add(ROOT / "package.json", "package/package.json")
    script = tmp_path / "add-nodes.sh"
    script.write_bytes((ROOT / "docker/add-nodes.sh").read_bytes())
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    assert subprocess.check_output(["sh", script, "echo", "worker"], env=env) == b"worker\n"
    ours, other = (path.read_text() for path in sorted(modules.glob("*/package.json")))
    assert (ours, other) == ((ROOT / "package.json").read_text(), "old")
