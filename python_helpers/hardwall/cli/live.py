"""Connects a command to a live n8n."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hardwall.n8n.client import Client


def connect(url: str) -> "Client":
    from hardwall.n8n.client import Client

    if not (key := os.environ.get("N8N_API_KEY", "").strip()):
        raise ValueError("Set N8N_API_KEY to a key from Settings > n8n API.")
    return Client(url, key)
