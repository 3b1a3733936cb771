"""Follows the commands that open docs/team-file.md, in an empty folder."""

import shlex
from pathlib import Path

from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.team.wording import ENGLISH
from hardwall.testing import ToolCall, contract
from tests.support.older_n8n import LACKS_AGENT_3_1
from tests.support.pages import blocks
from tests.support.replies import ROOT

(COMMANDS,) = blocks(ROOT / "docs/team-file.md", "sh")
ORDER = {"order_id": "A-1042"}
STUBS = {"List Charges": {}, "Refund Charge": {}, "Track Order": {"arrives": "Friday"}}


def test_four_commands_push_a_team_that_works(n8n, hardwall_team, tmp_path, monkeypatch):
    def hardwall(command):
        arguments = shlex.split(command.replace("http://localhost:5678", n8n.url))[1:]
        result = CliRunner().invoke(app, arguments, env={"N8N_API_KEY": n8n.client.api_key})
        assert result.exit_code == 0, result.output
        return result.stdout

    monkeypatch.chdir(tmp_path)
    model = {"apiKey": "none", "url": n8n.model.url, "header": False}
    n8n.client.create_credential("OpenAI account", "openAiApi", model)
    init, *others = COMMANDS.splitlines()
    hardwall(init)
    # Other tests leave the starter in this n8n, and a push overwrites none of their workflows.
    text = Path("team.yaml").read_text().replace("name: Support", "name: Manual")
    Path("team.yaml").write_text(text + ("agent_version: 2\n" if LACKS_AGENT_3_1 else ""))
    _, linted, pushed = map(hardwall, others)
    assert "4 workflows: no findings." in linted
    assert pushed.count("Created") == 4

    support = hardwall_team("workflows", stubs=STUBS)
    models = {
        "Triage Agent": [ToolCall("Orders", {"task": "Find it.", **ORDER}), "It comes on Friday."],
        "Orders": [ToolCall("Track Order", ORDER), "Due on Friday."],
    }
    run = support.run("Where is A-1042?", models=models)
    assert (run.answer, run.calls_to("Track Order")) == ("It comes on Friday.", [ORDER])
    run.assert_delegated("Orders", times=1)
    run.assert_no_findings()

    def triage(prompt):
        specialist = ["Billing", "Orders"][len(prompt.results) % 2]
        return ToolCall(specialist, {"task": "Explain this fee.", **ORDER})

    not_mine = contract("out_of_scope", "This is not mine.")
    run = support.run(
        "Why?", models={"Triage Agent": triage, "Billing": not_mine, "Orders": not_mine}
    )
    assert run.answer == ENGLISH.fallback
    run.assert_model_calls(at_most=10)  # 8 by Triage, and 1 by each specialist
