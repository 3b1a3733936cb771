"""The one table of secrets: what it hides, what it leaves, and how long it takes."""

import json
import random
import string
import time

import pytest

from hardwall.n8n.executions.node_runs import compact
from hardwall.secrets import Mask, assigned_secrets, holds_key
from hardwall.team.checks.secrets import find_secrets
from hardwall.trace import trace_output

BODY = "Zq8" + "Lm4Tx7" * 5
# Joined here, so that no scanner takes this file for a leak.
KEYS = [
    *(start + BODY for start in ("hf_", "gsk_", "github_pat_", "glpat-", "shpat_", "whsec_")),
    *(start + BODY for start in ("ntn_", "sk-", "sk-proj-", "sk_live_", "ghp_", "xoxb-", "AIza")),
    *(start + "Z8QLM4TX7LM4TX7A" for start in ("ASIA", "AKIA")),
    "sk-" + "a" * 40,
    "whsec_" + "Zq8Lm4/Tx7+" * 3 + "=",
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]
IN_URLS = {
    f"https://hooks.slack.com/services/T01/B01/{BODY}": "https://hooks.slack.com/services/[hidden]",
    f"https://hooks.slack.com/triggers/T1/A1/12345678/{BODY}": "https://hooks.slack.com/triggers/[hidden]",
    f"https://api.telegram.org/bot1234567:{BODY}/getMe": "https://api.telegram.org/bot[hidden]/getMe",
    f"https://api.telegram.org/file/bot1234567%3A{BODY}/a": "https://api.telegram.org/file/bot[hidden]/a",
    f"1234567890:AA{BODY}": "1234567890:[hidden]",
    f"https://discord.com/api/webhooks/12/{BODY}": "https://discord.com/api/webhooks/[hidden]",
    f"https://{BODY}@git.test/a": "https://[hidden]@git.test/a",
    "postgres://shop:a/b@c@db/orders": "postgres://[hidden]@db/orders",
    "postgres://shop:123/abc@db/orders": "postgres://[hidden]@db/orders",
    "https://shop:p?a#s/s@shop.test/": "https://[hidden]@shop.test/",
    "smtp://me@shop.test:hunter2@mail.test": "smtp://[hidden]@mail.test",
    "redis://:hunter2@cache": "redis://[hidden]@cache",
}
LABELLED = {
    "**Password:** hunter2 Log in.": "**Password:** [hidden] Log in.",
    "**Password**: hunter2": "**Password**: [hidden]",
    "- __API key:__ `a b c` then": "- __API key:__ `[hidden]` then",
    "<b>Password:</b> hunter2": "<b>Password:</b> [hidden]",
    "Password: **two words** then": "Password: **[hidden]** then",
    "Password:\n```\nhunter2\n```": "Password:\n```\n[hidden]\n```",
    "**Authorization:** Token hunter2": "**Authorization:** [hidden]",
    "Server=db;Pwd=hun;ter2;Initial Catalog=a": "Server=db;Pwd=[hidden];Initial Catalog=a",
    "PWD={two; words};UID=me": "PWD=[hidden];UID=me",
    'password: "two\nlines" then': 'password: "[hidden]" then',
    f"eyJ{BODY} then": "[hidden] then",
    "DB_PASS=hunter2": "DB_PASS=[hidden]",
    'password: "correct horse\'s battery" then': 'password: "[hidden]" then',
    "password='two \\' words' then": "password='[hidden]' then",
    "Contraseña: “dos palabras” y": "Contraseña: [hidden] y",
    "'password' => 'two words',": "'password' => '[hidden]',",
    "password=hun&ter'2&user=me": "password=[hidden]&user=me",
    '{"password": 123456 }': '{"password": [hidden] }',
    "<password>two words</password>": "<password>[hidden]</password>",
}
HEALTHY = [
    "Call hf_hub_download_with_retries, then gsk_total.",
    "ASIA-PACIFIC sales, the ASIAPACIFICREGIONALSALES sheet, and Asia2024Q3ReportFinalVersion",
    "An sk-learn-compatible-estimator for the risk-assessment-framework-2024.",
    "task_live_orders_of_today and work_test_results_2024",
    "http://localhost:5678/users/@me and https://shop.test:8443/a?mail=me@shop.test",
    "postgres://db:5432/orders?user=me@shop.test or postgres://shop@db/orders",
    "https://blog.test/@me, http://[::1]:80/@me and git+ssh://git@git.test:shop/site@v1",
    "https://shop.test,Contact:me@shop.test or https://{user}:{password}@shop.test",
    "PWD=/home/me, and the key: value pairs, with max_tokens: 100 and next_page_token=abc123",
    '{"token": null, "secret": false, "credentials": {"id": 1}, "password": ""}',
    "The file starts with -----BEGIN PRIVATE KEY----- and ends alike. Send <password> to log in.",
    "-----BEGIN PUBLIC KEY-----\nMIIBIjANBg\n-----END PUBLIC KEY-----",
    "See https://hooks.slack.com/services/ and https://api.telegram.org/bot<token>/getMe.",
    "PASS: test_login. Basic information is in the Password reset guide.",
]


def shown(text):
    """As a trace shows it in a task."""
    step = {"action": {"tool": "T", "toolInput": {"task": text}}, "observation": "{}"}
    return trace_output({"output": "", "intermediateSteps": [step]}).steps("T")[0].task


@pytest.mark.parametrize("key", KEYS)
def test_trace_hides_each_key_that_build_refuses(key):
    assert list(find_secrets(f"Use {key}."))
    for before in ("Use ", "MY_", "a\\n", "Bearer%20", "("):
        assert shown(f"{before}{key}. Thanks") == f"{before}[hidden]. Thanks"


@pytest.mark.parametrize(("text", "expected"), [*IN_URLS.items(), *LABELLED.items()])
def test_the_whole_secret_is_hidden_and_no_more(text, expected):
    assert shown(text) == expected
    assert holds_key(text) == (text in IN_URLS)


@pytest.mark.parametrize("name", ["RSA PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", " "])
def test_an_encrypted_private_key_is_hidden_to_its_end(name, line_end):
    lines = [f"-----BEGIN {name}-----", "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0F", BODY]
    end = f"-----END {name}----- Thanks"
    assert shown(line_end.join([*lines, end])) == f"[hidden]{end}"
    assert shown(line_end.join(lines)) == "[hidden]"


@pytest.mark.parametrize("text", HEALTHY)
def test_healthy_text_that_looks_like_a_secret_is_left(text):
    assert shown(text) == text
    assert not holds_key(text)


def test_a_field_named_pwd_is_hidden_unless_it_is_a_folder():
    output = {"output": [{"Pwd": "hunter2"}, {"pwd": "/srv"}], "intermediateSteps": []}
    assert trace_output(output).answer == [{"Pwd": "[hidden]"}, {"pwd": "/srv"}]


def test_any_quoted_password_is_hidden_however_deep_its_json_is_nested():
    chance = random.Random(3)
    for _ in range(300):
        words = ("".join(chance.choices(string.punctuation + " ", k=3)) + "ZQ" for _ in range(4))
        text = {"password": "".join(words), "after": "kept"}
        for _ in range(chance.randint(1, 3)):
            text = json.dumps(text)
        assert "ZQ" not in shown(text), text
        assert "kept" in shown(text), text


@pytest.mark.parametrize(
    "piece",
    [
        *("://a:", "://a@", "password=", 'password:"', "pwd={", "<password>", "headers:{", "eyJ"),
        *("-----BEGIN PRIVATE KEY", "sk-a", " sk-a", "hf_", "hooks.slack.com/", "token:\\", "key"),
    ],
)
def test_a_text_of_near_misses_takes_no_quadratic_time(piece):
    text, started = piece * (200_000 // len(piece)), time.process_time()
    shown(text), holds_key(text)
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    ("secrets", "text", "expected"),
    [
        (['PLAN"TED-1'], 'It is PLAN"TED-1.', "It is [hidden]."),
        (["PLAN\\TED-ñ"], "It is PLAN\\TED-ñ.", "It is [hidden]."),
        (['PLAN"TED-1'], '["PLAN\\"TED-1"]', '["[hidden]"]'),
        (["shop-acme", "acme-PLANTED-123"], "Used shop-acme-PLANTED-123.", "Used [hidden]."),
        (["PLANTED-123", "ANTED-1"], "Used PLANTED-123.", "Used [hidden]."),
    ],
)
def test_a_known_secret_is_hidden_whole(secrets, text, expected):
    assert Mask(compact([text]), secrets)(text) == expected


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("🙂 const API_KEY = 'abc123'; İ {Token: \"def456\"}", ["abc123", "def456"]),
        ("/find?token=abc password=def&pageToken=2&api_key=ghi", ["abc password=def", "ghi"]),
        ("The key = 'name' of a token is no secret.", []),
    ],
)
def test_values_that_are_given_to_a_secrets_name(text, values):
    assert list(assigned_secrets(text)) == values
