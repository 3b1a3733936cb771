"""Runs workflows in a real n8n with a scripted model."""

from hardwall.snippets.sandbox import run_code
from hardwall.testing.errors import HarnessError, UnsafeWorkflowError
from hardwall.testing.scripts.model import ModelCall, Recording
from hardwall.testing.scripts.samples import sample_answer
from hardwall.testing.scripts.script import (
    Answer,
    HttpError,
    Prompt,
    Reply,
    Script,
    ToolCall,
    ToolResult,
    Usage,
)
from hardwall.testing.scripts.shorthand import contract, each_task
from hardwall.testing.server.instance import Deployed, N8n
from hardwall.testing.server.launch import start_n8n
from hardwall.testing.team.credentials import Credential
from hardwall.testing.team.fixture import Team, Teams
from hardwall.testing.team.run import Run, assert_contract
from hardwall.testing.team.stubs import APPROVED, SIMPLE_MEMORY, PassOn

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
    "PassOn",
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
    "each_task",
    "run_code",
    "sample_answer",
    "start_n8n",
]
