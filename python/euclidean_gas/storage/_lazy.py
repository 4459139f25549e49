"""An array that stays on disk until it is used."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from .. import _core
from .._util.arrays import Ints, read_only
from ._chunks import Grid

_Basic = int | np.integer | slice | EllipsisType | None


class StoredArray(NDArrayOperatorsMixin):
    """A read-only array in a store.

    An index reads only the rows that it selects on the first axis. Any other use, such as
    ``np.asarray``, arithmetic or a method of ``ndarray``, reads them all.
    """

    def __init__(self, grid: Grid, length: int, read: Callable[..., NDArray[Any]]) -> None:
        self.shape, self.dtype = (length, *grid.row_shape), grid.dtype
        self.ndim, self.size = len(self.shape), math.prod(self.shape)
        self.nbytes = self.size * self.dtype.itemsize
        self._grid, self._read = grid, read
        self._recent: tuple[int, Any] = (-1, None)
        self._held: tuple[int, Any] = (-1, None)

    def _hold_last_row(self) -> None:
        """Reads the last row now, for when the store may replace it."""
        index = (len(self) - 1) // self._grid.rows
        self._held = index, self._chunk(index)

    def _chunk(self, index: int) -> NDArray[Any]:
        for known, chunk in (self._held, self._recent):
            if known == index:
                return np.asarray(chunk)
        chunk = read_only(self._read(self._grid, index))
        if self._grid.rows > 1:
            self._recent = index, chunk
        return chunk

    def _chunks(self) -> Iterator[NDArray[Any]]:
        size = self._grid.rows
        return (self._chunk(at // size)[: len(self) - at] for at in range(0, len(self), size))

    def _empty(self, shape: tuple[int, ...]) -> NDArray[Any]:
        job = f"reading {self._grid.name} of shape {shape} at once"
        _core.require_memory(math.prod(shape) * self.dtype.itemsize, job)
        return np.empty(shape, self.dtype)

    def _take(self, rows: Ints, within: tuple[Any, ...] = ()) -> NDArray[Any]:
        """``self[rows, *within]`` for a basic index `within`, one chunk at a time."""
        each = (slice(None), *within)
        out = self._empty((len(rows), *np.empty((0, *self.shape[1:]))[each].shape[1:]))
        chunks, offsets = np.divmod(rows, self._grid.rows)
        order = np.argsort(chunks, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(chunks[order])) + 1):
            if len(places):
                out[places] = self._chunk(int(chunks[places[0]]))[each][offsets[places]]
        return out

    def __getitem__(self, key: Any) -> Any:
        first, *rest = (key if isinstance(key, tuple) else (key,)) or (...,)
        basic = all(isinstance(part, _Basic) and not isinstance(part, bool) for part in rest)
        if first is ... and basic and len(rest) < self.ndim:
            first, rest = slice(None), [..., *rest]
        if isinstance(first, int | np.integer) and not isinstance(first, bool):
            if not -len(self) <= first < len(self):
                raise IndexError(f"index {first} is out of bounds for axis 0 with size {len(self)}")
            index, offset = divmod(int(first) % len(self), self._grid.rows)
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
        out, size = self._empty(self.shape), self._grid.rows
        for index, start in enumerate(range(0, len(self), size)):
            part = out[start : start + size]
            if len(part) == size and index != self._held[0]:
                self._read(self._grid, index, part)
            else:
                part[...] = self._chunk(index)[: len(part)]
        return np.asarray(out, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        written = [*options.get("out", ()), *inputs[: method == "at"]]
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
        return (row for chunk in self._chunks() for row in chunk)

    def __repr__(self) -> str:
        return f"<stored array {self._grid.name} of shape {self.shape}, {self.dtype}>"
