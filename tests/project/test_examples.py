import pytest
from click.testing import CliRunner

from examples.variants import FOLDER, GUARDED_FILE
from hardwall.cli.main import app


@pytest.mark.parametrize("out", [FOLDER, GUARDED_FILE], ids=lambda path: path.name)
def test_the_committed_workflows_are_current(out):
    arguments = ["build", str(out.with_suffix(".yaml")), "--out", str(out), "--check"]
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, f"{result.output}Run `make generate`."


def test_the_two_teams_differ_only_in_name_and_enforcement():
    texts = (out.with_suffix(".yaml").read_text("utf-8") for out in (FOLDER, GUARDED_FILE))
    pairs = zip(*map(str.splitlines, texts), strict=True)
    assert [a.partition(":")[0] for a, b in pairs if a != b] == ["name", "enforcement"]
