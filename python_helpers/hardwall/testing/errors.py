"""The error that the harness raises."""


class HarnessError(Exception):
    """n8n could not be installed or started. The message says what to do."""
