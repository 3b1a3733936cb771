"""The note that marks a file as a build, and tells whether it was edited by hand."""

import copy
import re

from hardwall.n8n import Json
from hardwall.n8n.stamp import digest, own_note

BUILT_BY = "Built by Hardwall. To change it, edit the team file and build again."
# The checksum is written as a link definition, which Markdown does not show.
_CHECKSUM = re.compile(r"\n\n\[checksum\]: #(\w+)")


def is_build(workflow: Json) -> bool:
    return _note(workflow) is not None


def with_checksum(workflow: Json) -> Json:
    """A copy for a file, in which an edit by hand can be told. Layout and key order are none."""
    workflow = copy.deepcopy(workflow)
    if note := _note(workflow):
        note["content"] = _CHECKSUM.sub("", note["content"])
        note["content"] += f"\n\n[checksum]: #{digest(workflow)}"
    return workflow


def has_checksum(workflow: Json) -> bool:
    note = _note(workflow)
    return bool(note and _CHECKSUM.search(note["content"]))


def _note(workflow: Json) -> Json | None:
    note = own_note(workflow)
    return note if note and BUILT_BY in note["content"] else None
