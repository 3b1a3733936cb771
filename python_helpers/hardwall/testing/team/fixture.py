"""A user's own workflows under test: copied, made safe, and run in the temporary n8n."""

import json
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Self

import requests

from hardwall.n8n import Json
from hardwall.n8n.builders.ai_nodes import CHAT_TRIGGER
from hardwall.n8n.executions.execution import Execution
from hardwall.n8n.executions.node_runs import unwrap
from hardwall.n8n.workflows import kinds
from hardwall.n8n.workflows.graph import GraphNode
from hardwall.n8n.workflows.library import Library
from hardwall.testing.errors import HarnessError
from hardwall.testing.recording.replay import Replay, start_of
from hardwall.testing.scripts.script import Script
from hardwall.testing.scripts.shorthand import ModelScript, to_script, unscripted
from hardwall.testing.server.instance import RUN_SECONDS, N8n
from hardwall.testing.server.waiting import wait_for
from hardwall.testing.team import sources, triggers
from hardwall.testing.team.automatic import sample_stubs
from hardwall.testing.team.credentials import Credential, redact
from hardwall.testing.team.deployment import Deployment, deploy
from hardwall.testing.team.isolation import Choices, isolate
from hardwall.testing.team.run import Run, final_output
from hardwall.testing.team.stubs import StubServer
from hardwall.trace import trace_execution


@dataclass(frozen=True, repr=False)
class Team:
    """A deployed copy, which can be run any number of times, one run after another."""

    _n8n: N8n
    _deployment: Deployment
    _trigger: GraphNode
    _stubs: StubServer
    _models: Mapping[str, ModelScript]
    _credentials: Collection[Credential]
    _specialists: Collection[str]

    def run(
        self,
        message: str | Json | list[Json] | None = None,
        *,
        models: Mapping[str, ModelScript] | None = None,
        session: str | None = None,
    ) -> Run:
        """Send `message` and wait for the end, good or bad. `models` go before the team's own."""
        __tracebackhide__ = True
        scripts = {}
        for script, names in self._deployment.agents.items():
            given = (each[n] for each in (models or {}, self._models) for n in names if n in each)
            model = next(given, None)
            keys = {*(models or {}), *self._models}
            scripts[script] = unscripted(names, keys) if model is None else to_script(model)
        request = triggers.request(self._trigger, message, session)
        return self._run(request, scripts, triggers.answers_its_caller(self._trigger))

    def _run(self, request: Json, scripts: Mapping[str, Script], is_answered: bool) -> Run:
        __tracebackhide__ = True
        n8n = self._n8n
        before = int(next(n8n.client.executions(page_size=1), {"id": 0})["id"])
        with n8n.model.play(scripts) as recording, self._stubs.record() as stub_calls:
            response = n8n.http.request(
                url=self._deployment.url, timeout=RUN_SECONDS, allow_redirects=False, **request
            )
            if self._credentials:
                response._content = redact(response.text, self._credentials).encode()
            execution, *others = self._executions(before, response)
        answer = final_output(execution)
        if is_answered and response.ok:
            answer = None if (body := _body(response)) == [] else unwrap(body)
        trace = trace_execution(execution, others)
        stubs = self._stubs.names
        return Run(
            answer, trace, recording, response, execution, stub_calls, stubs, self._specialists
        )

    def _executions(self, before: int, response: requests.Response) -> list[Json]:
        """The run's own execution, and then the others since `before`, once all have ended."""

        def ended() -> list[Json] | None:
            # A sub-workflow that nobody waits for may outlast its caller, and still needs scripts.
            if any(int(each) > before for each in self._n8n.client.running_executions()):
                return None
            stored = self._n8n.client.executions(page_size=5)
            newer = takewhile(lambda execution: int(execution["id"]) > before, stored)
            found = sorted(
                redact(list(newer), self._credentials),
                key=lambda e: (e["workflowId"] != self._deployment.workflow_id, int(e["id"])),
            )
            if any(execution["status"] in ("new", "running") for execution in found):
                return None
            is_stored = found and found[0]["workflowId"] == self._deployment.workflow_id
            if found and not is_stored and (error := Execution(found[0]).error):
                raise HarnessError(f"n8n could not start the workflow: {error.get('message')}")
            return found if is_stored else None

        what, seconds = "the run to end", RUN_SECONDS
        if not response.ok:
            # The refusal may be the workflow's answer, or n8n's before any run began.
            what, seconds = f"the run that answered {response.status_code} {response.text}", 30
        try:
            return wait_for(what, ended, self._n8n.process, seconds)
        except HarnessError as error:
            error.args = redact(list(error.args), self._credentials)
            raise


def _body(response: requests.Response) -> Any:
    try:
        return json.loads(response.content)
    except ValueError:
        return response.text


class Teams:
    """Makes teams that last as long as its `with` block. `n8n` is called once one is found safe."""

    def __init__(self, n8n: Callable[[], N8n]) -> None:
        self._n8n = n8n
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def __call__(
        self,
        workflows: sources.Source,
        *,
        models: Mapping[str, ModelScript] | None = None,
        stubs: Mapping[str, Any] | None = None,
        allow: Collection[str] | Mapping[str, Credential | None] = (),
        specialist: str | None = None,
        trigger: str | None = None,
        real_models: Mapping[str, Credential] | None = None,
        stub_unsafe: bool = False,
    ) -> Team:
        """Deploy a copy of `workflows`. Raises `UnsafeWorkflowError` before anything runs."""
        __tracebackhide__ = True
        if specialist is not None and trigger is not None:
            raise HarnessError("Give either a specialist or a trigger to start at, not both.")
        library = sources.load(workflows)
        if specialist is None:
            start = sources.find_start(library, trigger)
        else:
            start = sources.find_specialist(library, specialist)
        allow = [allow] if isinstance(allow, str) else allow
        choices = Choices(stubs or {}, allow)
        if stub_unsafe:
            choices = replace(
                choices, stubs={**sample_stubs(library, start, choices), **choices.stubs}
            )
        return self._team(library, start, choices, models or {}, real_models or {})

    def replay(
        self,
        recording: Json,
        workflows: sources.Source,
        *,
        stubs: Mapping[str, Any] | None = None,
        models: Mapping[str, ModelScript] | None = None,
    ) -> Run:
        """Run `workflows` on what `hardwall record` saved. `stubs` and `models` go before that."""
        __tracebackhide__ = True
        library, replay = sources.load(workflows), Replay(recording)
        start, choices = start_of(recording, library), Choices(stubs or {}, (), gives_items=True)
        choices = replace(choices, stubs={**replay.stubs(library, start, choices), **choices.stubs})
        team = self._team(library, start, choices, {}, {})
        scripts = replay.scripts(agents := team._deployment.agents)
        for script, names in agents.items():
            if given := [(models or {})[name] for name in names if name in (models or {})]:
                scripts[script] = to_script(given[0])
        items, is_chat = recording["items"], start.trigger.raw.get("type") == CHAT_TRIGGER
        request = triggers.driver_request(items)
        if is_chat:
            request = triggers.request(start.trigger, items[0], None)
        return replace(team._run(request, scripts, is_chat), differences=list(replay.differences()))

    def _team(
        self,
        library: Library,
        start: sources.Start,
        choices: Choices,
        models: Mapping[str, ModelScript],
        real_models: Mapping[str, Credential],
    ) -> Team:
        __tracebackhide__ = True
        stub_server, allow = self._cleanup.enter_context(StubServer(choices.stubs)), choices.allow
        root = isolate(library, start, replace(choices, stub_url=stub_server.url))
        credentials = {n: c for n, c in allow.items() if c} if isinstance(allow, Mapping) else {}
        n8n = self._n8n()
        deployment = deploy(n8n, root, credentials, real_models, self._cleanup)
        secret = [*credentials.values(), *real_models.values()]
        delegates = kinds.LINKS | {kinds.AGENT_TOOL}
        own = (graph for graph in library.graphs if not library.is_guard(graph))
        names = {node.name for graph in own for node in graph.of_kind(delegates)}
        return Team(n8n, deployment, start.trigger, stub_server, models, secret, names)
