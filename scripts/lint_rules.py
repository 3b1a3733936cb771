"""Writes docs/lint-rules.md from the rules."""

from pathlib import Path

from hardwall.lint.reports.reference import reference

PAGE = Path(__file__).parents[1] / "docs/lint-rules.md"

if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
