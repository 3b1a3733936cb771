"""What `build --push` and the harness say to an n8n that is too old."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.n8n.client import ApiError
from hardwall.team.releases import Release, caveat, obstacle, release_at
from hardwall.testing import HarnessError
from hardwall.testing.server import deploying
from hardwall.testing.server.install import Installation
from tests.support.team_files import built, read, team


def page_with(config):
    content = base64.b64encode(json.dumps(config).encode()).decode()
    return f'<head><meta name="n8n:config:sentry" content="{content}"></head>'


class Editor(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["X-N8N-API-KEY"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.page.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def editor():
    with ThreadingHTTPServer(("127.0.0.1", 0), Editor) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("page", "release"),
    [
        (page_with({"release": "n8n@1.123.81"}), (1, 123, 81)),
        (page_with({"release": "n8n@2.3.0-rc.1"}), (2, 3, 0)),
        (page_with({"release": None}), None),
        (page_with({}), None),
        (page_with([]), None),
        ('<meta name="n8n:config:sentry" content="é">', None),
        ("Sign in", None),
    ],
)
def test_the_release_is_read_from_the_editors_page(editor, page, release):
    editor.page = page
    assert release_at(editor.url) == release


def test_a_default_build_is_not_pushed_to_n8n_1(editor, tmp_path):
    editor.page = page_with({"release": "n8n@1.123.81"})
    (tmp_path / "team.yaml").write_text(json.dumps(team()))
    arguments = ["build", str(tmp_path), "--push", "--url", editor.url]
    result = CliRunner().invoke(app, arguments, env={"N8N_API_KEY": "made-up"})
    assert (result.exit_code, editor.seen) == (1, [("/", None)])
    assert result.stderr == (
        "n8n 1.123.81 lacks AI Agent 3.1, which came with n8n 2.1. "
        "Set agent_version: 2 in the team file.\nNothing was pushed.\n"
    )


@pytest.mark.parametrize(
    ("minor", "refused", "warned"), [(0, True, True), (1, False, True), (25, False, False)]
)
def test_only_agent_3_needs_a_later_n8n(minor, refused, warned):
    release, default, older = Release(2, minor, 0), read(team()), read(team(agent_version=2))
    assert (bool(obstacle(default, release)), bool(caveat(default, release))) == (refused, warned)
    assert (obstacle(older, release), caveat(older, release)) == (None, None)


def test_a_team_without_tools_is_not_warned_of_failed_ones():
    source = team()
    for member in source["specialists"]:
        del member["tools"]
    assert caveat(read(source), Release(2, 1, 4)) is None


@pytest.fixture
def refuse(tmp_path, monkeypatch):
    """Has an n8n with AI Agent 2 and 3 refuse a build."""
    installation = Installation(tmp_path, tmp_path)
    agents = [{"name": "agent", "version": 3}, {"name": "agent", "version": [2, 2.2]}]
    for package, entries in zip(deploying.BUILT_IN, ([], agents), strict=True):
        (folder := installation.modules / package / "dist/types").mkdir(parents=True)
        (folder / "nodes.json").write_text(json.dumps(entries))
    monkeypatch.setattr(deploying, "install", lambda: installation)

    def run(words, **settings):
        with deploying.naming_newer_nodes(built(team(**settings))[-1]):
            raise ApiError(words, 400)

    return run


def test_the_harness_names_a_node_that_is_too_new(refuse):
    obscure = "Cannot read properties of undefined (reading 'execute')"
    said = r"'Triage Agent' has version 3\.1, and this n8n has up to 3\.\n.*agent_version: 2"
    with pytest.raises(HarnessError, match=said):
        refuse(obscure)
    with pytest.raises(ApiError, match="reading 'execute'"):
        refuse(obscure, agent_version=2)
    with pytest.raises(ApiError, match="No credential"):
        refuse("No credential.")
