"""An array of numbers in each cell of a column, as its bytes, least significant first.

Arrow's and Parquet's own lists would do, but those are copied and decoded number by number.
"""

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.kernels.counts import offsets_of
from lngspark.kernels.jit import Array

CELLS = pa.large_binary()


def as_cells(offsets: Array, values: Array) -> pa.Array:
    """Cell i has `values[offsets[i]:offsets[i + 1]]`."""
    values = np.ascontiguousarray(values)
    buffers = map(pa.py_buffer, (offsets.astype(np.int64) * values.itemsize, values))
    return pa.Array.from_buffers(CELLS, len(offsets) - 1, [None, *buffers])


def lengths_of(cells: pa.ChunkedArray, dtype: npt.DTypeLike) -> Array:
    return np.asarray(pc.binary_length(cells).to_numpy()) // np.dtype(dtype).itemsize


def from_cells(cells: pa.ChunkedArray, dtype: npt.DTypeLike) -> tuple[Array, Array]:
    """The offsets, and a copy of the values. No cell may be null."""
    parts = [np.zeros(0, np.uint8)]
    for chunk in filter(len, cells.chunks):
        _, places, data = chunk.buffers()
        start, stop = np.frombuffer(places, np.int64)[[chunk.offset, chunk.offset + len(chunk)]]
        parts.append(np.frombuffer(data, np.uint8, stop - start, start))
    return offsets_of(lengths_of(cells, dtype)), np.concatenate(parts).view(dtype)


def cells_of_lists(lists: pa.ChunkedArray) -> pa.Array:
    lengths = pc.list_value_length(lists).to_numpy()
    return as_cells(offsets_of(lengths), pc.list_flatten(lists).to_numpy())
