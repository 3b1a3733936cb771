"""The errors that the harness raises."""


class HarnessError(Exception):
    """n8n could not be set up, or a workflow cannot be tested. The message says what to do."""


class UnsafeWorkflowError(HarnessError):
    """Nodes that could reach the outside are neither stubbed nor allowed. Nothing has run."""

    def __init__(self, reasons: dict[str, str]) -> None:
        lines = [f"  {name!r}: {reason}" for name, reason in reasons.items()]
        first = next(iter(reasons))
        advice = (
            f"Give each a stub, as in stubs={{{first!r}: ...}}, "
            f"or let it run for real with allow=[{first!r}]. "
            "To give them all made-up results, pass stub_unsafe=True."
        )
        super().__init__("\n".join(["Nothing ran. These could reach the outside:", *lines, advice]))
        self.nodes = list(reasons)
