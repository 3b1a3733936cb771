"""A shop's API on loopback, and scripts for the team in `team_files`."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hardwall.testing import ToolCall

ORDER = {"order_id": "A-1"}


class _Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers, json.loads(body or "null")))
        self.send_response(500 if "broken" in self.path else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"path": self.path}).encode())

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
