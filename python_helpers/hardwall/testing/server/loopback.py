"""The server through which n8n calls back into the test."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Response = tuple[int, str, str]
"""The status, the content type and the body."""


class LoopbackServer(ThreadingHTTPServer):
    """Answers each GET and POST with `respond` while its `with` block lasts."""

    # Many agents may call at once, and the default backlog of 5 would drop some.
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def respond(self, path: str, body: bytes) -> Response:
        raise NotImplementedError


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content_type, text = self.server.respond(self.path, request)
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        # n8n hangs up when an execution is cancelled or its process ends.
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def do_GET(self) -> None:
        self.do_POST()

    def log_message(self, format: str, *args: Any) -> None:
        """The recorded calls are the log."""
