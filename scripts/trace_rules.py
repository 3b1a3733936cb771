"""Writes docs/trace-rules.md from the rules."""

from pathlib import Path

from hardwall.trace.reports.reference import reference

PAGE = Path(__file__).parents[1] / "docs/trace-rules.md"

if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
