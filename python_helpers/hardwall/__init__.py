"""Hardwall: the reliability kit for n8n agents that delegate to other agents."""

from hardwall.api import extract, normalize, validate
from hardwall.core.ledger.admission import check_delegation
from hardwall.core.ledger.replies import check_reply
from hardwall.core.schema.examples import schema_from_example
from hardwall.core.validator import compile_schema
from hardwall.core.wall import check_attempt

__all__ = [
    "check_attempt",
    "check_delegation",
    "check_reply",
    "compile_schema",
    "extract",
    "normalize",
    "schema_from_example",
    "validate",
]
__version__ = "0.2.0"
