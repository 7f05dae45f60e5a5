"""Who wrote this? Authorship verification and screening.

Importing this package loads neither Spark nor the numerical libraries. `lngspark.spark` has the
DataFrame functions.
"""

from typing import TYPE_CHECKING, Any

from lngspark.errors import InputError
from lngspark.version import __version__

if TYPE_CHECKING:
    from lngspark.api import Result, distance, load_model, verify

__all__ = ["InputError", "Result", "__version__", "distance", "load_model", "verify"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lngspark import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
