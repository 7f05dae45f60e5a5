"""Making lngspark's own processes start quickly. A program that imports lngspark is left alone."""

import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder


class _NoPandas(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("lngspark's own processes do without pandas", name=name)


def skip_pandas() -> None:
    """Where pandas is installed, pyarrow imports it just to check that a list isn't a Series."""
    sys.meta_path.insert(0, _NoPandas())
