"""Writes files so that a crash or a full disk leaves the old ones whole."""

import errno
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

Inputs = Iterable[str | os.PathLike[str]]


def write_file(path: Path, data: bytes, *, inputs: Inputs = ()) -> None:
    write_files({path: data}, inputs=inputs)


def write_files(
    contents: Mapping[Path, bytes], *, inputs: Inputs = (), like: Path | None = None
) -> None:
    """Write all of the files, or none if one does not fit. None may be one of the `inputs`.

    A file that is replaced keeps its owner and mode, and a link keeps leading to it. A new
    one gets those of the file `like`.
    """
    refuse_inputs(contents, inputs)
    with ExitStack() as cleanup:
        drafts = {}
        for path, data in contents.items():
            try:
                if path.exists() and not path.is_file():
                    path.write_bytes(data)  # A pipe or a device cannot be replaced.
                else:
                    drafts[path.resolve()] = _draft(path.resolve(), data, like, cleanup)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
        for target, draft in drafts.items():
            draft.replace(target)


def refuse_inputs(paths: Iterable[Path], inputs: Inputs) -> None:
    """Raise `ValueError` if a file that is to be written is one that is read."""
    existing = [path for path in paths if path.is_file()]
    for source in filter(os.path.isfile, inputs):
        for path in existing:
            if path.samefile(source):
                raise ValueError(
                    f"{path} is an input, so it is not overwritten. Name another file."
                )


def refuse_all_but_a_page(path: Path | None, inputs: Inputs) -> None:
    """In `--html a.json b.json`, the user meant both as inputs and forgot the page's name."""
    if path is None or not path.is_file():
        return
    refuse_inputs([path], inputs)
    with path.open("rb") as file:
        is_page = b"<!doctype html>".startswith(file.read(15).lstrip().lower())
    if not (is_page or path.suffix.lower() in (".html", ".htm")):
        raise ValueError(
            f"--html would overwrite {path}, which is not a web page. "
            "Put the page's name after --html, such as run.html."
        )


def _draft(target: Path, data: bytes, like: Path | None, cleanup: ExitStack) -> Path:
    """A complete copy on the target's own disk, from where a rename is atomic."""
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    import tempfile  # Every command loads this module, and few write.

    folder = tempfile.TemporaryDirectory(dir=target.parent, prefix=".hardwall-")
    draft = Path(cleanup.enter_context(folder), target.name)
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if model := target if target.exists() else like:
        old = model.stat()
        # Only root may give a file away, but its owner may keep its group. Windows has neither.
        with suppress(PermissionError, AttributeError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
        draft.chmod(stat.S_IMODE(old.st_mode))
    return draft
