"""The manual's commands run as written, and its links lead somewhere."""

import re
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "name", ["README.md", "docs/one-case.md", "docs/cluster.md", "docs/federalist.md"]
)
def test_the_documented_commands(name, tmp_path, request):
    for folder in ("examples", "jobs", "conf"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    if "federalist" in name:
        (tmp_path / "federalist").symlink_to(request.getfixturevalue("corpora") / "federalist")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / name).read_text(), re.DOTALL)
    blocks = [
        (kind, code) for kind, code in blocks if not re.search(r"^(make|pip) ", code, re.MULTILINE)
    ]
    assert blocks
    for kind, code in blocks:
        program = ["sh", "-ec"] if kind == "sh" else [sys.executable, "-c"]
        done = subprocess.run(
            [*program, code], cwd=tmp_path, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, code + done.stdout[-2000:] + done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_settings_are_all_valid_and_all_there(tmp_path):
    from lngspark.reading.config import read_config
    from lngspark.settings import Settings, make_settings

    lines = re.findall(r"^# (\w+ = .*)", (ROOT / "conf/lngspark.toml").read_text(), re.MULTILINE)
    (tmp_path / "all.toml").write_text("\n".join(lines))
    assert make_settings(read_config(tmp_path / "all.toml")).top == Settings().top
    assert {line.split()[0] for line in lines} == set(Settings.__struct_fields__)
