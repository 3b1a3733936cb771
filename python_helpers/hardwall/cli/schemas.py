"""Reads the files of the schema and example options, and prints what is doubtful in them."""

from pathlib import Path
from typing import Any

import click

from hardwall.display import plain


def schema_at(path: Path | None, formats: bool) -> Any:
    if path is None:
        return None
    # jsonschema takes longer to import than most commands take to run.
    from hardwall.snippets.user_schema import check_schema, misspelt_keywords, read_schema

    schema = read_schema(path)
    check_schema(schema, formats=formats)
    for warning in misspelt_keywords(schema):
        click.secho(f"Warning: {plain(warning)}", fg="yellow", err=True)
    return schema


def example_at(path: Path | None) -> Any:
    if path is None:
        return None
    from hardwall.snippets.user_schema import read_example

    return read_example(path)
