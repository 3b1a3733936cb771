"""A shop's API on loopback, and scripts for the team in `team_files`."""

import base64
import json
import struct
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations

from playwright.sync_api import expect

from hardwall.testing import ToolCall

ORDER = {"order_id": "A-1"}


def _embeddings(request):
    """As OpenAI answers, with one vector for every text."""
    vector = [1.0, 0.0]
    if request.get("encoding_format") == "base64":
        vector = base64.b64encode(struct.pack("<2f", *vector)).decode()
    count = len(request["input"]) if isinstance(request["input"], list) else 1
    return {"data": [{"index": n, "embedding": vector} for n in range(count)]}


class _Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers, json.loads(body or "null")))
        self.send_response(500 if "broken" in self.path else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        answer = {"path": self.path}
        if self.path == "/embeddings":
            answer = _embeddings(json.loads(body))
        self.wfile.write(json.dumps(answer).encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def serving_shop():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Shop) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def contract(status, summary, data=None):
    return json.dumps({"status": status, "summary": summary, "data": data or {}, "missing": []})


def using(tool, arguments=ORDER):
    """A specialist that calls its tool once, and reports what came back."""

    def script(prompt):
        if not prompt.results:
            return ToolCall(tool, arguments)
        return contract("resolved", f"{tool} is done.", {"path": prompt.results[0].text})

    return script


def delegating(*specialists, arguments=ORDER):
    """An orchestrator that calls each in turn, and answers with all that it was told."""

    def script(prompt):
        if len(prompt.results) < len(specialists):
            name = specialists[len(prompt.results)]
            return ToolCall(name, {"task": f"Work for {name}.", **arguments})
        return " ".join(result.text for result in prompt.results) or "Hello."

    return script


def scripts(triage, billing=None, orders=None):
    named = {"Triage": triage, "Billing": billing, "Orders": orders}
    return named | {f"{name} Agent": script for name, script in named.items()}


def calls_of(recording, name):
    return recording.calls(name) + recording.calls(f"{name} Agent")


def overlaps(n8n, page, workflow, picture):
    """The pairs of nodes that touch on the editor's canvas."""
    page.goto(f"/workflow/{n8n.client.create_workflow(workflow)}")
    drawn = page.locator(".vue-flow__node")
    expect(drawn).to_have_count(len(workflow["nodes"]), timeout=60_000)
    expect(drawn.last).to_be_visible()
    page.keyboard.press("1")
    page.screenshot(path=picture, animations="disabled")
    # A node's label hangs outside the node's own box.
    boxes = drawn.evaluate_all("""nodes => nodes.map(node => {
        const parts = [node, ...node.querySelectorAll('[class*=_description_]')];
        return [node.innerText, parts.map(p => p.getBoundingClientRect().toJSON())];
    })""")
    assert any(len(parts) > 1 for _, parts in boxes)
    return [
        (first, second)
        for (first, these), (second, those) in combinations(boxes, 2)
        for a in these
        for b in those
        if max(a["left"], b["left"]) < min(a["right"], b["right"]) - 1
        and max(a["top"], b["top"]) < min(a["bottom"], b["bottom"]) - 1
    ]
