import re
from collections.abc import Iterator

import hardwall
from hardwall.lint.rule import GUARD_WORKFLOW, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import kinds, walls

_COPY_AGAIN = "Replace these nodes with a new copy, and set their settings again."


@rule(
    WARNING,
    kinds.CODE | {GUARD_WORKFLOW},
    "Paste the output of hardwall snippet NAME over it, and set the settings at its top again.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """A pasted Hardwall snippet comes from an older version.

    Pasted code does not update with the package, so it lacks every later fix.

    Bad:
        Code "Normalize"
          Python: # Hardwall 0.0.1 normalize, for a Python Code node

    Good:
        Code "Normalize"
          Python: # Hardwall <this version> normalize, for a Python Code node
    """
    for node in subject.graph.of_kind(kinds.CODE):
        snippet = walls.pasted_snippet(node)
        if snippet and _release(snippet.version) < _release(hardwall.__version__):
            yield Defect(
                node,
                f"It holds {snippet.name} from Hardwall {snippet.version}, and lacks the fixes up "
                f"to {hardwall.__version__}.",
                fix=_COPY_AGAIN if " " in snippet.name else check.fix.replace("NAME", snippet.name),
            )


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]
