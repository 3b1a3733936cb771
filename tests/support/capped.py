"""Runs Python in a process whose memory and processor time are capped."""

import resource
import subprocess
import sys


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def run_capped(folder, arguments):
    command = [sys.executable, *arguments]
    limits = cap if sys.platform == "linux" else None
    return subprocess.run(command, cwd=folder, preexec_fn=limits, capture_output=True, text=True)
