"""Large arrays between the processes of one machine, without passing through the JVM.

With a `local` master, Spark would copy a block of profiles five times on its way from one Python
process to the next, and each worker would then hold its own copy. Here Spark carries only the name
of a scratch file, and the workers map the same pages.
"""

import mmap
import pickle
import uuid
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import pyarrow as pa
from pyspark import Broadcast, cloudpickle
from pyspark.serializers import FramedSerializer

_WORTH_A_FILE = 2**20
_ALIGNMENT = 64
_MAPPED: WeakValueDictionary[tuple[Path, int], mmap.mmap] = WeakValueDictionary()


class MappedSerializer(FramedSerializer):
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def dumps(self, obj: Any) -> bytes:
        found: list[pickle.PickleBuffer] = []
        body = cloudpickle.dumps(obj, 5, found.append)  # type: ignore[no-untyped-call]
        buffers = [buffer.raw() for buffer in found]
        if sum(buffer.nbytes for buffer in buffers) < _WORTH_A_FILE:
            return pickle.dumps((body, None, list(map(bytearray, buffers))))
        places: list[tuple[Path, int, int]] = []
        with (path := Path(self.folder, uuid.uuid4().hex)).open("wb") as file:
            for buffer in buffers:
                if not (place := _already_on_disk(buffer)):
                    file.write(bytes(_ALIGNMENT - file.tell() % _ALIGNMENT))
                    place = path, file.tell(), file.write(buffer)
                places.append(place)
        return pickle.dumps((body, places, None))

    def loads(self, obj: bytes) -> Any:
        body, places, buffers = pickle.loads(obj)
        if places is not None:
            pages = {path: _map(path) for path in {place[0] for place in places}}
            buffers = [pages[path][start : start + size] for path, start, size in places]
        return pickle.loads(body, buffers=buffers)


def _map(path: Path) -> memoryview:
    """Writable, as the kernels were compiled for, though no task changes what it is given."""
    with path.open("rb") as file:
        pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    _MAPPED[path, pa.py_buffer(pages).address] = pages
    return memoryview(pages)


def _already_on_disk(buffer: memoryview) -> tuple[Path, int, int] | None:
    if buffer.nbytes >= _WORTH_A_FILE:
        address = pa.py_buffer(buffer).address
        for (path, start), pages in list(_MAPPED.items()):
            if start <= address < start + len(pages):
                return path, address - start, buffer.nbytes
    return None


class MappedBroadcast[T]:
    def __init__(self, broadcast: Broadcast[bytes], serializer: MappedSerializer) -> None:
        self._broadcast, self._serializer = broadcast, serializer

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedBroadcast, (self._broadcast, self._serializer)

    @cached_property
    def value(self) -> T:
        loaded: T = self._serializer.loads(self._broadcast.value)
        return loaded

    def unpersist(self) -> None:
        self._broadcast.unpersist()
