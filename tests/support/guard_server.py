"""A server on loopback for tools to call: an order API, an MCP server and a Telegram bot."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hardwall.n8n.builders.workflow import Node

BROWSER = {"User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"}
"""n8n ignores an approval link that a bot, such as a link preview, opens."""
TRACK = {
    "name": "track",
    "description": "Tracks an order.",
    "inputSchema": {
        "type": "object",
        "properties": {"order_id": {"type": "string"}},
        "required": ["order_id"],
    },
}


def seen(data):
    return {"status": "resolved", "summary": "Seen.", "data": data, "missing": []}


def mcp_result(method, params):
    if method == "initialize":
        about = {"name": "shop", "version": "1"}
        version = params["protocolVersion"]
        return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": [TRACK]}
    return {"content": [{"type": "text", "text": json.dumps(seen(params["arguments"]))}]}


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.opened, self.closed, self.messages = [], [], []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/missing/"):
            self.answer(404, {})
            return
        if self.path != "/mcp":
            self.answer(200, seen({"path": self.path}))
            return
        # A client holds this stream open for as long as it is connected.
        self.server.opened.append(self)
        try:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.rfile.read()
        except ConnectionError:
            pass
        self.server.closed.append(self)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/sendMessage"):
            self.server.messages.append(request)
            self.answer(200, {"ok": True, "result": {"message_id": 1, "chat": {"id": 1}}})
            return
        if "id" not in request:
            self.answer(202, {})
            return
        result = mcp_result(request["method"], request.get("params"))
        self.answer(200, {"jsonrpc": "2.0", "id": request["id"], "result": result})

    def answer(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def approval_node(n8n, server):
    """Asks for a person's approval through the server's Telegram bot."""
    bot = {"accessToken": "none", "baseUrl": server.url}
    credential = {"id": n8n.client.create_credential("Bot", "telegramApi", bot), "name": "Bot"}
    settings = {"credentials": {"telegramApi": credential}, "webhookId": "approval"}
    parameters = {"chatId": "1", "message": "May I?"}
    return Node("Ask", "n8n-nodes-base.telegramHitlTool", 1.2, parameters, "ai_tool", settings)
