from collections.abc import Iterator

from hardwall.lint.rule import ERROR, WARNING, Defect, Subject, rule
from hardwall.n8n.workflows import kinds, walls


@rule(
    ERROR,
    kinds.CODE,
    "Use only _items or _item and plain builtins, with no import or class; or use JavaScript. If "
    "your own runner allows more, ignore this rule.",
)
def check(subject: Subject) -> Iterator[Defect]:
    """n8n's default Python sandbox rejects a Code node.

    From n8n 2, and on n8n Cloud, Python runs with no imports, no classes, no builtins such as
    `type` or `getattr`, and none of the older helpers such as `_input` or `_json`. A line that
    fails only if some branch or function reaches it is a warning.

    Bad:
        Code
          Python: return _input.all()

    Good:
        Code
          Python: return _items
    """
    for node in filter(walls.is_python, subject.graph.of_kind(kinds.CODE)):
        # Most workflows have no Python, and need not load the model of the sandbox.
        from hardwall.lint.python_code import first_obstacle

        per_item = node.get("mode") == "runOnceForEachItem"
        if obstacle := first_obstacle(walls.code_of(node), per_item):
            line, reason, is_certain = obstacle
            outcome = "fails the node" if is_certain else "fails the node if it gets this far"
            yield Defect(
                node,
                f"The default sandbox of n8n 2 {outcome}. Line {line}: {reason}",
                ERROR if is_certain else WARNING,
            )
