"""n8n in queue mode: a main process and its workers, on Postgres and Redis."""

import json
import re
from contextlib import ExitStack, contextmanager

from websockets.sync.client import connect

from hardwall.testing import start_n8n
from hardwall.testing.server.install import install
from hardwall.testing.server.launch import settings_for
from hardwall.testing.server.process import Process
from hardwall.testing.server.waiting import wait_for
from scripts.pack import packed_nodes
from tests.support.databases import free_port, serving_postgres, serving_redis


class Worker(Process):
    """`stop` is a SIGKILL, which leaves it no time to hand anything over."""

    def find(self, pattern):
        return re.findall(pattern, self.log.read_text(errors="replace"))

    @property
    def executions(self):
        """The ids of those that it has taken from the queue."""
        return set(self.find(r"Worker started execution (\d+)"))

    @property
    def unfinished(self):
        return self.executions - set(self.find(r"Worker finished execution (\d+)"))

    def heap(self):
        """The bytes in use after a full garbage collection."""
        (inspector,) = self.find(r"Debugger listening on (\S+)")
        with connect(inspector, proxy=None, open_timeout=60) as socket:
            for number, method in enumerate(
                ["HeapProfiler.collectGarbage", "Runtime.getHeapUsage"]
            ):
                socket.send(json.dumps({"id": number, "method": method}))
                answer = json.loads(socket.recv(timeout=60))
        return answer["result"]["usedSize"]


class Cluster:
    def __init__(self, n8n, settings, stack):
        self.n8n = n8n
        self._settings = settings
        self._stack = stack
        self._workers = []

    def workers(self, count):
        """The running workers, after starting as many as it takes to have `count`."""
        running = [worker for worker in self._workers if worker.running]
        running += [self._start_worker() for _ in range(count - len(running))]
        for worker in running:
            wait_for("a worker", lambda w=worker: w.find("worker is now ready"), worker)
        return running

    def _start_worker(self):
        installation = install()
        # The main process's folder holds the encryption key and the community nodes.
        home = self.n8n.process.log.parent
        name = f"worker-{len(self._workers)}"
        env = {
            **settings_for(installation),
            **self._settings,
            **dict.fromkeys(["HOME", "TMPDIR", "N8N_USER_FOLDER"], str(home)),
            "PATH": installation.path,
            "WEBHOOK_URL": self.n8n.url,
            # A worker that finds another's event log marks its waiting executions as crashed.
            "N8N_EVENTBUS_LOGWRITER_LOGBASENAME": f"{name}-events",
            "N8N_RUNNERS_BROKER_PORT": str(free_port()),
            "N8N_RUNNERS_AUTH_TOKEN": self.n8n.broker.token,
        }
        command = ["node", "--inspect=127.0.0.1:0", installation.modules / "n8n/bin/n8n", "worker"]
        worker = Worker(command, log=home / f"{name}.log", env=env, cwd=home)
        self._workers.append(self._stack.enter_context(worker))
        return worker


@contextmanager
def start_cluster():
    """It has no workers until `workers` is called."""
    with ExitStack() as stack:
        redis_port = stack.enter_context(serving_redis())
        postgres_port, _ = stack.enter_context(serving_postgres())
        settings = {
            "EXECUTIONS_MODE": "queue",
            "QUEUE_BULL_REDIS_HOST": "127.0.0.1",
            "QUEUE_BULL_REDIS_PORT": str(redis_port),
            "DB_TYPE": "postgresdb",
            "DB_POSTGRESDB_HOST": "127.0.0.1",
            "DB_POSTGRESDB_PORT": str(postgres_port),
            "DB_POSTGRESDB_DATABASE": "postgres",
            "DB_POSTGRESDB_USER": "team",
            # By default, the callers of a dead worker wait up to 90 s for their error.
            "QUEUE_WORKER_LOCK_DURATION": "15000",
            "QUEUE_WORKER_LOCK_RENEW_TIME": "2000",
            "QUEUE_WORKER_STALLED_INTERVAL": "2000",
            # n8n 1 would run a dead worker's executions again. n8n 2 never does.
            "QUEUE_WORKER_MAX_STALLED_COUNT": "0",
        }
        n8n = stack.enter_context(start_n8n(env=settings, packages=[packed_nodes()]))
        yield Cluster(n8n, settings, stack)
