"""Writes the default snippets, the team file's schema and the two rule references."""

import inspect
import json
from pathlib import Path

from hardwall.cloud.guard import guard_workflow
from hardwall.cloud.outcome import outcome_clipboard
from hardwall.cloud.tool import tool_clipboard
from hardwall.lint import catalog as lint
from hardwall.lint.reports.reference import outline
from hardwall.snippets.bundle import build_snippet
from hardwall.snippets.catalog import SNIPPETS
from hardwall.team.starter import SCHEMA_FILE, schema_text
from hardwall.trace import catalog as trace

ROOT = Path(__file__).parents[1]
PASTE = ROOT / "python_helpers/paste"
_LINT_HEAD = """\
# Lint rules

<!-- Generated from python_helpers/hardwall/lint/rules by `make generate`. -->

`hardwall lint --explain RULE` gives a rule's reasons and exceptions. Each rule is listed under its
gravest severity, and "fixable" means that [`--fix`](lint.md#changing-files) can repair it.

Each example outlines a canvas: `-` marks the bad version and `+` the good one. An indented node is
plugged into the one above it, and `->` is a main connection."""
_TRACE_HEAD = """\
# Trace rules

<!-- Generated from python_helpers/hardwall/trace/rules by `make generate`. -->

What [`hardwall trace`](trace.md) can find, with causes before their effects. Each finding says what
to do. It is milder than its rule where a guard or a later call prevented the harm. A **case** is
[the guard's](delegation-guard.md); calls with no topic must share most of their words.

In the examples, a line has an agent, its task in brackets and how it ended. What it called is
indented below it."""


def cloud_files() -> dict[Path, str]:
    files = {
        "guard.json": guard_workflow(),
        "guard_tool.json": tool_clipboard(),
        "guard_outcome.json": outcome_clipboard(),
    }
    return {
        PASTE / name: json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        for name, content in files.items()
    }


def default_snippets() -> dict[Path, str]:
    short = {PASTE / f"{name}.py": build_snippet(name) for name in SNIPPETS}
    checking = [name for name in SNIPPETS if name != "hard_wall"]
    return short | {PASTE / f"full/{name}.py": build_snippet(name, full=True) for name in checking}


def lint_reference() -> str:
    sections = (f"## {name}\n\n{outline(rule)}" for name, rule in lint.RULES.items())
    return "\n\n".join([_LINT_HEAD, *sections]) + "\n"


def trace_reference() -> str:
    """The advice is left out, since each finding gives it."""
    sections = [_TRACE_HEAD]
    for name, rule in trace.RULES.items():
        *paragraphs, bad, good = (inspect.getdoc(rule.check) or "").split("\n\n")
        text = f"**{rule.severity.capitalize()}.** " + "\n".join(paragraphs)
        examples = (example.replace(":\n", ":\n\n", 1) for example in (bad, good))
        sections += [f"## {name}", f"{text}\nStop condition: {rule.stop_condition}.", *examples]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    for path, text in {
        **default_snippets(),
        **cloud_files(),
        ROOT / "schemas" / SCHEMA_FILE: schema_text(),
        ROOT / "docs/lint-rules.md": lint_reference(),
        ROOT / "docs/trace-rules.md": trace_reference(),
    }.items():
        path.write_text(text, "utf-8")
