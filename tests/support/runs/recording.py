"""Plays a scenario in real n8n, and keeps what n8n stored beside what the model counted."""

import json
import time
from itertools import takewhile
from typing import Any

from hardwall.n8n import Json
from hardwall.testing import Answer, Deployed, N8n, Prompt
from hardwall.testing.server.chat_models import store_credential
from hardwall.testing.server.deploying import publish, rewire, trigger_path
from hardwall.testing.server.waiting import wait_for
from tests.support.runs.models import MODEL_WIRINGS
from tests.support.runs.scenarios import SLOW_SECONDS, Scenario
from tests.support.runs.teams import Shape, team

_HEADERS = {"X-Shop-Signature": "PLANTED-webhook-header", "Cookie": "session=PLANTED-cookie"}


class Recorder:
    def __init__(self, n8n: N8n) -> None:
        self._n8n = n8n
        self._deployed: dict[Shape, Deployed] = {}

    def record(self, scenario: Scenario, shape: Shape) -> Json:
        """`executions` starts with the run itself. The others are its sub-executions."""
        n8n, scripts = self._n8n, scenario.all_scripts
        if shape not in self._deployed:
            self._deployed[shape] = self._deploy(shape)
        workflow = self._deployed[shape]

        def shared(prompt: Prompt) -> Answer:
            tools = (name.removesuffix("_Lookup") for name in prompt.tools if "Lookup" in name)
            return scripts[next(tools, "Triage")](prompt)

        before = next(n8n.client.executions(page_size=1), {"id": 0})["id"]
        with n8n.model.play(scripts | {"Shared": shared}) as recording:
            items = [{"text": text} for text in scenario.messages]
            headers = _HEADERS if scenario.name == "secrets" else {}
            n8n.http.post(workflow.url or "", json={"items": items}, headers=headers, timeout=300)
            n8n.http.close()  # After a streamed answer, n8n refuses that connection's next request.
            # A sub-workflow, and a model call, may outlast the run that was cancelled.
            time.sleep(SLOW_SECONDS * (shape.extra == "time-out"))
            executions = wait_for("the run", lambda: self._since(before, workflow), n8n.process, 60)
        calls = recording.calls()
        if scenario.on_retry:
            with n8n.model.play(scripts | dict(scenario.on_retry)) as recording:
                retry = f"{n8n.url}/api/v1/executions/{executions[0]['id']}/retry"
                n8n.http.post(retry, json={}, headers={"X-N8N-API-KEY": n8n.client.api_key})
                last = executions[-1]["id"]
                executions += wait_for(
                    "the retry", lambda: self._since(last, workflow), n8n.process, 60
                )
            calls = [*calls, *recording.calls()]
        usages = [call.usage for call in calls if call.usage]
        return {
            "rules": scenario.expected(shape),
            "model_calls": len(calls),
            "tokens": sum(usage.prompt_tokens + usage.completion_tokens for usage in usages),
            "calls_by_agent": {c.prompt.agent: len(recording.calls(c.prompt.agent)) for c in calls},
            "executions": executions,
        }

    def _since(self, before: Any, workflow: Deployed) -> list[Json] | None:
        newer = takewhile(lambda e: int(e["id"]) > int(before), self._n8n.client.executions())
        found = list(newer)[::-1]
        is_stored = found and found[0]["workflowId"] == workflow.id
        return found if is_stored and found[0]["status"] not in ("new", "running") else None

    def _deploy(self, shape: Shape) -> Deployed:
        credential_id = self._n8n.credential_id
        if shape.format != "openai":
            credential_id = store_credential(self._n8n.client, self._n8n.model.origin, shape.format)
        *subs, workflow = (rewire(each, credential_id, shape.format) for each in team(shape))
        # The harness gives each agent exactly one model, so other wirings are made after it.
        if shape.extra in MODEL_WIRINGS:
            MODEL_WIRINGS[shape.extra](workflow)
        *_, workflow_id = publish(self._n8n.client, [*subs, workflow])
        return Deployed(workflow_id, f"{self._n8n.url}/{trigger_path(workflow)}")


def scrubbed(recording: Json) -> Json:
    """With each stack trace, which names the folders of this machine, cut to its first line."""

    def scrub(entry: Json) -> Json:
        if isinstance(entry.get("stack"), str):
            entry["stack"] = entry["stack"].partition("\n")[0] + "\n    at PLANTED-stack"
        # The guard workflow's code would be nine tenths of each recording.
        if isinstance(entry.get("pythonCode"), str):
            entry["pythonCode"] = entry["pythonCode"].partition("\n")[0]
        return entry

    return dict(json.loads(json.dumps(recording), object_hook=scrub))
