"""The installer's own decisions, with small shell scripts in place of node, npm and conda."""

import shutil

import pytest

from hardwall.testing import HarnessError
from hardwall.testing.server.install import install

MKDIR = shutil.which("mkdir")
NPM = f'echo "$1" >> "$HARDWALL_CACHE/calls"; {MKDIR} -p node_modules/sqlite3'
NPM += f'; [ "$1" = ci ] || {MKDIR} node_modules/sqlite3/build'


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a program on an otherwise empty PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HARDWALL_CACHE", str(tmp_path / "cache"))

    def write(name, script):
        file = tmp_path / "bin" / name
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)

    return write


def test_n8n_is_installed_once(program, tmp_path):
    program("node", "echo v24.1.0")
    program("npm", NPM)
    assert install() == install()
    assert (tmp_path / "cache/calls").read_text().split() == ["ci", "rebuild"]


def test_a_failed_install_shows_its_cause_and_is_redone_from_nothing(program):
    program("node", "echo v24.1.0")
    program("npm", "echo > half-written; echo npm error disk full; echo npm warn old; exit 1")
    with pytest.raises(HarnessError, match=r"npm error disk full$"):
        install()
    program("npm", NPM)
    assert not (install().folder / "half-written").exists()


def test_a_failed_build_does_not_cost_the_download_again(program, tmp_path):
    program("node", "echo v24.1.0")
    program("npm", f'{NPM}; [ "$1" = ci ]')
    with pytest.raises(HarnessError, match="compiler"):
        install()
    program("npm", NPM)
    install()
    assert (tmp_path / "cache/calls").read_text().split() == ["ci", "rebuild", "rebuild"]


def test_another_node_is_replaced_from_conda_forge_alone(program, tmp_path):
    program("node", "echo v20.1.0")
    program("npm", NPM)
    program("conda", f'{MKDIR} "$4"; echo "$@" > "$4/arguments"')
    node_bin = install().node_bin
    assert node_bin == tmp_path.resolve() / "cache/node-24/bin"
    arguments = (node_bin.parent / "arguments").read_text()
    assert "--override-channels --channel conda-forge nodejs=24" in arguments


@pytest.mark.usefixtures("program")
def test_with_no_node_and_no_conda_the_message_says_what_to_install():
    with pytest.raises(HarnessError, match=r"Put Node.js 24 .* or install micromamba"):
        install()
