import os
from pathlib import Path

import pytest

from hardwall.files.writing import write_file, write_files
from tests.support.full_disk import full_disk

OLD = Path("old")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OLD.write_bytes(b"old")


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_a_link_is_followed_and_the_mode_kept():
    OLD.chmod(0o640)
    Path("link").symlink_to(OLD)
    write_file(Path("link"), b"new")
    assert contents() == {"old": b"new", "link": b"new"}
    assert (Path("link").is_symlink(), OLD.stat().st_mode & 0o777) == (True, 0o640)


def test_a_new_file_has_the_usual_mode():
    write_file(Path("new"), b"new")
    assert Path("new").stat().st_mode == OLD.stat().st_mode


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_root_keeps_the_owner():
    os.chown(OLD, 1234, 5678)
    write_file(OLD, b"new")
    assert (OLD.stat().st_uid, OLD.stat().st_gid) == (1234, 5678)


def test_a_full_disk_changes_no_file():
    with pytest.raises(OSError, match="'large'"), full_disk(100):
        write_files({OLD: b"fits", Path("large"): b"x" * 101})
    assert contents() == {"old": b"old"}


def test_an_input_is_not_overwritten_under_any_name():
    Path("link").symlink_to(OLD)
    with pytest.raises(ValueError, match="link is an input"):
        write_file(Path("link"), b"new", inputs=["-", "absent", OLD.absolute()])
    assert OLD.read_bytes() == b"old"


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(Path("pipe"), b"new")
        assert (reader.read(), Path("pipe").is_fifo()) == (b"new", True)
