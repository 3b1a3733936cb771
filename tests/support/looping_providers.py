"""The endpoints of providers' nodes that the scripted model does not speak."""

import json

from hardwall.testing.server.loopback import LoopbackServer


class LoopingProvider(LoopbackServer):
    """Always asks for the tool S1. As Anthropic, it first pauses as often as n8n resumes."""

    calls = 0

    def respond(self, path, body):
        is_call = bool(body) and "/assistants" not in path
        self.calls += is_call
        name, task = f"call-{self.calls}", {"task": "Go."}
        function = {"name": "S1", "arguments": json.dumps(task)}
        if path.endswith("/responses"):
            reply = {"output": [{"type": "function_call", "call_id": name, **function}]}
        elif path.endswith("/messages"):
            has_tool = any(tool["name"] == "S1" for tool in json.loads(body)["tools"])
            use = {"type": "tool_use", "id": name, "name": "S1", "input": task}
            reason = "tool_use" if has_tool and self.calls > 3 else "pause_turn"
            reply = {"stop_reason": reason, "content": [use]}
        else:
            action = {"submit_tool_outputs": {"tool_calls": [{"id": name, "function": function}]}}
            reply = {"id": "run", "thread_id": "thread", "tools": []}
            reply |= {"status": "requires_action", "required_action": action}
        return 200, "application/json", json.dumps(reply)
