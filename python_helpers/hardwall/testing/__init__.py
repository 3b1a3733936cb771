"""Runs workflows in a real n8n with a scripted model."""

from hardwall.snippets.sandbox import run_code
from hardwall.testing.contracts import assert_contract
from hardwall.testing.credentials import Credential
from hardwall.testing.errors import HarnessError, UnsafeWorkflowError
from hardwall.testing.instance import Deployed, N8n
from hardwall.testing.launch import start_n8n
from hardwall.testing.model import ModelCall, Recording
from hardwall.testing.run import Run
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
from hardwall.testing.shorthand import contract
from hardwall.testing.stubs import APPROVED, SIMPLE_MEMORY
from hardwall.testing.team import Team, Teams

__all__ = [
    "APPROVED",
    "SIMPLE_MEMORY",
    "Answer",
    "Credential",
    "Deployed",
    "HarnessError",
    "HttpError",
    "ModelCall",
    "N8n",
    "Prompt",
    "Recording",
    "Reply",
    "Run",
    "Script",
    "Team",
    "Teams",
    "ToolCall",
    "ToolResult",
    "UnsafeWorkflowError",
    "Usage",
    "assert_contract",
    "contract",
    "run_code",
    "start_n8n",
]
