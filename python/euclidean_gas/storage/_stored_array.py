"""An array that stays on disk until it is used."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._util.arrays import Ints, corner, groups_of, read_only
from ._chunks import Array
from ._commits import identity_at, last_change
from ._errors import StoreError

_BYTES_A_PIECE = 1 << 22
_Basic = int | np.integer | slice | EllipsisType | None


class StoredArray(NDArrayOperatorsMixin):
    """A read-only array in a store.

    An index reads only the rows that it selects on the first axis. Any other use, such as
    ``np.asarray``, arithmetic or a method of ``ndarray``, reads them all.
    """

    def __init__(
        self,
        array: Array,
        source: Source,
        rows: Ints | None = None,
        held: tuple[int, Any] = (-1, None),
    ) -> None:
        """With `rows`, it is only those rows of `array`. `held` stands for one of its chunks."""
        self.shape = array.shape if rows is None else (len(rows), *array.shape[1:])
        self.dtype = array.dtype
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self.nbytes = self.size * self.dtype.itemsize
        self._array, self._source, self._rows = array, source, rows
        self._chunk_rows = array.chunks[0]
        self._recent: tuple[int, Any] = (-1, None)
        self._held = held

    def select(self, rows: Ints) -> StoredArray:
        """Some of the rows, still unread."""
        return StoredArray(self._array, self._source, self._on_disk(rows), self._held)

    @staticmethod
    def joined(parts: Sequence[StoredArray]) -> StoredArray:
        """Selections from one array, in turn. The last may know it from a later commit."""
        rows = np.concatenate([part._on_disk(np.arange(len(part))) for part in parts])
        return StoredArray(parts[-1]._array, parts[-1]._source, rows, parts[-1]._held)

    def with_last_row(self, row: NDArray[Any]) -> StoredArray:
        """The whole array, and then a row from memory."""
        index, filled = divmod(len(self), self._chunk_rows)
        chunk = read_only(np.concatenate([self[len(self) - filled :], row[None]]))
        longer = replace(self._array, shape=(len(self) + 1, *self.shape[1:]))
        return StoredArray(longer, self._source, None, (index, chunk))

    def _on_disk(self, rows: Any) -> Any:
        return rows if self._rows is None else self._rows[rows]

    def _chunk(self, index: int) -> NDArray[Any]:
        for known, chunk in (self._held, self._recent):
            if known == index:
                return np.asarray(chunk)
        whole = self._source.read(self._array, index)
        chunk = read_only(whole[:, *corner(self.shape[1:])])
        if self._chunk_rows > 1:
            self._recent = index, chunk
        return chunk

    def _empty(self, shape: tuple[int, ...]) -> NDArray[Any]:
        job = f"reading {self._array.name} of shape {shape} at once"
        _core.require_memory(math.prod(shape) * self.dtype.itemsize, job)
        return np.empty(shape, self.dtype)

    def _take(self, rows: Ints, within: tuple[Any, ...] = ()) -> NDArray[Any]:
        """``self[rows, *within]`` for a basic index `within`, one chunk at a time."""
        each = (slice(None), *within)
        no_rows = np.empty((0, *self.shape[1:]))
        out = self._empty((len(rows), *no_rows[each].shape[1:]))
        chunks, offsets = np.divmod(self._on_disk(rows), self._chunk_rows)
        for index, places in groups_of(chunks):
            out[places] = self._chunk(index)[each][offsets[places]]
        return out

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        first, *rest = parts or (...,)
        basic = all(isinstance(part, _Basic) and not isinstance(part, bool) for part in rest)
        if first is ... and basic and len(rest) < self.ndim:
            first, rest = slice(None), [..., *rest]
        if isinstance(first, int | np.integer) and not isinstance(first, bool):
            if not -len(self) <= first < len(self):
                raise IndexError(f"index {first} is out of bounds for axis 0 with size {len(self)}")
            index, offset = divmod(int(self._on_disk(int(first) % len(self))), self._chunk_rows)
            chunk = self._chunk(index)
            found = chunk[offset, *rest]
            # A small view would keep its whole chunk in memory.
            found = found if found.size == chunk.size else found.copy()
        elif isinstance(first, slice):
            rows = np.arange(*first.indices(len(self)))
            found = self._take(rows, tuple(rest)) if basic else self._take(rows)[:, *rest]
        elif np.ndim(first) == 1:
            rows = np.arange(len(self))[first]
            found = self._take(rows)[np.arange(len(rows)), *rest]
        else:
            found = np.asarray(self)[key]
        return read_only(found) if isinstance(found, np.ndarray) else found

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._rows is not None or not self.size:
            return np.asarray(self._take(np.arange(len(self))), dtype)
        out, size = self._empty(self.shape), self._chunk_rows
        for index, start in enumerate(range(0, len(self), size)):
            part = out[start : start + size]
            if len(part) == size and index != self._held[0]:
                self._source.read(self._array, index, part)
            else:
                part[...] = self._chunk(index)[: len(part)]
        return np.asarray(out, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        written = list(options.get("out", ()))
        if method == "at":
            written.append(inputs[0])
        if any(isinstance(array, StoredArray) for array in written):
            raise ValueError("a stored array is read-only")
        if isinstance(options.get("where"), StoredArray):
            options["where"] = np.asarray(options["where"])
        arrays = (np.asarray(a) if isinstance(a, StoredArray) else a for a in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"a stored array has no attribute {name!r}")
        return getattr(read_only(np.asarray(self)), name)

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __iter__(self) -> Iterator[Any]:
        rows = max(1, _BYTES_A_PIECE * len(self) // max(self.nbytes, 1))
        for start in range(0, len(self), rows):
            yield from self[start : start + rows]

    def __repr__(self) -> str:
        return f"<stored array {self._array.name} of shape {self.shape}, {self.dtype}>"


class Source:
    """Reads the chunks of one store, and of no other that has since taken its place."""

    def __init__(self, path: Path, identity: str) -> None:
        self._path, self._identity = path, identity
        self._verified: object = None

    def read(self, array: Array, index: int, out: NDArray[Any] | None = None) -> NDArray[Any]:
        try:
            return array.read(self._path, index, out=out)
        finally:
            self._require_same_store()

    def _require_same_store(self) -> None:
        if (change := last_change(self._path)) != self._verified:
            if identity_at(self._path) != self._identity:
                raise StoreError(f"the store {self._path} was overwritten after it was opened")
            self._verified = change
