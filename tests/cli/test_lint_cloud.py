"""The files that `hardwall lint --add-guard --cloud` reads and writes."""

import json
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.lint.fixes.cloud.pushing import push_converted
from hardwall.n8n.workflows.graph import Graph
from tests.support.full_disk import full_disk
from tests.support.lint_canvas import team

TEXT = json.dumps(team(3, 3).json, indent=2)
WRITTEN = {"team.json", "team-s1.json", "team-s2.json", "hardwall-guard.json"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("team.json").write_text(TEXT)


def run(*arguments, **options):
    command = ["lint", "--add-guard", "--cloud", "--fail-on", "never", *arguments]
    return CliRunner().invoke(app, command, catch_exceptions=False, **options)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_it_writes_the_files_says_how_to_import_them_and_then_changes_nothing():
    result = run("team.json")
    assert (result.exit_code, files().keys()) == (0, WRITTEN)
    assert 'Moved "S1" to team-s1.json' in result.stderr
    assert "Import hardwall-guard.json" in result.stderr
    assert "sub-workflow-unknown" not in result.stdout
    once = files()
    for path in "team.json", ".":
        assert (run(path).stderr, files()) == ("Nothing to change.\n", once)


def test_a_patch_gives_the_same_files_and_writes_none():
    result = run("team.json", "--diff")
    assert (result.exit_code, files().keys()) == (1, {"team.json"})
    subprocess.run(["git", "apply", "-p0"], input=result.stdout_bytes, check=True)
    patched = files()
    for name in patched:
        Path(name).unlink()
    Path("team.json").write_text(TEXT)
    run("team.json")
    assert files() == patched


def test_standard_input_gives_a_list_with_each_workflow_before_its_caller():
    printed = json.loads(run("-", input=TEXT).stdout)
    assert [each["name"] for each in printed] == ["Team: S1", "Team: S2", "Hardwall guard", "Team"]
    assert files().keys() == {"team.json"}


def test_no_other_file_is_overwritten_and_an_equal_one_is_used_again():
    run("team.json")
    Path("team.json").write_text(TEXT)
    Path("team-s1.json").write_text("Mine")
    before = files()
    assert 'Moved "S1" to team-s1-2.json' in run("team.json").stderr
    assert files().keys() == WRITTEN | {"team-s1-2.json"}
    assert all(files()[name] == before[name] for name in WRITTEN - {"team.json"})


def test_a_file_in_the_guards_place_stops_it():
    Path("hardwall-guard.json").write_text("Mine")
    before, result = files(), run("team.json")
    assert (result.exit_code, "is in the way" in result.stderr, files()) == (2, True, before)


def test_a_name_cannot_lead_out_of_the_folder():
    canvas = team()
    canvas.json["name"] = "../.."
    for name in "/", "?", "請求" * 200:
        canvas.specialist(name, "Boss")
    Path("team.json").write_text(json.dumps(canvas.json))
    assert (run("team.json").exit_code, len(files())) == (0, 5)


def test_a_full_disk_changes_no_file():
    with full_disk(20_000):
        result = run("team.json")
    assert (result.exit_code, files()) == (2, {"team.json": TEXT.encode()})


@pytest.mark.parametrize(
    "options", [["--push"], ["--force"], ["--push", "--diff", "--url", "http://127.0.0.1:9"]]
)
def test_a_push_needs_an_address_and_no_diff(options):
    result = run("team.json", *options)
    assert (result.exit_code, "Use --push with" in result.stderr) == (2, True)
    assert files().keys() == {"team.json"}


def test_a_push_needs_every_file_of_the_conversion():
    run("team.json")
    Path("team-s2.json").unlink()
    with pytest.raises(ValueError, match="is not in its folder"):
        push_converted(Mock(), [Graph(json.loads(files()["team.json"]), "team.json")], force=False)


def test_a_team_is_not_linked_to_specialists_in_another_project():
    def in_project(project, workflow):
        shared = [{"role": "workflow:owner", "projectId": project}]
        return workflow | {"versionId": "1", "activeVersionId": "1", "shared": shared}

    download = team(3).json | {"id": "top", "versionId": "1"}
    Path("team.json").write_text(json.dumps(download))
    run("team.json")
    client, created = Mock(**{"workflows.return_value": [in_project("shop", download)]}), []
    client.create_workflow = lambda workflow: created.append(workflow) or len(created) - 1
    client.workflow = lambda number: in_project("own", created[number] | {"id": str(number)})
    client.update_workflow = lambda id, workflow: in_project("own", workflow | {"id": id})
    *_, top = push_converted(client, [Graph(json.loads(files()["team.json"]))], force=False)
    assert (top.action, top.fault.partition(" to ")[0]) == (
        "kept",
        'Move "Hardwall guard", "Team: S1"',
    )


def test_a_guard_that_the_user_has_is_linked_and_left_as_it_is():
    mine = {"id": "mine", "name": "Hardwall guard", "nodes": [], "connections": {}}
    Path("hardwall-guard.json").write_text(json.dumps(mine))
    run("team.json")
    live = mine | {"id": "live", "versionId": "2", "activeVersionId": "1"}
    client = Mock(**{"workflows.return_value": [live]})
    client.workflow.return_value = {"id": "new"}
    team_file = Graph(json.loads(files()["team.json"]))
    assert next(push_converted(client, [team_file], force=True))[1:4] == ("live", "kept", None)
    assert (client.update_workflow.called, client.publish.called) == (False, False)


def test_the_new_files_are_as_private_as_the_teams():
    Path("team.json").chmod(0o600)
    run("team.json")
    assert {Path(name).stat().st_mode & 0o777 for name in WRITTEN} == {0o600}
