import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from hardwall.cli.main import app
from hardwall.snippets.sandbox import run_code
from tests.support.replies import DONE, ROOT

TEXT = json.dumps(DONE)
SCHEMA = {"type": "object", "required": ["obj"], "properties": {"obj": {"type": "integer"}}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    return tmp_path


def hardwall(*arguments, stdin=None):
    return CliRunner().invoke(app, arguments, input=stdin, catch_exceptions=False)


def verdicts(*arguments, stdin=None):
    report = json.loads(hardwall("check", "--format=json", *arguments, stdin=stdin).stdout)
    return [(row["number"], row["result"]["hardwall"].get("reason")) for row in report["replies"]]


def test_check_says_what_it_repaired_and_exits_0():
    result = hardwall("check", "-", stdin=f"```json\n{TEXT}\n```")
    assert result.exit_code == 0
    assert 'resolved "Kettle K-8 ships." (repaired: code_fence)' in result.stdout


def test_check_says_why_it_refused_and_exits_1():
    result = hardwall("check", "--data-schema=schema.json", stdin=json.dumps(DONE | {"obj": "1"}))
    assert result.exit_code == 1
    assert "invalid_data" in result.stdout
    assert "data.obj must be" in result.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["replies.jsonl", "replies"])
def test_json_lines_as_they_are_really_saved(folder, encoding, newline, name):
    unusual = json.dumps(DONE | {"summary": "Sí\u2028ya"}, ensure_ascii=False)
    lines = [unusual, "", json.dumps("No JSON."), TEXT[:30], json.dumps({"output": TEXT}), ""]
    (folder / name).write_bytes(newline.join(lines).encode(encoding))
    assert verdicts(name) == [(1, None), (3, "prose"), (4, "truncated"), (5, None)]


def test_a_list_of_items_is_many_replies_but_a_list_of_blocks_is_one():
    items = [{"output": TEXT}, {"error": "Timed out"}]
    assert verdicts(stdin=json.dumps(items, indent=2)) == [(1, None), (2, "agent_error")]
    blocks = [{"type": "text", "text": TEXT[:9]}, {"type": "text", "text": TEXT[9:]}]
    assert verdicts(stdin=json.dumps(blocks)) == [(None, None)]


def test_the_layout_is_found_under_the_wrong_suffix(folder):
    (folder / "list.jsonl").write_text(json.dumps([DONE, {}], indent=2))
    (folder / "lines.json").write_text(TEXT + "\n{}\n")
    assert verdicts("list.jsonl") == verdicts("lines.json") == [(1, None), (2, "empty")]


def test_a_list_is_one_reply_when_the_schema_wants_a_list(folder):
    (folder / "list.json").write_text('{"type": "array"}')
    assert verdicts("--schema=list.json", stdin="[1, 2]") == [(None, None)]


def test_text_is_one_reply(folder):
    two = TEXT + "\n" + TEXT.replace("ships", "stays")
    (folder / "reply.txt").write_text(two)
    assert verdicts("reply.txt") == verdicts("--input=text", stdin=two) == [(None, "conflicting")]


def test_a_key_given_twice_is_not_lost_on_the_way_in():
    assert verdicts(stdin='{"status": "needs_human", ' + TEXT[1:]) == [(None, "conflicting")]


def test_folders_and_fields(folder):
    (folder / "runs/.cache").mkdir(parents=True)
    (folder / "runs/.cache/x.txt").write_text("hidden")
    (folder / "runs/a.json").write_text(json.dumps({"id": 1, "answer": "{obj: 1}"}))
    (folder / "runs/b.txt").write_text("")
    assert verdicts("runs", "--field=answer", "--schema=schema.json") == [
        (None, None),
        (None, "empty"),
    ]


ROWS = [["1", TEXT], ["2", "No, I cannot; sorry.\nBye"], ["3", TEXT[:30]]]


def table(rows, delimiter=","):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows(rows)
    return written.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["replies.csv", "replies.tsv", "replies.txt", "replies"])
def test_each_row_of_a_table_is_judged(folder, delimiter, encoding, name):
    (folder / name).write_bytes(table([["id", "Reply"], *ROWS], delimiter).encode(encoding))
    assert verdicts(name) == [(2, None), (3, "prose"), (4, "truncated")]


@pytest.mark.parametrize("name", ["replies.csv", "replies.md"])
def test_the_fence_around_a_table_is_no_row(folder, name):
    (folder / name).write_text(f"```csv\n{table([['id', 'Reply'], *ROWS])}```\n")
    assert verdicts(name) == [(3, None), (4, "prose"), (5, "truncated")]


def test_the_column_is_chosen_by_heading_or_number(folder):
    (folder / "titled.csv").write_text(table([["Monday"], [], ["id", "said"], *ROWS, ["4", ""]]))
    (folder / "bare.csv").write_text(table(ROWS))
    assert verdicts("titled.csv", "--column=said")[::3] == [(4, None), (7, "empty")]
    assert verdicts("bare.csv", "--column=2") == [(1, None), (2, "prose"), (3, "truncated")]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (table([["id", "said"], *ROWS]), 'first row has "id", "said". Give --column'),
        (f"1\t{TEXT}\n2\tNo.\n", "Give --column"),
        (table([["reply", "output"], *ROWS]), "Name one with --column"),
    ],
)
def test_a_table_with_no_plain_column_of_replies_is_refused(content, named):
    result = hardwall("check", stdin=content)
    assert (result.exit_code, named in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("content", "named"),
    [(f"id,reply\n1,{TEXT}\n", "row 2 has too many"), ('id,reply\n1,"cut\n2,b\n', "not closed")],
)
def test_a_damaged_table_is_refused(folder, content, named):
    (folder / "replies.csv").write_text(content)
    assert named in hardwall("check", "replies.csv").stderr


def test_prose_with_commas_is_one_reply():
    assert verdicts(stdin=f"Hello, Ana\n{TEXT}\nThanks, Bo") == [(None, None)]


def test_an_example_takes_the_place_of_a_schema(folder):
    (folder / "example.json").write_text('{"obj": 1}')
    assert verdicts("--example=example.json", stdin='{"obj": 2}\n{"obj": []}') == [
        (1, None),
        (2, "invalid_data"),
    ]
    assert verdicts("--data-example=example.json", stdin=TEXT) == [(None, "invalid_data")]
    code = hardwall("snippet", "extract", "--example=example.json").stdout
    assert run_code(code, [{"json": {"output": "{obj: 4}"}}])[0]["json"]["output"] == {"obj": 4}
    assert "give it as the example" in hardwall("check", "--schema=example.json", stdin="1").stderr


def test_a_misspelt_keyword_is_a_warning(folder):
    (folder / "slip.json").write_text('{"type": "object", "requried": [], "x-type": 1, "note": 2}')
    result = hardwall("check", "--schema=slip.json", stdin=TEXT)
    assert result.exit_code == 0
    assert result.stderr.splitlines() == [
        "Warning: In the schema, requried is not a keyword, so it checks nothing. "
        'Did you mean "required"?'
    ]


@pytest.mark.parametrize(("option", "file"), [("--no-schema", ""), ("--full", "full/")])
def test_snippet_prints_the_short_or_the_full_normaliser(option, file):
    committed = (ROOT / f"python_helpers/paste/{file}normalize.py").read_bytes()
    assert hardwall("snippet", "normalize", option).stdout_bytes == committed


def test_a_reply_cannot_drive_the_terminal():
    lines = [DONE | {"summary": "\x1b[2J\u202e\x9b"}, "\x1b]0;x\x07", DONE | {"status": "\x1b[2J"}]
    result = hardwall("check", stdin="\n".join(map(json.dumps, lines)))
    assert result.stdout.replace("\n", "").isprintable()
    assert result.stdout.count("\\u001b") == 3


@pytest.mark.parametrize(
    ("arguments", "content", "named"),
    [
        (["check", "absent.json"], b"", "absent.json: No such file"),
        (["check", "file.jsonl"], b"\n", "no reply"),
        (["check", "file.jsonl"], b'"a"\n"caf\xe9"', "line 2, is not UTF-8"),
        (["check", "--schema=file.jsonl"], b'{"type": }', "line 1 column 10"),
        (["check", "--schema=schema.json", "--data-schema=schema.json"], b"", "not both"),
        (["snippet", "extract", "--schema=file.jsonl"], b'{"type": "text"}', "type must be one of"),
        (["snippet", "extract", "--schema=file.jsonl"], b'{"type": 1, "type": 2}', "twice"),
        (["snippet", "extract", "--schema=file.jsonl"], b'{"const": NaN}', "NaN"),
        (["snippet", "extract", "--schema=file.jsonl"], b"null", "must hold a JSON Schema"),
        (["snippet", "extract", "--schema=file.jsonl"], b'{"title": 1}', "title is not valid"),
        (["snippet", "walls"], b"", "hard_wall"),
    ],
)
def test_unusable_input_is_named_and_exits_2(folder, arguments, content, named):
    (folder / "file.jsonl").write_bytes(content)
    result = hardwall(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert named in result.stderr


def test_snippet_prints_the_committed_file():
    committed = (ROOT / "python_helpers/paste/hard_wall.py").read_bytes()
    assert hardwall("snippet", "wall").stdout_bytes == committed


def test_snippet_builds_in_the_options():
    code = hardwall("snippet", "extract", "--schema=schema.json", "--per-item").stdout
    [item] = run_code(code, [{"json": {"output": "{obj: 4}"}}], per_item=True)
    assert item["json"]["output"] == {"obj": 4}
    code = hardwall("snippet", "wall", "--max-attempts=3", "--required=id", "--language=es").stdout
    [item] = run_code(code, [{"json": {"task": "x", "attempt": 3}}])
    assert item["json"]["summary"] == "El especialista no puede empezar sin: id."


def test_clipboard_holds_the_wall_and_its_if():
    nodes = json.loads(hardwall("snippet", "wall", "--clipboard").stdout)["nodes"]
    by_type = {node["type"]: node["parameters"] for node in nodes}
    assert by_type["n8n-nodes-base.code"]["pythonCode"] == hardwall("snippet", "wall").stdout
    assert "$json.hardwall.ok" in json.dumps(by_type["n8n-nodes-base.if"])


@pytest.mark.parametrize("arguments", [["--help"], ["check", "-"], ["snippet", "hard_wall"]])
def test_starting_the_command_loads_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hardwall", *arguments]
    done = subprocess.run(command, input=TEXT, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not {"jinja2", "jsonschema", "pydantic", "requests", "rich", "websockets"} & loaded


def test_help_gives_each_command_a_whole_sentence():
    commands = hardwall("--help").stdout.partition("Commands:\n")[2].splitlines()
    assert len(commands) == 8
    assert not [line for line in commands if line.endswith("...")]
