"""What a usual reply and a usual Data Schema never need.

n8n's runner parses and compiles every line of a Code node on each run. So the guard workflow first
tries a node that leaves this out, and only a reply that reaches any of it goes on to the whole.
"""

from hardwall.core import asides, quotes, reader, scanner, standing
from hardwall.core.schema import formats, parts
from hardwall.core.validator import KEYWORDS
from hardwall.snippets.catalog import COMMON_KEYWORDS

_COMMON_BUILDERS = {KEYWORDS[keyword] for keyword in COMMON_KEYWORDS}
RARE_KEYWORDS = [keyword for keyword in KEYWORDS if KEYWORDS[keyword] not in _COMMON_BUILDERS]

_FOR_RARE_SCHEMAS = [
    *(KEYWORDS[keyword] for keyword in RARE_KEYWORDS),
    *(test for test, _ in formats.FORMATS.values()),
]
# The whole node has vetted the schema.
_FOR_BROKEN_SCHEMAS = [parts.advice_on, parts.keyword_error, parts.schema_error]
_FOR_PROSE = [reader.candidates, reader.is_shown, reader.weigh_prose, standing.doubt_about]
_FOR_BROKEN_JSON = [
    quotes.lenient_end,
    scanner.escaped_end,
    scanner.mention_end,
    asides.broken_draft_end,
]
LEFT_OUT = {
    function.__name__
    for function in (*_FOR_RARE_SCHEMAS, *_FOR_BROKEN_SCHEMAS, *_FOR_PROSE, *_FOR_BROKEN_JSON)
}
