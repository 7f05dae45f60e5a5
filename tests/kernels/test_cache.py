import os
import shutil
import subprocess
import sys

from tests.conftest import ROOT

HELPER = "from lngspark.kernels.jit import inlined\n@inlined\ndef helper():\n    return {}\n"
KERNEL = """from lngspark.kernels.helper import helper
from lngspark.kernels.jit import kernel
@kernel
def answer():
    return helper()
"""
PROGRAM = "from lngspark.kernels.toy import answer; print(answer(), len(answer.stats.cache_hits))"


def test_a_kernel_is_compiled_again_when_only_its_helper_changes(tmp_path):
    package = tmp_path / "lngspark"
    shutil.copytree(ROOT / "lngspark", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "kernels/toy.py").write_text(KERNEL)

    def run(value):
        (package / "kernels/helper.py").write_text(HELPER.format(value))
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        line = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(line, cwd=tmp_path, env=environment, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
