"""Builds the body of a Code node: settings first, then the part of `core` that they need."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import hardwall
from hardwall.api import given_schema
from hardwall.core.settings import check_language
from hardwall.core.validator import compile_whole
from hardwall.core.wall import check_attempt
from hardwall.snippets.catalog import COMMON_KEYWORDS, SHORT_NORMALIZE, SNIPPETS, Setting, Snippet
from hardwall.snippets.linker import Definition, link
from hardwall.snippets.literals import assignment, quoted
from hardwall.snippets.sandbox_rules import literal_is_refused

JSON_NAMES = "true, false, null = True, False, None  # Lets a schema be pasted as JSON."


def build_snippet(name: str, *, per_item: bool = False, full: bool = False, **options: Any) -> str:
    """The smallest snippet `name` that serves `options`, with its settings filled in from them.

    The options are `schema` or `example`, `language`, `formats`, `field`, `max_attempts` and
    `required`; one that is None keeps its default. With a schema the snippet holds only the
    keywords that it uses, and with none the common ones. With `full` it holds them all.
    Raises `ValueError` for an option that is wrong or that this snippet does not have.
    """
    if name not in SNIPPETS:
        raise ValueError(f"There is no snippet {name!r}. Choose from {', '.join(SNIPPETS)}.")
    options = {option: value for option, value in options.items() if value is not None}
    if "required" in options:
        options["required"] = list(options["required"])
    _check_options(name, SNIPPETS[name], options)
    snippet, keywords = _fitted(name, options, full)

    mode = "Run Once for Each Item" if per_item else "Run Once for All Items"
    heading = f"Hardwall {hardwall.__version__} {name}, for a Python Code node set to {mode}."
    lines = [f"# {line}" for line in [heading, *snippet.purpose.split("\n")]]
    lines += ["", *_settings(snippet.settings, options)]
    if keywords is not None:
        lines += ["", f"# For a keyword or format that this code lacks, paste full/{name}.py."]

    setup = snippet.setup.format(schema=_schema_source(snippet))
    last = "for_each([_item], handle)[0]" if per_item else "for_each(_items, handle)"
    ending = [*filter(None, [setup]), f"handle = lambda fields: {snippet.call}"]
    body = "\n".join(_body(link("\n".join([*ending, last]), keywords)))
    lines += ["", "# Nothing below this line needs editing."]
    lines += [body.replace("full/NAME.py", f"full/{name}.py"), "", *ending, f"return {last}"]
    return "\n".join(lines) + "\n"


def _fitted(
    name: str, options: dict[str, Any], full: bool
) -> tuple[Snippet, Collection[str] | None]:
    """The snippet for these options, and the keywords and formats to keep in it: None for all."""
    snippet = SNIPPETS[name]
    schema = given_schema(options.get("schema"), options.get("example"))
    if name == "hard_wall" or full or (schema is None and options.get("formats")):
        return snippet, None
    if schema is None:
        return (SHORT_NORMALIZE, None) if name == "normalize" else (snippet, COMMON_KEYWORDS)
    unused = "example" if "schema" in options else "schema"
    settings = tuple(setting for setting in snippet.settings if setting.option != unused)
    if unused == "schema":
        return replace(snippet, settings=settings), ("type", "properties", "required", "items")
    parts = [part["schema"] for part in compile_whole(schema, False)["job"]["parts"]]
    used = {
        word for part in parts if isinstance(part, dict) for word in [*part, part.get("format", "")]
    }
    return replace(snippet, settings=settings), used


def _schema_source(snippet: Snippet) -> str:
    names = {setting.option: setting.name for setting in snippet.settings}
    if "example" not in names:
        return names.get("schema", "")
    if "schema" not in names:
        return f"schema_from_example({names['example']})"
    return f"chosen_schema({names['schema']}, {names['example']})"


def _check_options(name: str, snippet: Snippet, options: dict[str, Any]) -> None:
    known = [setting.option for setting in snippet.settings]
    for option in options:
        if option not in known:
            raise ValueError(
                f"The {name} snippet has no setting {option}. It has {', '.join(known)}."
            )
    check_language(options.get("language", "en"))
    check_attempt({}, options.get("max_attempts", 1), required=options.get("required", ()))
    if "schema" in options:
        # Imported here, as jsonschema takes as long to load as a snippet takes to build.
        from hardwall.snippets.user_schema import check_schema

        check_schema(options["schema"], formats=options.get("formats", False))


def _settings(settings: tuple[Setting, ...], options: dict[str, Any]) -> Iterator[str]:
    json_names = [JSON_NAMES]
    for setting in settings:
        line = assignment(setting.name, options.get(setting.option, setting.default), _sandbox_text)
        if setting.option in ("schema", "example"):
            yield from [*json_names, "", f"# {setting.help}", line]
            json_names = []
        else:
            yield f"{line}  # {setting.help}"


def _sandbox_text(text: str) -> str:
    """A literal for the text, or pieces to join if the sandbox refuses it, as it does "obj"."""

    def pieces(text: str) -> list[str]:
        if not literal_is_refused(text):
            return [quoted(text)]
        return pieces(text[: len(text) // 2]) + pieces(text[len(text) // 2 :])

    literals = pieces(text)
    return literals[0] if len(literals) == 1 else f'"".join([{", ".join(literals)}])'


def _body(definitions: list[Definition]) -> Iterator[str]:
    after_function = False
    for topic, group in groupby(definitions, key=lambda definition: definition.topic):
        section = list(group)
        # A section of three definitions or fewer needs no heading.
        if len(section) > 3:
            yield from ["", f"# --- {topic}"]
            after_function = True
        for definition in section:
            if after_function or definition.is_function:
                yield ""
            yield definition.source
            after_function = definition.is_function
