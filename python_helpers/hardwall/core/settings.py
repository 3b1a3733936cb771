"""Checks the settings that several helpers share."""

from typing import Any


def check_language(language: str) -> None:
    if language not in ("en", "es"):
        raise ValueError(f'The language must be "en" or "es", but it is {language!r}.')


def refuse_data_schema(data_schema: Any) -> None:
    if data_schema is not None:
        advice = "Paste python_helpers/paste/full/normalize.py in its place"
        raise ValueError(f"This short snippet cannot check a DATA_SCHEMA. {advice}.")
