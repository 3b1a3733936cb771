"""What Hardwall knows of the formats of n8n."""

from typing import Any

Json = dict[str, Any]
"""A JSON object, such as a workflow, a node or an execution."""
