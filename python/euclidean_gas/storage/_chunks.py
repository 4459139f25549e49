"""Zarr arrays: their metadata, their chunks, and those that grow along their first axis.

The zarr package reads them, but is not used here. It takes any missing chunk for fill values, has
no commit that spans arrays, and spends longer on one call than a small swarm does on a run.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from .._util.extras import require
from ._errors import StoreError, damaged, rechunked
from ._files import Directory, Json, checksum, opened, read_bytes

METADATA = "zarr.json"
_CHUNK_BYTES = 1 << 18
_FILL: Json = {"float64": "NaN", "int64": 0, "int8": 0, "bool": False, "string": ""}
_ZSTD_LEVEL = 1


def chunk_count(length: int, extent: int) -> int:
    """The number of chunks of this extent that cover a length."""
    return (length + extent - 1) // extent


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
    fill: float | str | None = None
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
        entry_bytes = 8 if data_type == "string" else np.dtype(data_type).itemsize
        count = max(1, most_rows * math.prod(row_shape) * entry_bytes // size)
        rows = max(1, chunk_count(most_rows, count))
        chunks = (rows, *(max(length, 1) for length in row_shape))
        return cls(name, tuple(dimensions), data_type, (0, *row_shape), chunks)

    @classmethod
    def from_dict(cls, fields: Json) -> Self:
        fields = fields | {name: tuple(fields[name]) for name in ("dimensions", "shape", "chunks")}
        fields["blank"] = frozenset(fields["blank"])
        return cls(**fields)

    def to_dict(self) -> Json:
        return vars(self) | {"blank": sorted(self.blank)}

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
        count = chunk_count(self.shape[0], self.chunks[0]) if math.prod(self.shape) else 0
        return [self.key(index) for index in range(count)]

    def index_of(self, key: str) -> tuple[int, ...]:
        """The inverse of `key`."""
        numbers = key.rpartition("/")[2].removeprefix("c.")
        return tuple(map(int, numbers.split(".")))

    def keys_in(self, directory: Directory) -> Iterator[str]:
        """The files in its folder that are named as its chunks."""
        prefix = r"c\." if self.keys == "default" else ""
        pattern = prefix + r"\.".join(["(0|[1-9][0-9]*)"] * len(self.shape))
        for file in directory.listing(self.name):
            if match := re.fullmatch(pattern, file):
                places = zip(match.groups(), self.chunks, self.shape, strict=True)
                if all(int(index) * size < length for index, size, length in places):
                    yield f"{self.name}/{file}"

    def metadata(self) -> Json:
        plain = {"name": "bytes", "configuration": {"endian": "little"}}
        text = {"name": "vlen-utf8", "configuration": {}}
        zstd = {"name": "zstd", "configuration": {"level": _ZSTD_LEVEL, "checksum": False}}
        encoding = text if self.data_type == "string" else plain
        codecs = [encoding, zstd] if self.compressed else [encoding]
        return {
            "zarr_format": 3,
            "node_type": "array",
            "shape": list(self.shape),
            "data_type": self.data_type,
            "dimension_names": self.dimensions,
            "fill_value": _FILL[self.data_type] if self.fill is None else self.fill,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": list(self.chunks)}},
            "chunk_key_encoding": {"name": self.keys, "configuration": {"separator": "."}},
            "codecs": [*codecs, {"name": "crc32c"}],
            "attributes": dict(self.attributes),
        }

    def is_laid_out_as(self, metadata: Json) -> bool:
        """Whether a Zarr array with this metadata has the same chunks."""

        def layout(of: Json) -> tuple[object, ...]:
            codecs = [codec["name"] for codec in of["codecs"]]
            return of["chunk_key_encoding"], of["chunk_grid"], codecs

        return layout(self.metadata()) == layout(metadata)

    def is_blank(self, values: NDArray[Any]) -> bool:
        # The first value nearly always settles it.
        if self.fill is None and self.data_type == "float64":
            return bool(np.isnan(values.flat[0]) and np.isnan(values).all())
        return bool(values.flat[0] == self.fill_value and (values == self.fill_value).all())

    def encode(self, chunk: NDArray[Any]) -> tuple[bytes | memoryview, bytes]:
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

    def put(self, start: int, rows: NDArray[Any], count: int | None = None) -> None:
        """Appends what it lacks of the first `count` rows, which belong at `start`. So a broken
        call may be repeated. It takes a chunk's rows at a time, since they may be on disk too."""
        stop = start + (len(rows) if count is None else count)
        while self.length < stop:
            index, filled = divmod(self.length, self._rows)
            end = min(stop, (index + 1) * self._rows)
            piece = rows[self.length - start : end - start]
            if len(piece) == self._rows:
                self._write(index, piece, self._rows)
            else:
                self._tail[filled : filled + len(piece)] = piece
                if filled + len(piece) == self._rows:
                    self._write(index, self._tail, self._rows)
            self.length = end

    def append(self, rows: NDArray[Any]) -> None:
        self.put(self.length, rows)

    def pad(self, length: int) -> None:
        """Appends the fill value until it has this length."""
        self.put(0, np.broadcast_to(self._array.fill_value, (length, *self.row_shape)))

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
