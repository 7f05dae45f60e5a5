"""PySpark's worker daemon, with lngspark imported once, before it forks a worker per core."""

import gc
import sys
from importlib import import_module
from importlib.util import find_spec

from lngspark.execution.startup import skip_pandas

_PRELOADED = ("pyspark.worker", "lngspark.pipelines.screen", "lngspark.pipelines.verify")

if __name__ == "__main__":
    # Spark puts its zipped PySpark first, which is compiled anew on every import.
    zipped = list(sys.path)
    sys.path[:] = [
        path for path in zipped if not path.endswith(("pyspark.zip", "-src.zip", ".jar"))
    ]
    if find_spec("pyspark") is None:
        sys.path[:] = zipped
    skip_pandas()
    for module in _PRELOADED:
        import_module(module)
    # A worker collects garbage after each task. Frozen, all these modules are not walked again.
    gc.freeze()
    import_module("pyspark.daemon").manager()
