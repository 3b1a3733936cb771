import subprocess
import sys
import zipfile

from tests.support.replies import ROOT


def test_the_wheel_built_from_the_sdist_holds_the_schemas_and_builds_snippets(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    for schema in (ROOT / "schemas").rglob("*.json"):
        shipped = tmp_path / "site/hardwall" / schema.relative_to(ROOT)
        assert shipped.read_bytes() == schema.read_bytes()
    command = [sys.executable, "-m", "hardwall", "snippet", "normalize"]
    snippet = subprocess.check_output(command, cwd=tmp_path / "site")
    assert snippet == (ROOT / "python_helpers/paste/normalize.py").read_bytes()
