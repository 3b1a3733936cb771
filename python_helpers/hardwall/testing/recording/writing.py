"""Finds the executions or workflows that `hardwall record` is given, and writes their tests."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hardwall.files.finding import find_files
from hardwall.files.writing import write_files
from hardwall.findings import Skipped
from hardwall.n8n.client import connect
from hardwall.n8n.executions.execution import Execution, is_execution
from hardwall.n8n.executions.execution_files import EXECUTIONS
from hardwall.n8n.executions.family import StoredExecutions, SubExecutions
from hardwall.n8n.executions.live import LiveExecutions, execution_id_in
from hardwall.n8n.search import search, search_files
from hardwall.testing.errors import HarnessError
from hardwall.testing.recording.first_test import first_tests
from hardwall.testing.recording.replay_test import replay_test
from hardwall.testing.team.sources import load

Runs = list[tuple[Execution, SubExecutions]]


def record(
    sources: Sequence[str], out: Path, *, workflows: Sequence[str], url: str | None, force: bool
) -> list[Path]:
    """Writes every file or none, and returns them. Raises `ValueError` for unusable input."""
    live = [s for s in sources if "://" in s or (url and s.isdecimal() and not Path(s).exists())]
    paths = [source for source in sources if source not in live]
    try:
        runs = [*_from_files(paths), *(_from_n8n(source, url) for source in live)]
        if workflows and not runs:
            raise ValueError("--workflows goes with an execution, and there is none in the input.")
        files = _replays(runs, workflows, out) if runs else _first_tests(paths, out)
    except HarnessError as error:
        raise ValueError(str(error)) from None
    # JavaScript can cut a text inside an emoji, and JSON spells the half as this does.
    contents = {out / name: text.encode(errors="backslashreplace") for name, text in files.items()}
    if existing := [path for path in contents if os.path.lexists(path) and not force]:
        raise ValueError(f"{existing[0]} already exists. Name another folder, or give --force.")
    for path in contents:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_files(contents, inputs=[*paths, *workflows])
    return list(contents)


def _from_files(paths: Sequence[str]) -> Runs:
    skipped: list[Skipped] = []
    reader = partial(search, export=EXECUTIONS)
    found = [raw for _, raw in search_files(find_files(paths), reader, skipped, others_fail=False)]
    for path, reason, _ in (entry for entry in skipped if entry.is_failure):
        raise ValueError(f"Cannot read {path}: {reason}.")
    if found and not any(map(is_execution, found)):
        raise ValueError("A copied output holds too little to play again. Give the execution.")
    unique = {
        (e.id, e.workflow_id, e.start): e for e in map(Execution, filter(is_execution, found))
    }
    executions = list(unique.values())
    stored = StoredExecutions(each for each in executions if each.is_sub_execution)
    callers = {each.id for each in executions if each.id}
    called = {sub for each in executions for ids in each.links.values() for sub in ids}
    return [(e, stored) for e in executions if e.parent_id not in callers and e.id not in called]


def _from_n8n(source: str, url: str | None) -> tuple[Execution, SubExecutions]:
    execution_id = source if source.isdecimal() else execution_id_in(source)
    if execution_id is None:
        raise ValueError("That address shows no execution. Open one in n8n and copy its address.")
    client = connect(url if url and source.isdecimal() else source)
    return Execution(client.execution(execution_id)), LiveExecutions(client)


def _replays(runs: Runs, workflows: Sequence[str], out: Path) -> dict[str, str]:
    current = (load(list(workflows)), _seen_from(out, workflows)) if workflows else None
    files: dict[str, str] = {}
    for execution, others in runs:
        try:
            written = replay_test(execution, others, current)
        except ValueError as error:
            name = f"execution {execution.id or 'with no id'}"
            raise ValueError(f"Cannot record {name}: {error}.") from None
        if not files.keys().isdisjoint(written):
            raise ValueError("Two of these runs have one name and id. Record them apart.")
        files |= written
    return files


def _first_tests(paths: Sequence[str], out: Path) -> dict[str, str]:
    if "-" in paths:
        raise ValueError("There is no execution on standard input. Give a workflow as a file.")
    files: dict[str, str] = {}
    for name, text in first_tests(load(list(paths)), _seen_from(out, paths)):
        files[f"test_{name}{f'_{len(files) + 1}' * (f'test_{name}.py' in files)}.py"] = text
    if not files:
        raise ValueError("No trigger of these workflows leads to an AI Agent, so there is no test.")
    return files


def _seen_from(folder: Path, paths: Sequence[str]) -> list[str]:
    relative = (os.path.relpath(Path(path).resolve(), folder.resolve()) for path in paths)
    return [Path(path).as_posix() for path in relative]
