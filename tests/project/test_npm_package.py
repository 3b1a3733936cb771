"""What `npm pack` makes of this checkout, and what n8n's scanner says of it."""

import json
import os
import re
import subprocess
import tarfile

import pytest

import hardwall
from hardwall.testing.server.install import node_path
from scripts.pack import ROOT, packed_nodes

SCANNER = ROOT / "tests/scanner"
SCAN = """
import { analyzePackage } from '@n8n/scan-community-package/scanner/scanner.mjs';
const [folder, ...patterns] = process.argv.slice(1);
console.log(JSON.stringify(await analyzePackage(folder, patterns)));
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    with tarfile.open(packed_nodes()) as archive:
        archive.extractall(folder, filter="data")
    return folder / "package"


def test_it_holds_the_nodes_and_little_else(package):
    manifest = json.loads((package / "package.json").read_bytes())
    expected = {
        "package.json",
        "README.md",
        "LICENSE",
        "dist/BUNDLED-LICENSES.txt",
        "dist/hardwall.js",
    }
    code = (package / "dist/hardwall.js").read_text("utf-8")
    for node in manifest["n8n"]["nodes"]:
        name = node.rpartition("/")[2].removesuffix(".node.js")
        icons = re.findall(rf'"file:({name}[\w.]+)"', code, re.IGNORECASE)
        assert len(icons) == 2
        expected |= {node, f"{node}on", *(f"{node.rpartition('/')[0]}/{icon}" for icon in icons)}
    files = {str(path.relative_to(package)) for path in package.rglob("*") if path.is_file()}
    assert files == expected
    assert len(manifest["n8n"]["nodes"]) == 5
    assert manifest["version"] == hardwall.__version__


def test_every_bundled_library_is_credited(package):
    code = "".join(path.read_text("utf-8") for path in package.rglob("*.js"))
    bundled = set(re.findall(r"^// node_modules/((?:@[^/]+/)?[^/]+)", code, re.MULTILINE))
    credits = (package / "dist/BUNDLED-LICENSES.txt").read_text("utf-8")
    assert "re2js" in bundled
    assert [name for name in bundled if name not in credits] == []


@pytest.mark.parametrize("folder", [ROOT, SCANNER])
def test_a_lock_file_names_no_host_but_npms(folder):
    hosts = re.findall(
        r'"resolved": "\w+://([^/]+)', (folder / "package-lock.json").read_text("utf-8")
    )
    assert set(hosts) <= {"registry.npmjs.org"}


@pytest.mark.parametrize("leg", ["sources", "packed file"])
def test_n8ns_scanner_finds_only_the_rules_that_cannot_apply(package, leg):
    """The scanner has no switch for a rule. eslint.config.mjs gives the reason for these two."""
    target = [ROOT, "nodes/**/*.{ts,json}"] if leg == "sources" else [package, "**/*.js"]
    command = ["node", "--input-type=module", "--eval", SCAN, *target, "package.json"]
    env = {**os.environ, "PATH": node_path(), "FORCE_COLOR": "0"}
    details = json.loads(subprocess.check_output(command, cwd=SCANNER, env=env))["details"]
    errors = re.findall(r"^ +\d+:\d+ +error .* (\S+)$", details, re.MULTILINE)
    assert sorted(errors) == [
        "@n8n/community-nodes/no-forbidden-lifecycle-scripts",
        "@n8n/community-nodes/valid-author",
    ], details
