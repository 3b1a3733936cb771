"""Writes the tables under schemas/ as a module, because pasted code cannot read a file."""

import json
import runpy
import textwrap
from pathlib import Path
from typing import Any

SCHEMAS = Path(__file__).parents[1] / "schemas"
PACKAGE = Path(__file__).parents[1] / "python_helpers/hardwall"
# The package cannot be imported while its code names a table that is not yet written.
LITERALS = runpy.run_path(str(PACKAGE / "snippets/literals.py"))
WIDTH, assignment = LITERALS["WIDTH"], LITERALS["assignment"]
ONLY_FOR_THE_NODES = ("refusal_endings", "token_limit_endings")
HEADING = '''"""Tables that Hardwall's Python and its nodes share."""

# Generated from schemas/ by `make generate`. Edit those files instead.
'''


def tables_module() -> str:
    tables: dict[str, Any] = {}
    for path in sorted(SCHEMAS.glob("tables/*.json")):
        tables |= json.loads(path.read_text("utf-8"))
    tables["contract_schema"] = {
        "description": "The contract, without its descriptions and Hardwall's own report.",
        "value": _bare_contract(),
    }
    refusals = tables["refusal_summaries"]["value"]
    tables["refusals_by_language"] = {
        "description": "Why a reply was refused, by language and reason code, and how each ends.",
        "value": {
            language: {reason: said[language] for reason, said in refusals.items()}
            | {"ending": tables["refusal_endings"]["value"][language]}
            for language in ("en", "es")
        },
    }
    blocks = [
        textwrap.fill(table["description"], WIDTH, initial_indent="# ", subsequent_indent="# ")
        + "\n"
        + assignment(name.upper(), table["value"], joins_words=True)
        for name, table in tables.items()
        if name not in ONLY_FOR_THE_NODES
    ]
    return HEADING + "\n" + "\n\n".join(blocks) + "\n"


def _bare_contract() -> Any:
    left_out = ("$schema", "title", "description", "hardwall")
    return json.loads(
        (SCHEMAS / "specialist-result.schema.json").read_text("utf-8"),
        object_hook=lambda members: {k: v for k, v in members.items() if k not in left_out},
    )


if __name__ == "__main__":
    (PACKAGE / "core/tables.py").write_text(tables_module(), "utf-8")
