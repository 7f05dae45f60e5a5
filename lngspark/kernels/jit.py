"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
import numpy.typing as npt

from lngspark.kernels.cache import LOCATORS

Array = npt.NDArray[Any]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use. No fast-math: results must not depend on how work is split."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # An executor may have no writable folder. It then compiles once per process.
    usual, numba.config.CACHE_LOCATOR_CLASSES = numba.config.CACHE_LOCATOR_CLASSES, LOCATORS
    with suppress(RuntimeError):
        compiled.enable_caching()
    numba.config.CACHE_LOCATOR_CLASSES = usual
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of a kernel's inner loop, where a call would cost more than the step."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
