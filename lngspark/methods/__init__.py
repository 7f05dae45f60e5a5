"""The table of methods. A method's code is imported only when it is asked for."""

from importlib import import_module
from typing import Any

from lngspark.errors import InputError
lazy from lngspark.methods.screener import Screener
lazy from lngspark.methods.verifier import Verifier

DEFAULT = "fusion"
VERIFIERS = {
    "fusion": "fusion.verifier:FusionVerifier",
    "lng": "lng.verifier:LngVerifier",
    "hytai": "hytai.verifier:HytaiVerifier",
}
SCREENERS = {
    "fusion": "fusion.screener:FusionScreener",
    "lng": "lng.screener:LngScreener",
    "delta": "delta:DeltaScreener",
}


def verifier_type(method: str | None) -> type[Verifier]:
    found: type[Verifier] = _load(VERIFIERS, method, "Verification")
    return found


def screener_type(method: str | None) -> type[Screener]:
    found: type[Screener] = _load(SCREENERS, method, "Screening")
    return found


def _load(table: dict[str, str], method: str | None, task: str) -> Any:
    method = method or DEFAULT
    if method not in table:
        raise InputError(f"{task} has no method {method!r}. Choose from: {', '.join(table)}.")
    module, _, name = table[method].partition(":")
    return getattr(import_module(f"{__name__}.{module}"), name)
