"""Checks the settings that several helpers share."""


def check_language(language: str) -> None:
    if language not in ("en", "es"):
        raise ValueError(f'The language must be "en" or "es", but it is {language!r}.')
