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
from typing import Any, Generic, TypeVar

from pyspark import Broadcast, cloudpickle
from pyspark.serializers import FramedSerializer

T = TypeVar("T")
_WORTH_A_FILE = 2**20
_ALIGNMENT = 64


class MappedSerializer(FramedSerializer):
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def dumps(self, obj: Any) -> bytes:
        found: list[pickle.PickleBuffer] = []
        body = cloudpickle.dumps(obj, 5, found.append)  # type: ignore[no-untyped-call]
        buffers = [buffer.raw() for buffer in found]
        if sum(buffer.nbytes for buffer in buffers) < _WORTH_A_FILE:
            return pickle.dumps((body, None, list(map(bytearray, buffers))))
        path, spans = Path(self.folder, uuid.uuid4().hex), []
        with path.open("wb") as file:
            for buffer in buffers:
                file.write(bytes(-file.tell() % _ALIGNMENT))
                spans.append(slice(file.tell(), file.tell() + buffer.nbytes))
                file.write(buffer)
        return pickle.dumps((body, path, spans))

    def loads(self, obj: bytes) -> Any:
        body, path, parts = pickle.loads(obj)
        if path is not None:
            with path.open("rb") as file:
                pages = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
            parts = [pages[span] for span in parts]
        return pickle.loads(body, buffers=parts)


class MappedBroadcast(Generic[T]):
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
