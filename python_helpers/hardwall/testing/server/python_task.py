"""A program that runs Python tasks under the sandbox model, for the stand-in runner.

It takes n8n's settings for each task from a socket, and answers with the message to send back.
"""

import sys
from multiprocessing.connection import Client
from typing import Any

from hardwall.snippets.sandbox import CodeFailedError, CodeRefusedError, SandboxError, execute


def outcome(settings: dict[str, Any]) -> dict[str, Any]:
    try:
        result = execute(
            settings["code"],
            settings["items"],
            per_item=settings["nodeMode"] == "runOnceForEachItem",
            query=settings.get("query"),
        )
    except CodeRefusedError as error:
        return _error("Security violations detected", str(error))
    except SandboxError as error:
        # On Error = Continue covers only code that started to run.
        if not (isinstance(error, CodeFailedError) and settings.get("continueOnFail")):
            return _error(str(error), "")
        result = [{"json": {"error": str(error)}}]
    return {"type": "runner:taskdone", "data": {"result": result}}


def _error(message: str, description: str) -> dict[str, Any]:
    return {"type": "runner:taskerror", "error": {"message": message, "description": description}}


if __name__ == "__main__":
    with Client(sys.argv[1]) as tasks:
        while True:
            tasks.send(outcome(tasks.recv()))
