"""Where compiled kernels are kept: in Numba's usual places, but keyed by the core's source.

Numba notices a change to a kernel's own file only. A kernel also holds the helpers and the
constants that it takes from other files, so after an upgrade old code would run.
"""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from numba.core import caching

_CORE = ("kernels", "text", "evidence", "methods")
"""Kernels are in these packages, which can import no other that computes anything."""


@cache
def _digest() -> bytes:
    package = files("lngspark")
    sources = (source for name in _CORE for source in _sources(package / name))
    return hashlib.sha256(b"\0".join(sources)).digest()


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py"):
            yield entry.read_bytes()
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry)


class _Keyed:
    def get_source_stamp(self) -> bytes:
        return _digest()


class Chosen(_Keyed, caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """NUMBA_CACHE_DIR."""


class InTree(_Keyed, caching.InTreeCacheLocator):  # type: ignore[misc]
    """Beside the source."""


class UserWide(_Keyed, caching.UserWideCacheLocator):  # type: ignore[misc]
    """The user's cache folder."""


class Zipped(_Keyed, caching.ZipCacheLocator):  # type: ignore[misc]
    """The same, for a package in an archive."""


LOCATORS = ",".join(f"{__name__}.{own.__name__}" for own in (Chosen, InTree, UserWide, Zipped))
