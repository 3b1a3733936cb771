"""Writes the default snippets to python_helpers/paste/."""

from pathlib import Path

from hardwall.snippets.bundle import build_snippet
from hardwall.snippets.catalog import SNIPPETS

PASTE = Path(__file__).parents[1] / "python_helpers/paste"


def default_snippets() -> dict[Path, str]:
    short = {PASTE / f"{name}.py": build_snippet(name) for name in SNIPPETS}
    checking = [name for name in SNIPPETS if name != "hard_wall"]
    return short | {PASTE / f"full/{name}.py": build_snippet(name, full=True) for name in checking}


if __name__ == "__main__":
    for path, code in default_snippets().items():
        path.write_text(code, "utf-8")
