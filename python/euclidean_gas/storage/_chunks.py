"""Zarr arrays: their metadata, their chunks, and those that grow along their first axis.

The zarr package reads them, but is not used here. It takes any missing chunk for fill values, has
no commit that spans arrays, and spends longer on one call than a small swarm does on a run.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from .._util.extras import require
from ._errors import StoreError, damaged, rechunked
from ._files import Directory, checksum, opened, read_bytes

METADATA = "zarr.json"
_CHUNK_BYTES = 1 << 18
_FILL: dict[str, Any] = {"float64": "NaN", "int64": 0, "int8": 0, "bool": False, "string": ""}
_ZSTD_LEVEL = 1


@dataclass(frozen=True)
class Array:
    """How an array lies on disk. Each chunk ends in its CRC-32C."""

    name: str
    dimensions: tuple[str, ...]
    data_type: str
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    #: Zarr has two ways to name chunks. An array that replaces another takes the other way, so
    #: that the old one is whole until the commit.
    keys: Literal["default", "v2"] = "default"
    compressed: bool = False
    #: What a missing chunk stands for, if not the usual value for the type.
    fill: Any = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    #: The chunks that hold only the fill value. Zarr's writers delete such a chunk.
    blank: frozenset[str] = frozenset()

    @classmethod
    def of_rows(
        cls,
        name: str,
        dimensions: Sequence[str],
        data_type: str,
        most_rows: int,
        row_shape: tuple[int, ...] = (),
    ) -> Self:
        """An empty array whose chunks of whole rows share out `most_rows` with little padding."""
        # Each commit rewrites every array's last chunk, so only the few largest have big ones.
        size = _CHUNK_BYTES * (4 if name.rpartition("/")[2] in ("x", "v") else 1)
        row_bytes = math.prod(row_shape) * (
            8 if data_type == "string" else np.dtype(data_type).itemsize
        )
        rows = max(1, -(-most_rows // max(1, most_rows * row_bytes // size)))
        chunks = (rows, *(max(length, 1) for length in row_shape))
        return cls(name, tuple(dimensions), data_type, (0, *row_shape), chunks)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        tuples: dict[str, Any] = {
            name: tuple(fields[name]) for name in ("dimensions", "shape", "chunks")
        }
        tuples["blank"] = frozenset(fields["blank"])
        return cls(**fields | tuples)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"blank": sorted(self.blank)}

    def replacing(self, old: Array | None) -> Self:
        return replace(self, keys="v2" if old is not None and old.keys == "default" else "default")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(object if self.data_type == "string" else self.data_type).newbyteorder("<")

    @property
    def fill_value(self) -> Any:
        fill = _FILL[self.data_type] if self.fill is None else self.fill
        return float(fill) if self.data_type == "float64" else fill

    def key(self, *index: int) -> str:
        """The file of a chunk. Indices that are left out are 0."""
        numbers = ".".join(map(str, index)) + ".0" * (len(self.shape) - len(index))
        return f"{self.name}/c.{numbers}" if self.keys == "default" else f"{self.name}/{numbers}"

    def row_keys(self) -> list[str]:
        """The files of all chunks, if these are whole rows."""
        count = -(-self.shape[0] // self.chunks[0]) if math.prod(self.shape) else 0
        return [self.key(index) for index in range(count)]

    def index_of(self, key: str) -> tuple[int, ...]:
        """The inverse of `key`."""
        numbers = key.rpartition("/")[2].removeprefix("c.")
        return tuple(map(int, numbers.split(".")))

    def owns(self, file: str) -> bool:
        """Whether a file in its folder is named as one of its chunks."""
        prefix = r"c\." if self.keys == "default" else ""
        pattern = prefix + r"\.".join(["(0|[1-9][0-9]*)"] * len(self.shape))
        if (match := re.fullmatch(pattern, file)) is None:
            return False
        places = zip(match.groups(), self.chunks, self.shape, strict=True)
        return all(int(index) * size < length for index, size, length in places)

    def metadata(self) -> dict[str, Any]:
        plain = {"name": "bytes", "configuration": {"endian": "little"}}
        text = {"name": "vlen-utf8", "configuration": {}}
        zstd = {"name": "zstd", "configuration": {"level": _ZSTD_LEVEL, "checksum": False}}
        return {
            "zarr_format": 3,
            "node_type": "array",
            "shape": list(self.shape),
            "data_type": self.data_type,
            "dimension_names": self.dimensions,
            "fill_value": _FILL[self.data_type] if self.fill is None else self.fill,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": list(self.chunks)}},
            "chunk_key_encoding": {"name": self.keys, "configuration": {"separator": "."}},
            "codecs": [
                text if self.data_type == "string" else plain,
                *[zstd] * self.compressed,
                {"name": "crc32c"},
            ],
            "attributes": dict(self.attributes),
        }

    def is_laid_out_as(self, metadata: Mapping[str, Any]) -> bool:
        """Whether a Zarr array with this metadata has the same chunks."""
        own = self.metadata()

        def codecs(of: Mapping[str, Any]) -> list[str]:
            return [codec["name"] for codec in of["codecs"]]

        same_keys = own["chunk_key_encoding"] == metadata["chunk_key_encoding"]
        return (
            same_keys
            and own["chunk_grid"] == metadata["chunk_grid"]
            and codecs(own) == codecs(metadata)
        )

    def is_blank(self, values: NDArray[Any]) -> bool:
        fill = self.fill_value
        test = np.isnan if fill != fill else lambda part: part == fill
        return bool(test(values.flat[0]) and test(values).all())

    def encode(self, chunk: NDArray[Any]) -> tuple[Any, bytes]:
        """The contents of a chunk's file, in two parts."""
        data: Any = np.ascontiguousarray(chunk, self.dtype)
        if self.data_type == "string":
            data = bytes(require("numcodecs", "store").VLenUTF8().encode(data))
        if self.compressed:
            data = bytes(require("numcodecs", "store").Zstd(_ZSTD_LEVEL).encode(data))
        return data if isinstance(data, bytes) else data.data, checksum(data)

    def read(self, root: Path, *index: int, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """A whole chunk of numbers, checked."""
        key = self.key(*index)
        out = np.empty(self.chunks, self.dtype) if out is None else out
        try:
            with opened(f"{root}/{key}") as file:
                if self.compressed:
                    data = file.read()
                    if data[-4:] == checksum(data[:-4]):
                        require("numcodecs", "store").Zstd().decode(data[:-4], out)
                        return out
                elif file.readinto(out.data) == out.nbytes and file.read(5) == checksum(out):
                    return out
        except FileNotFoundError:
            if key not in self.blank and out.size and math.prod(self.shape[1:]):
                raise self._fault(root, f"{key} is missing") from None
            out[...] = self.fill_value
            return out
        raise self._fault(root, f"{key} does not match its checksum")

    def require_chunks(self, root: Path) -> None:
        """Checks, without reading them, that chunks of whole rows are there and have their size."""
        size = math.prod(self.chunks) * self.dtype.itemsize + 4
        for key in self.row_keys():
            file = root / key
            whole = file.is_file() and (self.compressed or file.stat().st_size == size)
            if not whole and (file.exists() or key not in self.blank):
                raise self._fault(root, f"{key} is missing or cut short")

    def _fault(self, root: Path, fault: str) -> StoreError:
        with suppress(OSError, ValueError, KeyError, TypeError):
            if not self.is_laid_out_as(json.loads(read_bytes(root / self.name / METADATA))):
                return rechunked(root, self.name)
        return damaged(root, fault)


class GrowingArray:
    """An array being written. It holds no more than its last, partly filled chunk in memory."""

    def __init__(self, directory: Directory, array: Array) -> None:
        """It goes on after the rows that `array` has."""
        self.length = array.shape[0]
        self._directory = directory
        self._array = array
        self._blank = set(array.blank)
        self._rows = rows = array.chunks[0]
        self._tail = np.empty((rows if rows > 1 else 0, *array.shape[1:]), array.dtype)
        #: The length at which the last chunk was last written.
        self._written = self.length
        if self.length % rows and self._tail.size:
            array.read(directory.path, self.length // rows, out=self._tail)

    @property
    def row_shape(self) -> tuple[int, ...]:
        return self._array.shape[1:]

    def put(self, start: int, rows: NDArray[Any]) -> None:
        """Appends the rows from `start` on that it lacks, so a broken call may be repeated."""
        while self.length < start + len(rows):
            index, filled = divmod(self.length, self._rows)
            piece = rows[self.length - start :][: self._rows - filled]
            if len(piece) == self._rows:
                self._write(index, piece, self._rows)
            else:
                self._tail[filled : filled + len(piece)] = piece
                if filled + len(piece) == self._rows:
                    self._write(index, self._tail, self._rows)
            self.length += len(piece)

    def append(self, rows: NDArray[Any]) -> None:
        self.put(self.length, rows)

    def stage(self) -> Array:
        """Drafts its last chunk, and returns the array as the next commit will have it."""
        index, filled = divmod(self.length, self._rows)
        if filled and self._written != self.length:
            self._tail[filled:] = self._array.fill_value
            self._write(index, self._tail, filled)
        self._written = self.length
        shape = (self.length, *self._array.shape[1:])
        return replace(self._array, shape=shape, blank=frozenset(self._blank))

    def _write(self, index: int, chunk: NDArray[Any], filled: int) -> None:
        if chunk.size:
            key = self._array.key(index)
            self._directory.write(key, *self._array.encode(chunk))
            if self._array.is_blank(chunk[:filled]):
                self._blank.add(key)
            else:
                self._blank.discard(key)
