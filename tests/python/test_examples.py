from examples.generate import FOLDER, render


def test_the_committed_workflows_are_current():
    committed = {file.name: file.read_text(encoding="utf-8") for file in FOLDER.iterdir()}
    current = committed == render()
    assert current, "examples/support-team is stale: run `make generate`"
