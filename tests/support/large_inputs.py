"""Workflows, executions and teams that grow along one dimension each, to the size `n`."""

import json

from tests.support import team_files
from tests.support.lint_canvas import AI, COUNTER, Canvas, caller, sub_workflow, team
from tests.support.recorded_runs import executions


def specialists(n):
    return team(*[None] * n).json


def levels(n):
    canvas, above = team(), "Boss"
    for level in range(n):
        above = canvas.specialist(f"L{level}", above)
    return canvas.json


def teams_in_a_row(n):
    canvas = Canvas()
    last = canvas.chat()
    for number in range(n):
        last = canvas.agent(f"A{number}", last)
        canvas.specialist(f"S{number}", last)
    return canvas.json


def one_guard_for_all(n):
    canvas = team(*[3] * n, guard={})
    for number in range(n):
        canvas.wire("Guard", canvas.agent(f"A{number}", "Chat"), "ai_tool")
    return canvas.json


def diamonds(n):
    canvas = Canvas()
    last = canvas.chat()
    for number in range(n):
        fork = canvas.step(f"If{number}", "if", last)
        last = canvas.step(f"Merge{number}", "merge", canvas.agent(f"A{number}", fork))
        canvas.wire(fork, last, output=1)
    return canvas.json


def branches(n):
    canvas = Canvas()
    wall = canvas.step("Wall", "n8n-nodes-hardwall.hardWall", canvas.chat())
    fork = canvas.step("If", "if", wall)
    for number in range(n):
        canvas.wire(wall, canvas.agent(f"A{number}", fork), output=1)
    return canvas.json


def switches(n):
    canvas = Canvas()
    last = canvas.agent("Boss", canvas.chat())
    for number in range(n):
        last = canvas.step(f"Set{number}", "set", last)
        canvas.step(f"Switch{number}", "switch", last)
    return canvas.json


def long_prompts(n):
    canvas = team()
    words = "Call the {{ specialist at most when you $fromAI( delegate if attempt " * 10 * n
    canvas["Boss"]["parameters"]["options"]["systemMessage"] = "=" + words
    canvas.tool("Sum", canvas.specialist("S", "Boss", prompt=words, about=words, task="=" + words))
    canvas.step("Code", "code", "Chat", {"jsCode": f"needs_human {words}"})
    return canvas.json


def many_arguments(n):
    canvas = team()
    canvas.specialist("S", "Boss", task="=" + "{{ $fromAI('task') }} and more " * 5 * n)
    return canvas.json


def sub_workflows(n):
    ids = [f"w{number}" for number in range(n)]
    return [caller(*ids, attempt=COUNTER).json, *(sub_workflow(each).json for each in ids)]


def one_long_sub_workflow(n):
    top, sub = caller(), sub_workflow("w")
    for number in range(n):
        boss = top.agent(f"A{number}", "Chat")
        top.workflow_tool(f"T{number}", boss, "w", {"attempt": COUNTER})
        sub.step(f"Set{number}", AI + "chainLlm", "w")
    return [top.json, sub.json]


WORKFLOWS = [
    specialists,
    levels,
    teams_in_a_row,
    diamonds,
    branches,
    switches,
    long_prompts,
    many_arguments,
    sub_workflows,
    one_long_sub_workflow,
]


def runs_of(execution):
    return execution["data"]["resultData"]["runData"]


def repeated(scenario, shape, n, *, spared=()):
    """The recorded run with each node's runs made `n` times over, one round after another."""
    root, *subs = executions(scenario, shape)
    copies = []
    for name, runs in runs_of(root).items():
        text = json.dumps(runs)
        for number in range(1, 1 if name in spared else n):
            for run in json.loads(text.replace('"executionId": "', f'"executionId": "{number}0')):
                run["startTime"] += number * 60_000 * bool(run["startTime"])
                runs.append(run)
    for number in range(1, n):
        copies += [sub | {"id": f"{number}0{sub['id']}"} for sub in subs]
    return [root, *subs, *copies]


def with_result(result):
    root, *_ = executions("two-topics")
    runs_of(root)["Billing Lookup"][0]["data"]["ai_tool"][0][0]["json"] = result
    return [root]


def long_text(n):
    line = "Order 4521 of https://shop.test/a has the key part and a token of thanks. "
    return with_result({"response": line * 60 * n + "password=PLANTED"})


def many_records(n):
    rows = [{"id": row, "url": f"https://shop.test/{row}", "note": "x"} for row in range(20 * n)]
    return with_result({"rows": rows, "password": "PLANTED"})


def many_secrets(n):
    tokens = [f"{number * 7919:08}-PLANTED" for number in range(5 * n)]
    (root,) = with_result({"response": " and then ".join(tokens), "each": tokens})
    trigger = next(iter(runs_of(root).values()))
    trigger[0]["data"]["main"][0] += [{"json": {"token": token}} for token in tokens]
    return [root]


RESULTS = [long_text, many_records, many_secrets]


def team_file(n):
    source = team_files.team()
    source["specialists"] += [source["specialists"][0] | {"name": f"Desk {i}"} for i in range(n)]
    return source
