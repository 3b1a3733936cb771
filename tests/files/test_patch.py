import subprocess
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall.files.patch import Edit, applied, unified_diff

TEXTS = st.text("ab\n\n\u2028", max_size=6)


@settings(deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS, TEXTS), min_size=1, max_size=6), st.sampled_from("01"))
def test_git_applies_a_diff_as_the_edits_would(parts, ends_a_line):
    text, edits = "{", []
    for kept, old, new in parts:
        text += kept * 3
        edits.append(Edit(len(text), len(text := text + old), new + "c"))
    text += "}" + "\n" * int(ends_a_line)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "team.json")
        file.write_bytes(text.encode())
        diff = unified_diff(text, edits, file.name).encode()
        subprocess.run(["git", "apply", "-p0"], input=diff, cwd=folder, check=True)
        assert file.read_bytes().decode() == applied(text, edits)
