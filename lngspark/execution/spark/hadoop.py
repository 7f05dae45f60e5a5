"""A `Place` at a URI, through Hadoop's FileSystem in the driver's JVM, with Spark's credentials."""

import errno
import io
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO, Any, Literal, NamedTuple, Self

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

_BYTES_A_CALL = 4 * 2**20


class Status(NamedTuple):
    st_size: int
    st_mtime: float


@dataclass(frozen=True)
class HadoopPath:
    _java_path: Any
    """The class."""
    _system: Any
    _uri: str
    """Whole, and with no escapes."""
    _listed: Any = field(default=None, compare=False)
    """What a listing said of it, which saves an object store a request."""

    @classmethod
    def of(cls, uri: str, jvm: Any, configuration: Any) -> Self:
        with _os_errors():
            path = jvm.org.apache.hadoop.fs.Path(uri)
            system = path.getFileSystem(configuration)
            return cls(jvm.org.apache.hadoop.fs.Path, system, system.makeQualified(path).toString())

    def __str__(self) -> str:
        return self._uri

    def __truediv__(self, name: str) -> Self:
        return replace(self, _uri=f"{self._uri.rstrip('/')}/{name}", _listed=None)

    @property
    def name(self) -> str:
        return str(self._path.getName())

    @property
    def parent(self) -> Self:
        return replace(self, _uri=(self._path.getParent() or self._path).toString(), _listed=None)

    def resolve(self) -> Self:
        return self

    def exists(self) -> bool:
        with _os_errors():
            return bool(self._system.exists(self._path))

    def is_dir(self) -> bool:
        try:
            return bool(self._status().isDirectory())
        except FileNotFoundError:
            return False

    def stat(self) -> Status:
        status = self._status()
        return Status(status.getLen(), status.getModificationTime() / 1000)

    def iterdir(self) -> Iterator[Self]:
        try:
            with _os_errors():
                found = list(self._system.listStatus(self._path))
        except FileNotFoundError:
            if not self._listed:
                raise
            found = []  # Some stores go on listing a folder after its last file has gone.
        return (replace(self / own.getPath().getName(), _listed=own) for own in found)

    def walk(self, top_down: bool = True) -> Iterator[tuple[Self, list[str], list[str]]]:
        if not self.is_dir():
            return
        folders: list[Self] = []
        files: list[Self] = []
        for entry in self.iterdir():
            (folders if entry.is_dir() else files).append(entry)
        own = self, [entry.name for entry in folders], [entry.name for entry in files]
        below = [step for folder in folders for step in folder.walk(top_down)]
        yield from [own, *below] if top_down else [*below, own]

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        size = self.stat().st_size
        with _os_errors():
            return io.BufferedReader(_Stream(self._system.open(self._path), size))

    def read_bytes(self) -> bytes:
        with self.open("rb") as stream:
            return stream.read()

    def write_bytes(self, data: bytes) -> int:
        with _os_errors():
            stream = self._system.create(self._path, True)
            try:
                for start in range(0, len(data), _BYTES_A_CALL):
                    stream.write(bytearray(data[start : start + _BYTES_A_CALL]))
            finally:
                stream.close()
        return len(data)

    def mkdir(self, *, parents: bool = False, exist_ok: bool = False) -> None:
        """Hadoop always makes the parents, and never minds a folder that exists."""
        with _os_errors():
            self._done(self._system.mkdirs(self._path), "made")

    def replace(self, target: Self) -> Self:
        target.unlink(missing_ok=True)
        with _os_errors():
            self._done(self._system.rename(self._path, target._path), "moved")
        return target

    def unlink(self, missing_ok: bool = False) -> None:
        with _os_errors():
            gone = self._system.delete(self._path, False) or (missing_ok and not self.exists())
        self._done(gone, "deleted")

    def rmdir(self) -> None:
        """In an object store, a folder may have gone with its last file."""
        self.unlink(missing_ok=True)

    @property
    def _path(self) -> Any:
        return self._java_path(self._uri)

    def _status(self) -> Any:
        with _os_errors():
            return self._listed or self._system.getFileStatus(self._path)

    def _done(self, succeeded: bool, verb: str) -> None:
        if not succeeded:
            raise OSError(errno.EIO, f"{self} could not be {verb}")


class _Stream(io.RawIOBase):
    def __init__(self, stream: Any, size: int) -> None:
        self._stream, self._size, self._position = stream, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readall(self) -> bytes:
        """In a few large calls."""
        return b"".join(iter(lambda: self.read(_BYTES_A_CALL), b""))

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        count = min(len(view), self._size - self._position, _BYTES_A_CALL)
        if count <= 0:
            return 0
        with _os_errors():
            self._stream.seek(self._position)
            data = self._stream.readNBytes(count)
        view[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with _os_errors():
                self._stream.close()


@contextmanager
def _os_errors() -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        cause = error.java_exception
        missing = cause.getClass().getName() == "java.io.FileNotFoundException"
        raise OSError(errno.ENOENT if missing else errno.EIO, str(cause.getMessage())) from None
    except PySparkException as error:
        raise OSError(errno.EINVAL, str(error)) from None
