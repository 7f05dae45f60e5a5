"""Models on disk: MessagePack of plain data and arrays. Loading one runs no code from it."""

import hashlib
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lngspark.errors import InputError
from lngspark.execution.engine import one_thread
from lngspark.methods import verifier_type
from lngspark.methods.verifier import Verifier
from lngspark.reading.places import Place
from lngspark.storage.staging import read_run
lazy from lngspark.storage.format1 import FusionFormat1

MODEL_FORMAT = 2
_FILE = "model.msgpack.z"


def save_model(model: Verifier, folder: Place) -> dict[str, Any]:
    """Returns what `run.json` must say for the model to load."""
    data = zlib.compress(msgspec.msgpack.encode(model, enc_hook=_from_array), level=1)
    (folder / _FILE).write_bytes(data)
    sha256 = hashlib.sha256(data).hexdigest()
    return {"format": MODEL_FORMAT, "method": model.method, "model": {"sha256": sha256}}


def load_model(path: str | PathLike[str]) -> Verifier:
    """Open what `train` wrote."""
    return read_model(Path(path))


def read_model(folder: Place) -> Verifier:
    if not folder.exists():
        raise InputError(f"{folder} does not exist. Give a model: what `lngspark train` wrote.")
    run = read_run(folder)
    check_format(run, folder, "train", "a model", MODEL_FORMAT)
    kind = verifier_type(str(run.get("method")))
    try:
        data = (folder / _FILE).read_bytes()
        if hashlib.sha256(data).hexdigest() != run["model"]["sha256"]:
            raise ValueError
        data = zlib.decompress(data)
        if (run["format"], kind.method) == (1, "fusion"):
            with one_thread():
                return _decode(data, FusionFormat1).migrated()
        return _decode(data, kind)
    except OSError, ValueError, LookupError, TypeError, zlib.error, msgspec.DecodeError:
        raise InputError(f"The model {folder} is damaged. Copy or train it again.") from None


def check_format(run: dict[str, Any], folder: object, command: str, what: str, newest: int) -> None:
    if run.get("command") != command or not isinstance(run.get("format"), int):
        raise InputError(
            f"{folder} is not {what}, or is damaged: it has no run.json from `lngspark {command}`."
        )
    if run["format"] > newest:
        raise InputError(
            f"{folder} is from a newer lngspark ({run.get('version')}, format {run['format']}). "
            "Upgrade to open it."
        )


def _decode[T](data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_to_array)


def _from_array(array: Any) -> Any:
    return array.dtype.str, array.shape, array.tobytes()


def _to_array(_: type, stored: Any) -> Any:
    dtype, shape, data = stored
    return np.frombuffer(bytearray(data), dtype).reshape(shape)
