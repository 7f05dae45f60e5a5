"""Who wrote this? Authorship verification and screening.

Importing this package loads neither Spark nor the numerical libraries. `lngspark.spark` has the
DataFrame functions.
"""

from lngspark.errors import InputError
from lngspark.version import __version__
lazy from lngspark.api import Result, distance, load_model, verify

__all__ = ["InputError", "Result", "__version__", "distance", "load_model", "verify"]
