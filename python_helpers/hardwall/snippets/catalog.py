"""The four snippets: what each says of itself, its settings, and the call that ends it."""

from dataclasses import dataclass, replace
from typing import Any

from hardwall.core.tables import CONTRACT_SCHEMA


@dataclass(frozen=True)
class Setting:
    """A constant at the top of a snippet, which `build_snippet` sets from `option`."""

    name: str
    option: str
    default: Any
    help: str


@dataclass(frozen=True)
class Snippet:
    """`setup` runs once, and `call` turns the `fields` of one item into its result.

    In `setup`, "{schema}" stands for the schema that the settings give.
    """

    purpose: str
    settings: tuple[Setting, ...]
    setup: str
    call: str


LANGUAGE = Setting("LANGUAGE", "language", "en", 'The language of a refusal: "en" or "es".')
CHECK_FORMATS = Setting(
    "CHECK_FORMATS", "formats", False, 'True also checks each "format", such as date or email.'
)
REPLY_FIELD = Setting(
    "REPLY_FIELD", "field", "", 'The field that holds the reply. "" finds it by itself.'
)
EXAMPLE = Setting(
    "EXAMPLE", "example", None, 'An example, like {"city": "Lima"}, takes the place of a schema.'
)
# What the default validate and extract can check. `format` is allowed, but has no tests here.
COMMON_KEYWORDS = (
    *("type", "enum", "const", "format", "minimum", "maximum", "minLength", "maxLength"),
    *("exclusiveMinimum", "exclusiveMaximum", "items", "minItems", "maxItems"),
    *("properties", "required", "additionalProperties"),
    *("allOf", "if", "then", "else"),
)

SNIPPETS = {
    "hard_wall": Snippet(
        "Stops a task that is past its budget. Follow it with an IF on {{ $json.hardwall.ok }}:\n"
        "true goes to the agent, and false to a last node that returns the refusal.\n"
        "Your workflow must supply attempt. To have attempts counted for you, use guard.json.",
        (
            Setting("MAX_ATTEMPTS", "max_attempts", 2, "The last attempt that gets through."),
            Setting(
                "REQUIRED", "required", [], 'Fields needed beside the task, like ["order_id"].'
            ),
            LANGUAGE,
        ),
        "",
        "check_attempt(fields, MAX_ATTEMPTS, required=REQUIRED, language=LANGUAGE)",
    ),
    "normalize": Snippet(
        "Turns whatever a specialist said into the contract: status, summary, data and missing.\n"
        "A reply that cannot be read comes out as needs_human, with the reason under hardwall.\n"
        "Set On Error to Continue on the agent before it, so that its errors arrive here too.",
        (
            LANGUAGE,
            REPLY_FIELD,
            CHECK_FORMATS,
            Setting(
                "DATA_SCHEMA",
                "schema",
                None,
                "A JSON Schema for data when the status is resolved, or None. Paste it as JSON.",
            ),
            Setting(
                "DATA_EXAMPLE",
                "example",
                None,
                'An example of data, like {"refund_id": "RF-1"}, takes the place of a schema.',
            ),
        ),
        "helper = normalizer(sendable({schema}), language=LANGUAGE, formats=CHECK_FORMATS)",
        "helper(reply_in(fields, REPLY_FIELD))",
    ),
    "validate": Snippet(
        "Checks each item against a JSON Schema and changes nothing. Follow it with an IF on\n"
        "{{ $json.hardwall.ok }}; hardwall.violations says what is wrong.",
        (
            Setting("FIELD", "field", "", 'The field to check. "" checks the whole item.'),
            CHECK_FORMATS,
            Setting(
                "SCHEMA",
                "schema",
                CONTRACT_SCHEMA,
                "What a valid value looks like. Paste it as JSON.",
            ),
            EXAMPLE,
        ),
        "helper = compile_schema(sendable({schema}), formats=CHECK_FORMATS)",
        "with_verdict(fields, FIELD, helper)",
    ),
    "extract": Snippet(
        "Finds the JSON in a reply, checks it against a JSON Schema and puts it in output.\n"
        "Follow it with an IF on {{ $json.hardwall.ok }}; hardwall.reason says what failed.",
        (
            REPLY_FIELD,
            CHECK_FORMATS,
            Setting(
                "SCHEMA",
                "schema",
                {"type": "object"},
                "What the answer must look like. Paste it as JSON.",
            ),
            EXAMPLE,
        ),
        "helper = extractor(sendable({schema}), formats=CHECK_FORMATS)",
        "helper(reply_in(fields, REPLY_FIELD))",
    ),
}

# With no schema, the normaliser needs no validator, which is over half of its length.
SHORT_NORMALIZE = replace(
    SNIPPETS["normalize"],
    settings=(
        LANGUAGE,
        REPLY_FIELD,
        Setting("DATA_SCHEMA", "schema", None, "To check data, paste full/normalize.py instead."),
    ),
    setup="refuse_data_schema(DATA_SCHEMA)\nhelper = contract_reader(LANGUAGE)",
)
