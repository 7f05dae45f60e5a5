"""The manual's commands run as written, and its links lead somewhere."""

import ast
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
    from lngspark.settings import Settings, make_settings

    lines = re.findall(r"^# (\w+ = .*)", (ROOT / "conf/lngspark.toml").read_text(), re.MULTILINE)
    (tmp_path / "all.toml").write_text("\n".join(lines))
    assert make_settings(tmp_path / "all.toml").top == Settings().top
    assert {line.split()[0] for line in lines} == set(Settings.__struct_fields__)


def test_only_the_top_layer_knows_of_spark_or_the_command_line():
    for path in (ROOT / "lngspark").rglob("*.py"):
        if path.parent.name not in ("cli", "spark") and path.name != "__main__.py":
            nodes = list(ast.walk(ast.parse(path.read_text())))
            names = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
            names += [
                alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names
            ]
            assert not [n for n in names if re.match(r"pyspark|click|lngspark\.(cli|spark)", n)], (
                path
            )
