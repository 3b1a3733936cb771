import signal
import socket
import subprocess
import sys

import pytest

# The grandchild holds a connection to the test, which closes when it dies.
HARNESS = """
import pathlib, sys, time
from hardwall.testing.server.process import Process
grandchild = "import socket, sys; socket.create_connection(('127.0.0.1', sys.argv[1])).recv(1)"
command = ["sh", "-c", '"$@" & wait', "sh", sys.executable, "-c", grandchild, sys.argv[1]]
with Process(command, log=pathlib.Path(sys.argv[2])):
    time.sleep(600)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_descendants_end_however_the_harness_does(tmp_path, ending):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        arguments = [str(server.getsockname()[1]), tmp_path / "log"]
        # A shell ignores SIGINT in its background jobs, and their children inherit that.
        restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
        harness = subprocess.Popen([sys.executable, "-c", restore + HARNESS, *arguments])
        try:
            connection, _ = server.accept()
        finally:
            harness.send_signal(ending)
            harness.wait()
    with connection:
        connection.settimeout(60)
        assert connection.recv(1) == b""
