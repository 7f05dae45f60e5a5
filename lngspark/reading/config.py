"""The TOML file of settings."""

import tomllib
from pathlib import Path
from typing import Any

from lngspark.errors import InputError
from lngspark.reading.decoding import read_text
from lngspark.text.normal import normalise


def read_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(normalise(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    return {key.replace("-", "_"): value for key, value in table.items()}
