"""Writes the default snippets to python_helpers/paste/."""

from pathlib import Path

from hardwall.snippets.bundle import build_snippet
from hardwall.snippets.catalog import SNIPPETS

PASTE = Path(__file__).parents[1] / "python_helpers/paste"


def default_snippets() -> dict[Path, str]:
    return {PASTE / f"{name}.py": build_snippet(name) for name in SNIPPETS} | {
        PASTE / "short/normalize.py": build_snippet("normalize", no_schema=True)
    }


if __name__ == "__main__":
    for path, code in default_snippets().items():
        path.write_text(code, "utf-8")
