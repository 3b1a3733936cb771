"""A stand-in for n8n's Python task runner, which npm does not ship.

It speaks the protocol of n8n's task broker. Tasks run in worker processes, so that a cancelled or
endless one can be ended. A worker is used again, since starting one takes longer than most tasks.
"""

import json
import socket
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect

from hardwall.n8n import Json
from hardwall.testing.server import python_task
from hardwall.testing.server.process import Process

_NEVER_EXPIRES = -1
_PARALLEL_TASKS = 5  # As in n8n's own runner.
_START_SECONDS = 60


@contextmanager
def stand_in_runner(broker_url: str, grant: str) -> Iterator[None]:
    """Serve the Python tasks of the broker at `broker_url` while the block lasts."""
    with connect(
        f"{broker_url.replace('http', 'ws', 1)}/runners/_ws?id={uuid.uuid4().hex}",
        additional_headers={"Authorization": f"Bearer {grant}"},
        proxy=None,
        max_size=None,
        ping_interval=None,
    ) as broker:
        listener = threading.Thread(target=_Runner(broker).listen, daemon=True)
        listener.start()
        try:
            yield
        finally:
            broker.close()
            listener.join()


class _Worker:
    """A process that runs one task after another."""

    def __init__(self) -> None:
        with ExitStack() as stack, socket.socket(socket.AF_UNIX) as door:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hardwall-")))
            door.bind(str(folder / "tasks"))
            door.listen()
            door.settimeout(_START_SECONDS)
            # The program is run by its path, since -m would first import the whole harness.
            command = [sys.executable, "-P", python_task.__file__, str(folder / "tasks")]
            self.process = stack.enter_context(Process(command, log=folder / "worker.log"))
            self.tasks = stack.enter_context(Connection(door.accept()[0].detach()))
            self.close = stack.pop_all().close


class _Runner:
    def __init__(self, broker: ClientConnection) -> None:
        self._broker = broker
        self._threads = ThreadPoolExecutor(_PARALLEL_TASKS)
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        # A task has no worker while it waits for its turn, and is absent once it is cancelled.
        self._tasks: dict[str, _Worker | None] = {}

    def listen(self) -> None:
        with suppress(ConnectionClosed):
            for frame in self._broker:
                self._handle(json.loads(frame))
        for task_id in list(self._tasks):
            self._cancel(task_id)
        self._threads.shutdown(cancel_futures=True)
        for worker in self._idle:
            worker.close()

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
                self._tasks[message["taskId"]] = None
                self._threads.submit(self._answer, message["taskId"], message["settings"])
            case "broker:taskcancel":
                self._cancel(message["taskId"])

    def _offer(self) -> None:
        offer = {"offerId": uuid.uuid4().hex, "taskType": "python", "validFor": _NEVER_EXPIRES}
        self._send({"type": "runner:taskoffer", **offer})

    def _answer(self, task_id: str, settings: Json) -> None:
        worker = None
        try:
            with self._lock:
                worker = self._idle.pop() if self._idle else None
            worker = worker or _Worker()
            with self._lock:
                if task_id not in self._tasks:
                    self._idle.append(worker)
                    return
                self._tasks[task_id] = worker
            worker.tasks.send(settings)
            outcome = worker.tasks.recv()
        except (EOFError, OSError) as error:
            cause = worker.process.failure("The Python task crashed.") if worker else error
            outcome = {"type": "runner:taskerror", "error": {"message": str(cause)}}
            if worker:
                worker.close()
            worker = None
        with self._lock:
            is_wanted = self._tasks.pop(task_id, False) is not False
            if is_wanted and worker:
                self._idle.append(worker)
        if is_wanted:
            self._send({**outcome, "taskId": task_id})
        elif worker:
            worker.close()

    def _cancel(self, task_id: str) -> None:
        with self._lock:
            worker = self._tasks.pop(task_id, None)
        if worker:
            worker.process.stop()

    def _send(self, message: Json) -> None:
        with suppress(ConnectionClosed):
            self._broker.send(json.dumps(message))
