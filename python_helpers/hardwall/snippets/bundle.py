"""Builds the body of a Code node: settings first, then the part of `core` that they need."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import hardwall
from hardwall.core.settings import check_language
from hardwall.core.wall import check_attempt
from hardwall.snippets.catalog import NORMALIZE_WITHOUT_SCHEMA, SNIPPETS, Setting, Snippet
from hardwall.snippets.linker import Definition, link
from hardwall.snippets.literals import assignment, quoted
from hardwall.snippets.sandbox import literal_is_refused

JSON_NAMES = "true, false, null = True, False, None  # Lets a schema be pasted as JSON."


def build_snippet(
    name: str, *, per_item: bool = False, no_schema: bool = False, **options: Any
) -> str:
    """The snippet `name`, with its settings filled in from `options`.

    The options are `schema`, `language`, `formats`, `field`, `max_attempts` and `required`; one
    that is None keeps its default. With a schema, the snippet holds only the keywords it uses;
    with `no_schema`, the normaliser holds no validator.
    Raises `ValueError` for an option that is wrong or that this snippet does not have.
    """
    if name not in SNIPPETS:
        raise ValueError(f"There is no snippet {name!r}. Choose from {', '.join(SNIPPETS)}.")
    if no_schema and name != "normalize":
        raise ValueError("Only the normalize snippet can be built with no schema.")
    snippet = NORMALIZE_WITHOUT_SCHEMA if no_schema else SNIPPETS[name]
    options = {option: value for option, value in options.items() if value is not None}
    if "required" in options:
        options["required"] = list(options["required"])
    _check_options(name, snippet, options)

    mode = "Run Once for Each Item" if per_item else "Run Once for All Items"
    heading = f"Hardwall {hardwall.__version__} {name}, for a Python Code node set to {mode}."
    lines = [f"# {line}" for line in [heading, *snippet.purpose.split("\n")]]
    lines += ["", *(_setting(s, options.get(s.option, s.default)) for s in snippet.settings)]

    ending = ["for_each([_item], handle)[0]" if per_item else "for_each(_items, handle)"]
    ending = [*filter(None, [snippet.setup]), f"handle = lambda fields: {snippet.call}", *ending]
    schema_words = None
    if "schema" in options:
        schema_words = set(_words(options["schema"]))
        lines += [
            "",
            "# Only this schema's keywords are built in. Any other stops the node and says so.",
        ]
    definitions = link("\n".join(ending), schema_words)
    ending[-1] = "return " + ending[-1]
    lines += ["", "# Nothing below this line needs editing.", *_body(definitions), "", *ending]
    return "\n".join(lines) + "\n"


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
        # jsonschema takes as long to import as a snippet takes to build.
        from hardwall.snippets.user_schema import check_schema

        check_schema(options["schema"], formats=options.get("formats", False))


def _setting(setting: Setting, value: Any) -> str:
    line = assignment(setting.name, value, _sandbox_text)
    if setting.option == "schema":
        return f"{JSON_NAMES}\n\n# {setting.help}\n{line}"
    return f"{line}  # {setting.help}"


def _sandbox_text(text: str) -> str:
    """A literal for the text, or pieces to join if the sandbox refuses it, as it does "obj"."""

    def pieces(text: str) -> list[str]:
        if not literal_is_refused(text):
            return [quoted(text)]
        return pieces(text[: len(text) // 2]) + pieces(text[len(text) // 2 :])

    literals = pieces(text)
    return literals[0] if len(literals) == 1 else f'"".join([{", ".join(literals)}])'


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from _words(member)
    elif isinstance(value, str):
        yield value


def _body(definitions: list[Definition]) -> Iterator[str]:
    after_function = False
    for topic, group in groupby(definitions, key=lambda definition: definition.topic):
        section = list(group)
        # Three definitions or fewer explain themselves.
        if len(section) > 3:
            yield from ["", f"# --- {topic}"]
            after_function = True
        for definition in section:
            if after_function or definition.is_function:
                yield ""
            yield definition.source
            after_function = definition.is_function
