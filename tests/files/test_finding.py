from pathlib import Path

import pytest

from hardwall.files.finding import find_files


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "b.JSON a/b/c.jsonl a/export a/x.png .git/d.json node_modules/e.json".split():  # noqa: SIM905
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def test_a_folder_stands_for_the_exports_at_any_depth():
    assert find_files(["."]) == [("a/b/c.jsonl", False), ("a/export", False), ("b.JSON", False)]
    assert ("a/x.png", False) in find_files(["a"], suffixes=None)


def test_any_other_path_stands_for_itself():
    paths = ["-", "a/x.png", ".git/d.json", "absent"]
    assert find_files(paths) == [(path, True) for path in paths]


def test_a_file_is_found_once_however_many_paths_lead_to_it():
    Path("link.json").symlink_to("b.JSON")
    Path("a/loop").symlink_to("..")
    Path("dead.json").symlink_to("absent")
    found = find_files([".", "a/loop/a", Path("link.json").absolute()])
    assert found == [("a/b/c.jsonl", False), ("a/export", False), ("b.JSON", True)]
