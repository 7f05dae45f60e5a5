"""DataFrame in, DataFrame out, on the caller's session, whose settings are left alone."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lngspark.spark.functions import link, screen, verify

__all__ = ["link", "screen", "verify"]


def __getattr__(name: str) -> Any:
    """Late, so that the worker daemon in this package can choose where PySpark comes from."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lngspark.spark import functions

    return getattr(functions, name)
