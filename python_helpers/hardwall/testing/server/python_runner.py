"""A stand-in for n8n's Python task runner, which npm does not ship.

It speaks the protocol of n8n's task broker, and runs each task in a process of its own so that a
cancelled or endless one can be ended.
"""

import json
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect

from hardwall.n8n import Json
from hardwall.testing.server import python_task
from hardwall.testing.server.process import Process

_NEVER_EXPIRES = -1


@contextmanager
def stand_in_runner(broker_url: str, grant: str) -> Iterator[None]:
    """Serve the Python tasks of the broker at `broker_url` while the block lasts."""
    with connect(
        f"{broker_url.replace('http', 'ws', 1)}/runners/_ws?id={uuid.uuid4().hex}",
        additional_headers={"Authorization": f"Bearer {grant}"},
        proxy=None,
        max_size=None,
        ping_interval=None,
    ) as socket:
        listener = threading.Thread(target=_Runner(socket).listen, daemon=True)
        listener.start()
        try:
            yield
        finally:
            socket.close()
            listener.join()


class _Runner:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._running: dict[str, Process] = {}

    def listen(self) -> None:
        with suppress(ConnectionClosed):
            for frame in self._socket:
                self._handle(json.loads(frame))
        for task_id in list(self._running):
            self._cancel(task_id)

    def _handle(self, message: Json) -> None:
        match message["type"]:
            case "broker:inforequest":
                self._send({"type": "runner:info", "name": "Stand-in", "types": ["python"]})
            case "broker:runnerregistered":
                self._offer()
            case "broker:taskofferaccept":
                self._send({"type": "runner:taskaccepted", "taskId": message["taskId"]})
                self._offer()
            case "broker:tasksettings":
                self._start(message["taskId"], message["settings"])
            case "broker:taskcancel":
                self._cancel(message["taskId"])

    def _offer(self) -> None:
        offer = {"offerId": uuid.uuid4().hex, "taskType": "python", "validFor": _NEVER_EXPIRES}
        self._send({"type": "runner:taskoffer", **offer})

    def _start(self, task_id: str, settings: Json) -> None:
        folder = tempfile.TemporaryDirectory(prefix="hardwall-task-")
        file = Path(folder.name, "task.json")
        file.write_text(json.dumps(settings))
        # The task is run by its path, since -m would first import the whole harness.
        command = [sys.executable, "-P", python_task.__file__, str(file)]
        self._running[task_id] = process = Process(command, log=file.with_suffix(".log"))

        def report() -> None:
            with folder, process:
                if process.wait() == 0:
                    outcome = json.loads(file.read_bytes())
                else:
                    error = {"message": str(process.failure("The Python task crashed."))}
                    outcome = {"type": "runner:taskerror", "error": error}
            if self._running.pop(task_id, None):
                self._send({**outcome, "taskId": task_id})

        threading.Thread(target=report, daemon=True).start()

    def _cancel(self, task_id: str) -> None:
        if process := self._running.pop(task_id, None):
            process.stop()

    def _send(self, message: Json) -> None:
        with suppress(ConnectionClosed):
            self._socket.send(json.dumps(message))
