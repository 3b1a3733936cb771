"""Starts the pinned n8n on loopback, with its task runners and the scripted model."""

import json
import secrets
import socket
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import requests

from hardwall.n8n.client import Client
from hardwall.testing.errors import HarnessError
from hardwall.testing.scripts.model import ScriptedModel
from hardwall.testing.server.chat_models import store_credential
from hardwall.testing.server.install import N8N_VERSION, Installation, install
from hardwall.testing.server.instance import Broker, N8n, Owner
from hardwall.testing.server.process import Process
from hardwall.testing.server.progress import step
from hardwall.testing.server.python_runner import stand_in_runner
from hardwall.testing.server.waiting import wait_for

_HOST = "127.0.0.1"
_SETTINGS = {
    "N8N_LISTEN_ADDRESS": _HOST,
    "N8N_HOST": _HOST,
    "N8N_RUNNERS_BROKER_LISTEN_ADDRESS": _HOST,
    # In internal mode n8n would look for a Python runner inside the shared installation.
    "N8N_RUNNERS_MODE": "external",
    # Task runners and native Python are off by default in n8n 1.
    "N8N_RUNNERS_ENABLED": "true",
    "N8N_NATIVE_PYTHON_RUNNER": "true",
    # With this service on, a webhook starts to listen only some time after it was published.
    "N8N_USE_WORKFLOW_PUBLICATION_SERVICE": "false",
    "N8N_SECURE_COOKIE": "false",
    "N8N_PERSONALIZATION_ENABLED": "false",
    # Each of these would call n8n's own servers.
    "N8N_DIAGNOSTICS_ENABLED": "false",
    "N8N_DYNAMIC_BANNERS_ENABLED": "false",
    "N8N_LICENSE_AUTO_RENEW_ENABLED": "false",
    "N8N_TEMPLATES_ENABLED": "false",
    "N8N_VERIFIED_PACKAGES_ENABLED": "false",
    "N8N_VERSION_NOTIFICATIONS_ENABLED": "false",
}
_ONLINE_MODULES = "mcp-registry", "instance-ai"


@contextmanager
def start_n8n(
    *,
    env: Mapping[str, str] | None = None,
    packages: Sequence[Path] = (),
    python_runner: bool = True,
) -> Iterator[N8n]:
    """A new, empty n8n that ends, and is deleted, with the block.

    `env` adds to n8n's settings. `packages` are `npm pack` files of community nodes. Without
    `python_runner` the stand-in stays out, so that you can connect another runner to `N8n.broker`.
    """
    for package in packages:
        if not package.exists():
            raise HarnessError(f"The package {package} does not exist. Make it with `npm pack`.")
    installation = install()
    with ExitStack() as stack:
        temporary = tempfile.TemporaryDirectory(prefix="hardwall-n8n-", ignore_cleanup_errors=True)
        home = Path(stack.enter_context(temporary))
        names = _add_packages(installation, home, packages) if packages else frozenset()
        http = stack.enter_context(_loopback_session())
        port, broker_port = _free_ports()
        url = f"http://{_HOST}:{port}"
        broker = Broker(f"http://{_HOST}:{broker_port}", secrets.token_hex(16), http)
        # Nothing else is inherited: a DB_* or N8N_* variable could point at the user's real n8n.
        base = {"PATH": installation.path, "HOME": str(home), "TMPDIR": str(home)}
        settings = {
            **base,
            **settings_for(installation),
            "N8N_USER_FOLDER": str(home),
            "N8N_PORT": str(port),
            "N8N_RUNNERS_BROKER_PORT": str(broker_port),
            "N8N_RUNNERS_AUTH_TOKEN": broker.token,
            **(env or {}),
        }
        with step(f"Starting n8n {N8N_VERSION}"):
            command = ["node", str(installation.modules / "n8n/bin/n8n"), "start"]
            server = Process(command, log=home / "n8n.log", env=settings, cwd=home)
            stack.enter_context(server)
            wait_for("it to start", lambda: _is_ready(http, url), server)
            runner_env = {**base, **(env or {})}
            stack.enter_context(_javascript_runner(installation, broker, home, runner_env))
            if python_runner:
                stack.enter_context(stand_in_runner(broker.url, broker.grant()))
            owner = Owner("owner@example.com", f"A1{secrets.token_hex(16)}")
            client = Client(url, _set_up(url, owner, server), http)
            model = stack.enter_context(ScriptedModel())
            credential_id = store_credential(client, model.origin)
        yield N8n(url, client, model, owner, broker, server, credential_id, http, names)


def settings_for(installation: Installation) -> dict[str, str]:
    """What keeps a process of this n8n on loopback."""
    # n8n refuses to start if it is told to disable a module that it does not have.
    folder = installation.modules / "n8n/dist/modules"
    modules = ",".join(name for name in _ONLINE_MODULES if (folder / name).exists())
    return _SETTINGS | ({"N8N_DISABLED_MODULES": modules} if modules else {})


def _loopback_session() -> requests.Session:
    session = requests.Session()
    session.trust_env = False  # A proxy from the environment could not reach loopback.
    # n8n drops an idle connection after 5 s, and a request sent at that moment would fail.
    session.headers["Connection"] = "close"
    return session


def _free_ports() -> tuple[int, int]:
    with socket.create_server((_HOST, 0)) as first, socket.create_server((_HOST, 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def _add_packages(
    installation: Installation, home: Path, packages: Sequence[Path]
) -> frozenset[str]:
    folder = home / ".n8n" / "nodes"
    folder.mkdir(parents=True)
    (folder / "package.json").write_text('{"private": true}')
    # n8n lends its own n8n-workflow to community nodes, so that peer is not installed.
    installation.npm(
        *("install", "--ignore-scripts", "--legacy-peer-deps"),
        *(package.resolve() for package in packages),
        cwd=folder,
        title="Installing community nodes",
        advice="Each package must be a file made by `npm pack`.",
    )
    return frozenset(json.loads((folder / "package.json").read_bytes())["dependencies"])


def _is_ready(http: requests.Session, url: str) -> bool:
    try:
        if not http.get(f"{url}/healthz/readiness", timeout=10).ok:
            return False
        # For a while after n8n says it is ready, the REST routes still answer with a page of text.
        return "data" in http.get(f"{url}/rest/settings", timeout=10).json()
    except requests.RequestException:
        return False


def _javascript_runner(
    installation: Installation, broker: Broker, home: Path, env: Mapping[str, str]
) -> Process:
    """n8n's own JavaScript runner, under the restrictions that n8n starts it with."""
    flags = "--disallow-code-generation-from-strings", "--disable-proto=delete"
    connection = {
        "N8N_RUNNERS_TASK_BROKER_URI": broker.url,
        "N8N_RUNNERS_GRANT_TOKEN": broker.grant(),
    }
    return Process(
        ["node", *flags, installation.modules / "@n8n/task-runner/dist/start.js"],
        log=home / "javascript-runner.log",
        env={**env, **connection},
        cwd=home,
    )


def _set_up(url: str, owner: Owner, server: Process) -> str:
    """Create the owner and return an API key. The public API has no route for either."""
    with _loopback_session() as session:

        def call(method: str, route: str, body: Any = None) -> Any:
            response = session.request(method, f"{url}/rest/{route}", json=body, timeout=60)
            if not response.ok:
                raise server.failure(
                    f"n8n answered /rest/{route} with HTTP {response.status_code}."
                )
            return response.json()["data"]

        account = {"email": owner.email, "password": owner.password}
        call("POST", "owner/setup", {**account, "firstName": "Test", "lastName": "Owner"})
        key = {"label": "Hardwall", "scopes": call("GET", "api-keys/scopes"), "expiresAt": None}
        return str(call("POST", "api-keys", key)["rawApiKey"])
