"""A running n8n as a test uses it: deploy workflows, call them, read what happened."""

import uuid
from dataclasses import dataclass, field
from typing import Any

import requests

from hardwall.n8n import Json
from hardwall.n8n.client import Client
from hardwall.testing.errors import HarnessError
from hardwall.testing.scripts.model import ScriptedModel
from hardwall.testing.server.chat_models import store_credential
from hardwall.testing.server.deploying import publish, rewire, trigger_path
from hardwall.testing.server.process import Process
from hardwall.testing.server.waiting import wait_for

RUN_SECONDS = 300


@dataclass(frozen=True)
class Owner:
    """The account that signs in to the editor. It ends with the instance."""

    email: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Broker:
    """Where task runners connect."""

    url: str
    token: str = field(repr=False)
    http: requests.Session = field(repr=False)

    def grant(self) -> str:
        """A token that admits one runner, once, within 30 seconds."""
        response = self.http.post(
            f"{self.url}/runners/auth", json={"token": self.token}, timeout=30
        )
        response.raise_for_status()
        return str(response.json()["data"]["token"])


@dataclass(frozen=True)
class Deployed:
    """A published workflow. `url` is that of its chat or webhook trigger."""

    id: str
    url: str | None


@dataclass(frozen=True)
class N8n:
    """What `start_n8n` gives."""

    url: str
    client: Client
    model: ScriptedModel
    owner: Owner
    broker: Broker
    process: Process
    credential_id: str
    http: requests.Session = field(repr=False)
    packages: frozenset[str] = frozenset()
    """The names of the community packages that are installed."""

    def deploy(self, *workflows: Json, format: str = "openai") -> Deployed:
        """Publish copies of `workflows` and return the last. List sub-workflows before callers.

        Every chat model becomes n8n's node for `format`, and calls the scripted model. All other
        nodes run for real.
        """
        if not workflows:
            raise ValueError("Give at least one workflow to deploy.")
        credential_id = self.credential_id
        if format != "openai":
            credential_id = store_credential(self.client, self.model.origin, format)
        copies = [rewire(workflow, credential_id, format) for workflow in workflows]
        path = trigger_path(copies[-1])
        return Deployed(publish(self.client, copies)[-1], f"{self.url}/{path}" if path else None)

    def post(self, workflow: Deployed, body: Any) -> requests.Response:
        """Send JSON to the workflow's trigger, and return the response whatever its status."""
        url = workflow.url
        if url is None:
            raise HarnessError("This workflow has no chat or webhook trigger to call.")
        # n8n answers the next request on a connection that has streamed with HTTP 400.
        with requests.Session() as session:
            session.trust_env = self.http.trust_env
            return session.post(url, json=body, timeout=RUN_SECONDS)

    def chat(self, workflow: Deployed, text: str, session: str | None = None) -> requests.Response:
        """Send a chat message: in a new conversation, unless `session` names an earlier one."""
        session = session or uuid.uuid4().hex
        return self.post(
            workflow, {"action": "sendMessage", "sessionId": session, "chatInput": text}
        )

    def last_execution(self, workflow: Deployed) -> Json:
        """The newest execution with its data. n8n may answer a caller before it has stored it."""

        def stored() -> Json | None:
            execution = next(self.client.executions(workflow.id, page_size=1), None)
            return execution if execution and execution["stoppedAt"] else None

        return wait_for("the execution to be stored", stored, self.process, 30)
