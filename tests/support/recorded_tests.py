"""Runs `hardwall record`, and the tests that it writes."""

import json
import runpy

from click.testing import CliRunner

from hardwall.cli.main import app


def record(folder, source, *arguments):
    """Saves `source` as JSON, records it into `folder`/tests, and returns the command's result."""
    (folder / "source.json").write_text(json.dumps(source))
    words = ["record", folder / "source.json", "--out", folder / "tests", *arguments]
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def written(folder, source, *arguments):
    """The one test file that the command wrote."""
    result = record(folder, source, *arguments)
    assert result.exit_code == 0, result.output
    [test] = (folder / "tests").glob("*.py")
    return test


def run_file(test, teams):
    [function] = [v for name, v in runpy.run_path(str(test)).items() if name.startswith("test_")]
    function(teams)
