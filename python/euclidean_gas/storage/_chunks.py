"""Zarr arrays that grow along their first axis. A chunk is whole rows, raw, and their CRC-32C.

The zarr package reads them, but is not used here. It takes a missing chunk for fill values, has
no commit that spans arrays, and spends longer on one call than a small swarm does on a run.
"""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.extras import require
from ._directory import METADATA, Directory
from ._errors import damaged
from ._layout import ARRAYS, DIMENSIONS

_CHUNK_BYTES = 1 << 18
_FILL: dict[str, Any] = {"float64": "NaN", "int64": 0, "int8": 0, "bool": False}


def checksum(data: bytes | NDArray[Any]) -> bytes:
    raw = data if isinstance(data, bytes) else data.reshape(-1).view(np.uint8)
    return int(require("google_crc32c", "store").value(raw)).to_bytes(4, "little")


class Grid(NamedTuple):
    """How the array `name` is cut into chunks of `rows` rows."""

    name: str
    rows: int
    row_shape: tuple[int, ...]

    @classmethod
    def fitting(cls, name: str, most_rows: int, row_shape: tuple[int, ...]) -> Grid:
        """Chunks of a handy size, which share out `most_rows` with little padding."""
        # Each commit rewrites every array's last chunk, so only the few largest have big ones.
        size = _CHUNK_BYTES * (4 if name in ("x", "v") else 1)
        chunks = max(1, most_rows * cls(name, 1, row_shape).chunk_bytes // size)
        return cls(name, max(1, -(-most_rows // chunks)), row_shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(ARRAYS["full"][self.name][1]).newbyteorder("<")

    @property
    def chunk_bytes(self) -> int:
        return self.rows * math.prod(self.row_shape) * self.dtype.itemsize

    def key(self, index: int) -> str:
        return f"{self.name}/c.{index}" + ".0" * len(self.row_shape)

    def metadata(self, length: int) -> dict[str, Any]:
        dimensions, dtype = ARRAYS["full"][self.name]
        chunk_shape = [self.rows, *self.row_shape]
        return {
            "zarr_format": 3,
            "node_type": "array",
            "shape": [length, *self.row_shape],
            "data_type": dtype,
            "dimension_names": dimensions,
            "fill_value": _FILL[dtype],
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk_shape}},
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
            "codecs": [
                {"name": "bytes", "configuration": {"endian": "little"}},
                {"name": "crc32c"},
            ],
        }

    def read(self, root: Path, index: int, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """A whole chunk, checked."""
        out = np.empty((self.rows, *self.row_shape), self.dtype) if out is None else out
        try:
            with open(f"{root}/{self.key(index)}", "rb") as file:
                size, stored = file.readinto(out.data), file.read(5)
        except FileNotFoundError:
            raise damaged(root, f"{self.key(index)} is missing") from None
        if size != out.nbytes or stored != checksum(out):
            raise damaged(root, f"{self.key(index)} does not match its checksum")
        return out

    def require_chunks(self, root: Path, length: int) -> None:
        """Checks, without reading them, that the chunks are there and have their size."""
        for index in range(-(-length // self.rows)):
            file = root / self.key(index)
            if not file.is_file() or file.stat().st_size != self.chunk_bytes + 4:
                raise damaged(root, f"{self.key(index)} is missing or cut short")


class GrowingArray:
    """An array being written. It holds no more than its last, partly filled chunk in memory."""

    def __init__(self, directory: Directory, grid: Grid, length: int = 0) -> None:
        self.grid, self.length, self.dimension = grid, length, DIMENSIONS[grid.name][0]
        self._directory, self._dtype = directory, grid.dtype
        self._tail = np.empty((grid.rows, *grid.row_shape) if grid.rows > 1 else 0, grid.dtype)
        #: The length at which the last chunk, and the array's own metadata, were last written.
        self._written = self._stated = length
        own = directory.path / grid.name / METADATA
        if own.is_file() and own.read_bytes() != json.dumps(grid.metadata(length)).encode():
            self._stated = -1
        if length % grid.rows:
            grid.read(directory.path, length // grid.rows, self._tail)

    def put(self, start: int, rows: NDArray[Any]) -> None:
        """Appends the rows from `start` on that it lacks, so a broken call may be repeated."""
        size = self.grid.rows
        while self.length < start + len(rows):
            index, filled = divmod(self.length, size)
            piece = rows[self.length - start :][: size - filled]
            if len(piece) == size:
                self._write(index, np.ascontiguousarray(piece, self._dtype))
            else:
                self._tail[filled : filled + len(piece)] = piece
                if filled + len(piece) == size:
                    self._write(index, self._tail)
            self.length += len(piece)

    def stage(self) -> dict[str, Any]:
        """Writes what the next commit needs, and returns the array's metadata."""
        metadata = self.grid.metadata(self.length)
        index, filled = divmod(self.length, self.grid.rows)
        if filled and self._written != self.length:
            self._tail[filled:] = 0
            self._write(index, self._tail)
        if self._stated != self.length:
            self._directory.write(f"{self.grid.name}/{METADATA}", json.dumps(metadata).encode())
        self._written = self._stated = self.length
        return metadata

    def _write(self, index: int, chunk: NDArray[Any]) -> None:
        self._directory.write(self.grid.key(index), chunk.data, checksum(chunk))
