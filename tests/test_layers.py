"""The layers that `pyproject.toml` declares."""

import subprocess

from tests.conftest import ROOT


def test_imports_keep_to_the_layers():
    done = subprocess.run(["lint-imports", "--no-cache"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
