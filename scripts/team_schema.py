"""Writes the team file's JSON Schema from its model."""

from hardwall.team.starter import SCHEMA_FILE, schema_text
from scripts.tables import SCHEMAS

if __name__ == "__main__":
    (SCHEMAS / SCHEMA_FILE).write_text(schema_text(), "utf-8")
