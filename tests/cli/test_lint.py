import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from hardwall.cli.main import app
from hardwall.files.json_text import edits_for
from hardwall.files.patch import applied
from hardwall.lint.catalog import RULES
from hardwall.n8n.client import ApiError, Client
from hardwall.n8n.workflows.workflow_file import WorkflowFile, save_files
from tests.support.full_disk import full_disk
from tests.support.lint_canvas import BASE, caller, sub_workflow, team, walled
from tests.support.replies import ROOT

KEY = "made-up-key"
TEAM = team(None, None).json
TEXT = json.dumps({**TEAM, "name": "Señal"}, indent=2, ensure_ascii=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, **options):
    return CliRunner().invoke(app, ["lint", *arguments], catch_exceptions=False, **options)


def as_json(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def ceilings(*arguments, **options):
    return [w["ceiling"]["model_calls"] for w in as_json(*arguments, **options)["workflows"]]


def save(canvas, name="team.json"):
    Path(name).write_text(json.dumps(canvas.json, indent=2))
    return name


def load(name="team.json"):
    return json.loads(Path(name).read_bytes())


def test_our_examples_are_clean():
    result = run(str(ROOT / "examples"), "--fail-on", "hint")
    assert (result.exit_code, result.stdout.splitlines()[-1][-12:]) == (0, "no findings.")


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (json.dumps({"nodes": TEAM["nodes"], "connections": TEAM["connections"]}), 1),
        (json.dumps({"workflow": {"nodes": [{"name": "x"}], "workflow": TEAM}}), 1),
        (json.dumps({"data": TEAM}), 1),
        (json.dumps({key: json.dumps(value) for key, value in TEAM.items()}), 1),
        (json.dumps([TEAM, TEAM]), 2),
        (json.dumps({"data": [TEAM, TEAM], "nextCursor": None}), 2),
        (f"{TEXT}\n{TEXT}\n", 2),
        (json.dumps(TEAM) * 2, 2),
        (f"{TEXT}\n\nShared by me {{ with notes }}\n[see more]", 1),
        (f"Here it is:\n```json\n{TEXT}\n```", 1),
        (json.dumps({**TEAM, "name": "\ud83d"}), 1),
        (f"{TEXT}\n\ufeff{TEXT}", 2),
    ],
    ids=range(12),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_shapes_and_encodings(text, count, encoding):
    Path("flow").write_bytes(text.encode(encoding))
    assert ceilings("flow") == ceilings(".") == [110] * count
    assert ceilings("-", input=text.encode(encoding)) == [110] * count
    assert run("flow").exit_code == run("flow", "--format", "sarif").exit_code == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b"hello", "it is not JSON"),
        (b'{"name": "x"}', "not an n8n workflow"),
        (b'{"connections": {}}', "no nodes"),
        (TEXT[:900].encode(), "broken at line"),
        (f"{TEXT}\n{TEXT[:900]}".encode(), "broken at line"),
        (TEXT.encode("cp1252"), "line 2 is not UTF-8"),
        (b'{"a":' * 100_000, "nested too deeply"),
    ],
    ids=range(8),
)
def test_an_unusable_file_names_its_cause(data, cause):
    Path("bad.json").write_bytes(data)
    result = run("bad.json")
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_folder_skips_other_json_but_fails_on_a_broken_workflow():
    Path("package.json").write_text("{}")
    assert run(".").exit_code == run("absent.json").exit_code == 2
    assert run("package.json", "--skip-other-files").exit_code == 0
    save(caller("a"))
    Path("subs").mkdir()
    save(sub_workflow("a", 3), "subs/a.txt")
    assert ceilings(".") == [3, 40]
    assert [entry["path"] for entry in as_json(".")["skipped"]] == ["package.json"]
    assert run(".", "--fail-on", "never").exit_code == 0
    Path("cut.json").write_text(TEXT[:900])
    assert run(".", "--fail-on", "never").exit_code == 2


def test_a_file_named_twice_is_one_workflow():
    save(caller("a"))
    save(sub_workflow("a", 3), "a.json")
    assert sorted(ceilings(str(Path("a.json").resolve()), ".")) == [3, 40]


def test_choosing_rules_and_the_exit_code():
    name = save(team(None))
    assert run(name, "--fail-on", "error").exit_code == 0
    assert run(name, "--ignore", "default-max-iterations,no-delegation-budget").exit_code == 0
    assert run(name, "--select", "reply-unchecked", "--fail-on", "hint").exit_code == 1
    assert "hint" not in run(name, "--no-hints").stdout
    typo = run(name, "--select", "no-timout")
    assert (typo.exit_code, "Did you mean no-timeout?" in typo.stderr) == (2, True)


def test_the_text_folds_what_adding_a_guard_settles():
    name = save(team(None, prompt="Ask S1."))
    *_, settled, _, totals = run(name).stdout.splitlines()
    rules = "default-max-iterations, no-exit-criterion, reply-unchecked"
    assert (settled.strip(), totals) == (f"That also settles {rules}.", "1 workflow: 1 warning.")
    assert "warning default-max" in run(name, "--ignore", "no-delegation-budget").stdout
    assert run(name, "--add-guard").stdout.endswith("no findings.\n")


def test_explain():
    assert len(run("--explain", "all").stdout.splitlines()) == len(RULES)
    assert RULES["no-timeout"].fix in run("--explain", "no-timeout").stdout
    assert run("--explain", "nothing").exit_code == 2


def test_the_tree():
    canvas = team(4, None, boss=6, guard={})
    canvas.wire("S1", "S2", "ai_tool")
    assert run(save(canvas)).stdout.splitlines()[1:7] == [
        "  Boss  [limit 6]",
        "  └─ Guard  [at most 24 calls a turn]",
        "     ├─ S1  [limit 4]",
        "     └─ S2  [limit 10 (default)]",
        "        └─ S1  [as above]",
        "  Ceiling: 1,206 model calls for one message, "
        "and more with parallel calls or several items.",
    ]
    assert "    w0n3 --> w0n2\n" in run("team.json", "--format", "mermaid").stdout


def test_the_order_of_keys_changes_nothing():
    canvas = team(3, 4)
    before = run(save(canvas)).stdout
    canvas.json["connections"] = dict(reversed(canvas.json["connections"].items()))
    assert run(save(canvas)).stdout == before


def test_names_stay_text():
    canvas = team()
    canvas.specialist('A"]\n<b>\x1b[2J`%%', "Boss")
    assert "\x1b" not in run(save(canvas)).stdout
    chart = run("team.json", "--format", "mermaid").stdout
    assert '"A#34;#93; #60;b#62; #91;2J#96;#37;#37;<br>limit 10 (default)"' in chart


@pytest.mark.parametrize("form", ["text", "json", "sarif", "mermaid"])
def test_five_thousand_levels(form):
    canvas, above = team(), "Boss"
    for level in range(5000):
        above = canvas.specialist(f"L{level}", above)
    result = run(save(canvas), "--format", form)
    assert (result.exit_code, "L4999" in result.stdout) == (1, True)
    assert len(result.stdout) < 5000 * 6000


def test_sarif_points_at_the_node():
    canvas = team(3)
    canvas.memory("S1")
    Path("my flows.json").write_text(json.dumps([TEAM, {"workflow": canvas.json}], indent=2))
    sarif = run("my flows.json", "--format", "sarif", "--select", "specialist-memory").stdout
    ((result,),) = (each["results"] for each in json.loads(sarif)["runs"])
    place = result["locations"][0]["physicalLocation"]
    lines = Path("my flows.json").read_text().splitlines()
    assert place["artifactLocation"] == {"uri": "my%20flows.json"}
    assert place["region"]["startLine"] == max(
        n for n, t in enumerate(lines) if '"name": "S1"' in t
    )
    assert (result["ruleId"], result["level"]) == ("specialist-memory", "warning")


def test_sarif_doubles_the_braces_of_a_message():
    canvas = team()
    canvas.specialist("A {0}", "Boss", task="Fixed.")
    sarif = run(save(canvas), "--format", "sarif", "--select", "task-not-from-ai").stdout
    (only,) = json.loads(sarif)["runs"]
    fix = RULES["task-not-from-ai"].fix
    text = only["results"][0]["message"]["text"].format()
    assert (text.startswith('"A {0}": '), text.endswith(fix)) == (True, True)
    assert only["tool"]["driver"]["rules"][0]["help"]["text"].format() == fix


def faulty():
    canvas = caller("a")
    canvas.json["settings"] = {"timezone": "UTC"}
    canvas["Boss"].update(retryOnFail=True, onError="continueRegularOutput")
    canvas.specialist("Bare", "Boss", task="=Do: {{ $fromAI('task', ``, 'string') }}")
    return canvas


def test_fix():
    save(faulty())
    save(walled("a"), "a.json")
    before = Path("team.json").read_bytes(), Path("a.json").stat()
    diff = run(".", "--fix", "--diff")
    assert (diff.exit_code, Path("team.json").read_bytes()) == (1, before[0])
    assert '+    "executionTimeout": 600' in diff.stdout

    run(".", "--fix")
    expected, fixed = faulty(), load()
    expected.json["settings"] |= {"executionOrder": "v1", "executionTimeout": 600}
    expected["Boss"]["retryOnFail"] = False
    text = expected["Bare"]["parameters"]["text"] = fixed["nodes"][-2]["parameters"]["text"]
    assert text.startswith("=Do: {{ $fromAI('task', `The task")
    assert text.endswith("`, 'string') }}")
    assert fixed == expected.json
    assert Path("a.json").stat().st_mtime_ns == before[1].st_mtime_ns
    assert run(".", "--fix", "--diff").exit_code == 0


def test_fix_obeys_select_and_suppression_and_leaves_a_batch_alone():
    canvas = faulty()
    canvas["Chat"]["type"] = BASE + "scheduleTrigger"
    canvas["Bare"]["notes"] = "hardwall-ignore"
    run(save(canvas), "--fix", "--ignore", "retry-restarts-agent,no-execution-order")
    assert load() == canvas.json


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_add_guard_keeps_every_other_byte(encoding):
    roomy = team(None, None)
    roomy["Boss"]["position"] = [0, -800]
    for name in "S1 Model", "S2 Model":
        roomy[name]["position"][1] += 800
    inner = json.dumps({"workflow": roomy.json, "big": 10**30}, indent="\t").replace(
        "120", "1.20e2"
    )
    text = f"{inner}\nNotes: ñ".replace("\n", "\r\n")
    Path("real.json").write_bytes(text.encode(encoding))
    Path("real.json").chmod(0o640)
    Path("team.json").symlink_to("real.json")
    run("team.json", "--add-guard")

    data = Path("real.json").read_bytes()
    assert data.startswith("{".encode(encoding))
    assert Path("real.json").stat().st_mode & 0o777 == 0o640
    lines = iter(line.rstrip(",") for line in data.decode(encoding).split("\r\n"))
    moved = [line for line in text.split("\r\n") if '"node": ' not in line]
    assert all(line.rstrip(",") in lines for line in moved)
    assert as_json("team.json")["workflows"][0]["ceiling"] == {
        "model_calls": 200,
        "bounded": True,
        "reason": None,
    }
    run("team.json", "--add-guard")
    assert Path("real.json").read_bytes() == data
    assert sorted(path.name for path in Path().iterdir()) == ["real.json", "team.json"]


def test_add_guard_edits_standard_input_or_says_what_is_wrong_with_it():
    text = json.dumps(team(3).json)
    assert (
        "Delegation Guard" in json.loads(run("-", "--add-guard", input=text).stdout)["connections"]
    )
    result = run("-", "--add-guard", input=text[:-1] + ",}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "its JSON is broken" in result.stderr
    assert "empty" not in result.stderr


def test_each_guard_gets_a_row_of_its_own_and_only_what_is_behind_it_moves():
    canvas = team(3, 3)
    places = {"Chat": [-400, 0], "Boss": [0, 0], "Boss Model": [-200, 240]}
    for x, name in (0, "1"), (400, "2"):
        places |= {f"S{name}": [x, 240], f"S{name} Model": [x, 440], f"Sum{name}": [x + 160, 440]}
    for name, place in places.items():
        canvas[name]["position"] = place
    run(save(canvas), "--add-guard")
    after = {node["name"]: node["position"] for node in load()["nodes"]}
    assert after.pop("Delegation Guard") == [192, 224]
    for name, guard in ("Boss", "Model Guard"), ("S1", "Model Guard1"), ("S2", "Model Guard2"):
        (x, y), (model_x, model_y) = after.pop(guard), after.pop(f"{name} Model")
        assert after[name][1] < y < model_y
        assert model_x == places.pop(f"{name} Model")[0]
        assert abs(x - model_x) < 192
    assert after == {n: [x, y + 208 * n.startswith("S")] for n, (x, y) in places.items()}


def test_a_file_that_changed_meanwhile_is_not_overwritten():
    file = WorkflowFile([Path(save(team(3))).read_bytes()])
    file.workflows[0]["name"] = "Mine"
    Path("team.json").write_text("theirs")
    with pytest.raises(ValueError, match="changed while"):
        save_files({Path("team.json"): file})


VALUES = st.recursive(
    st.none() | st.integers(2, 5) | st.text('a"é\ud800{,', max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab:"), inner),
)


@given(VALUES, VALUES, st.sampled_from([None, 2, "\t"]))
def test_rewriting_json_text(old, new, indent):
    text = json.dumps(old, indent=indent)
    assert not list(edits_for(text, [(0, old)]))
    assert json.loads(applied(text, list(edits_for(text, [(0, new)])))) == new


class FakeN8n(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        server.requests.append(self.path)
        workflows = {"top": {**caller("a").json, "id": "top"}, "a": sub_workflow("a", 3).json}
        name = url.path.removeprefix("/api/v1/workflows").strip("/")
        if server.answers:
            status, body = server.answers.pop(0)
        elif self.headers["X-N8N-API-KEY"] != KEY:
            status, body = 401, {}
        elif name:
            status, body = (200, workflows[name]) if name in workflows else (404, {})
        elif "cursor" in parse_qs(url.query):
            status, body = 200, {"data": [workflows["a"], {**TEAM, "isArchived": True}]}
        else:
            status, body = 200, {"data": [workflows["top"]], "nextCursor": "more"}
        if status is None:
            return server.released.wait()
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        return self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def live(monkeypatch):
    monkeypatch.setenv("N8N_API_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), FakeN8n) as server:
        server.requests, server.answers, server.released = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()


def test_a_live_n8n_is_paged_and_waited_for(live):
    live.answers = [(503, ""), (429, {})]
    assert ceilings("--url", live.url) == [40, 3]
    assert len(live.requests) == 4


def test_sub_workflows_are_fetched(live):
    assert ceilings("--url", live.url, "--workflow", "top") == [40, 3]
    assert ceilings("--url", f"{live.url}/workflow/top?tab=1") == [40, 3]
    assert ceilings(save(caller("a")), "--url", live.url) == [40, 3]
    assert ceilings(save(caller("gone", "..")), "--url", live.url) == [None]


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([(401, {})], "does not accept the API key"),
        ([(404, "")], "public API"),
        ([(302, "")], "redirects to /elsewhere"),
        ([(200, "<html>")], "did not answer with JSON"),
        ([(200, {"data": [], "nextCursor": "same"})] * 2, "does not list"),
        ([(429, {})] * 6, "still limiting"),
        ([(502, f"Bad gateway for {KEY}")] * 3, "HTTP 502"),
        ([(403, {"message": f"No scope for {KEY}"})], "n8n says: No scope for ***"),
        ([(403, "<html>")], "lacks the scope"),
    ],
)
def test_a_failure_of_n8n_is_explained_without_the_key(live, answers, cause):
    live.answers = list(answers)
    result = run("--url", live.url)
    assert (result.exit_code, cause in result.stderr, KEY in result.output) == (2, True, False)


def test_a_silent_n8n(live):
    live.answers = [(None, None)]
    with pytest.raises(ApiError, match="did not answer in time"):
        Client(live.url, KEY, timeout=0.05).workflow("a")


def test_bad_settings_for_a_live_n8n(live, monkeypatch):
    assert "is not a URL" in run("--url", live.url.removeprefix("http://")).stderr
    assert "edits files, not a live n8n" in run("--url", live.url, "--fix").stderr
    monkeypatch.delenv("N8N_API_KEY")
    assert "Set N8N_API_KEY" in run("--url", live.url).stderr
    assert live.requests == []


@pytest.mark.parametrize("form", ["json", "sarif"])
def test_json_spells_out_the_controls_that_a_terminal_obeys(form):
    canvas = team()
    name = canvas.specialist("ñ\x9b2J\u202e\u2066", "Boss", about="")
    printed = run(save(canvas), "--format", form).stdout
    assert not set(printed) & set(name[1:]) - set("2J")
    assert json.dumps(name) in json.dumps(json.loads(printed))


@pytest.mark.parametrize("form", ["[{},{}", "{}\n{}"])
def test_a_file_that_is_cut_just_after_a_workflow_fails_and_is_not_edited(form):
    text = form.format(json.dumps(TEAM), json.dumps(TEAM)[:12])
    Path("team.json").write_text(text)
    assert (run("team.json").exit_code, ceilings("team.json")) == (2, [110])
    assert run("team.json", "--add-guard").exit_code == 2
    assert Path("team.json").read_text() == text


def test_a_patch_applies_to_a_file_with_a_bom():
    Path("team.json").write_text(json.dumps(TEAM), encoding="utf-8-sig")
    patch = run("team.json", "--add-guard", "--diff").stdout_bytes
    subprocess.run(["git", "apply", "-p0"], input=patch, check=True)
    assert run("team.json", "--add-guard", "--diff").stdout == ""


def test_a_large_page_may_give_its_cursor_first(live):
    large = {**TEAM, "pinData": {"Chat": "x" * 2**20}}
    live.answers.append((200, {"nextCursor": "more", "data": [large] * 5}))
    assert len(ceilings("--url", live.url)) == 6


def test_a_file_and_a_link_to_it_are_edited_once():
    save(faulty(), "a.json")
    save(faulty(), "c.json")
    Path("b.json").symlink_to("a.json")
    result = run(".", "--fix", "--add-guard")
    assert (result.exit_code, "b.json" in result.output) == (0, False)
    assert load("a.json") == load("c.json") != faulty().json
    assert Path("b.json").is_symlink()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_a_fix_by_root_keeps_the_owner():
    os.chown(save(faulty()), 1234, 5678)
    run("team.json", "--fix")
    assert load() != faulty().json
    assert (Path("team.json").stat().st_uid, Path("team.json").stat().st_gid) == (1234, 5678)


def test_a_fix_on_a_full_disk_changes_no_file():
    save(faulty())
    with full_disk(100):
        result = run("team.json", "--fix")
    assert (result.exit_code, load(), [*Path().iterdir()]) == (
        2,
        faulty().json,
        [Path("team.json")],
    )
    assert "Fixed" not in result.stderr


def test_sarif_has_lines_for_standard_input():
    sarif = json.loads(run("-", "--format", "sarif", input=TEXT).stdout)
    place = sarif["runs"][0]["results"][0]["locations"][0]
    line = place["physicalLocation"]["region"]["startLine"]
    assert place["logicalLocations"][0]["name"] in TEXT.splitlines()[line]
