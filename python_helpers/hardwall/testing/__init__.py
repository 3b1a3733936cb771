"""Runs workflows in a real n8n with a scripted model."""

from hardwall.testing.errors import HarnessError
from hardwall.testing.instance import Deployed, N8n
from hardwall.testing.launch import start_n8n
from hardwall.testing.model import ModelCall, Recording
from hardwall.testing.script import (
    Answer,
    HttpError,
    Prompt,
    Reply,
    Script,
    ToolCall,
    ToolResult,
    Usage,
)

__all__ = [
    "Answer",
    "Deployed",
    "HarnessError",
    "HttpError",
    "ModelCall",
    "N8n",
    "Prompt",
    "Recording",
    "Reply",
    "Script",
    "ToolCall",
    "ToolResult",
    "Usage",
    "start_n8n",
]
