"""Delegation trees as one Mermaid flowchart."""

import re
from collections.abc import Iterable

from hardwall.lint.run import Report

_SHAPES = {
    "agent": ("[", "]"),
    "guard": ("{{", "}}"),
    "approval": ("{{", "}}"),
    "sub-workflow": ("[[", "]]"),
}


def flowchart(reports: Iterable[Report]) -> str:
    lines = ["flowchart TD"]
    for number, report in enumerate(report for report in reports if report.tree):
        title = f"{report.name or report.path}: {report.ceiling.describe()}"
        lines.append(f'  subgraph w{number} ["{_text(title)}"]')
        for index, branch in enumerate(report.tree):
            own = f"w{number}n{index if branch.repeats is None else branch.repeats}"
            if branch.repeats is None:
                opening, closing = _SHAPES[branch.role]
                label = f"{_text(branch.node)}<br>{_text(branch.detail)}"
                lines.append(f'    {own}{opening}"{label}"{closing}')
            if branch.parent is not None:
                arrow = "-. cycle .->" if branch.detail == "cycle" else "-->"
                lines.append(f"    w{number}n{branch.parent} {arrow} {own}")
        lines.append("  end")
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    """Anything that Mermaid could read as syntax, Markdown or HTML becomes a character code."""
    shown = "".join(char if char.isprintable() else " " for char in text)
    return re.sub(r"[^\w ,.()-]|(?<!\w)_", lambda match: f"#{ord(match[0])};", shown)
