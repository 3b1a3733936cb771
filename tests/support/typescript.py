"""The nodes' TypeScript, as a function that tests can call."""

import json
import os
import subprocess

import pytest

from hardwall.testing.server.install import node_path
from tests.support.replies import ROOT


@pytest.fixture(scope="module")
def typescript(tmp_path_factory):
    env = {**os.environ, "PATH": node_path()}
    bundle = tmp_path_factory.mktemp("oracle") / "oracle.js"
    build = [
        "esbuild",
        "tests/nodes/oracle.ts",
        "--bundle",
        "--platform=node",
        f"--outfile={bundle}",
    ]
    subprocess.run(["npx", "--no", "--", *build], cwd=ROOT, env=env, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", bundle], env=env, **pipes) as node:

        def ask(*request):
            node.stdin.write(json.dumps(request).encode() + b"\n")
            node.stdin.flush()
            return json.loads(node.stdout.readline())

        yield ask
