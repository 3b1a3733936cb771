"""Writes the default snippets to python_helpers/paste/."""

from pathlib import Path

from hardwall.snippets.bundle import build_snippet
from hardwall.snippets.catalog import SNIPPETS

PASTE = Path(__file__).parents[1] / "python_helpers/paste"

if __name__ == "__main__":
    for name in SNIPPETS:
        (PASTE / f"{name}.py").write_text(build_snippet(name), "utf-8")
