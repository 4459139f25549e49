"""The figures and observables of replicas, each as one array over the grid's axes and time.

A tile is what one chunk holds of the replicas and of time. Chunks are compressed, and those that no
replica has reached are not written, so padding costs next to nothing. Once an array has a chunk,
the extents of its chunks never change.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from .._model import schema
from .._model.schema import Cadence
from .._run.batch import EXTINCT, Batch
from .._run.plan import Plan
from .._run.standing import Standing
from .._util.arrays import Floats, Ints, Marks, corner, groups_of, ranges
from ._chunks import Array, chunk_count
from ._files import Directory
from ._grid import Arrangement

#: The index of a chunk along the grid's axes and time.
Tile: TypeAlias = tuple[int, ...]

_NUMBERS_A_CHUNK = 1 << 17
#: A chunk has room for at least so many numbers, so that a small store can grow in few files.
_FEWEST_NUMBERS = 1 << 12


class Placed(NamedTuple):
    """The `rows` of a batch that belong to a tile, and their flat `places` in it."""

    batch: Batch
    rows: Ints
    places: Ints


class Placement:
    """Sorts the rows of some batches into tiles. Columns that are cut alike share the work."""

    def __init__(self, arrangement: Arrangement, plan: Plan, batches: Sequence[Batch]) -> None:
        self.arrangement, self.plan, self.batches = arrangement, plan, batches
        self._known: dict[tuple[Cadence, Tile], dict[Tile, list[Placed]]] = {}

    def tiles(self, column: str, array: Array) -> dict[Tile, list[Placed]]:
        extents = array.chunks[: len(self.arrangement.shape) + 1]
        key = schema.column(column).cadence, extents
        if key not in self._known:
            tiles = self._known[key] = defaultdict(list)
            for batch in self.batches:
                for tile, placed in self._place(batch, *key):
                    tiles[tile].append(placed)
        return self._known[key]

    def _place(
        self, batch: Batch, cadence: Cadence, extents: Tile
    ) -> Iterator[tuple[Tile, Placed]]:
        if cadence == "step":
            counts = batch.last - batch.first
            slots = ranges(batch.first, counts)
        else:
            counts, slots = batch.state_count, self.plan.slot(batch.kept_steps)
        *across, length = extents
        shape = self.arrangement.shape
        positions = self.arrangement.positions(batch.replica)
        blocks, within = zip(*map(np.divmod, positions, across), strict=True)
        times, offsets = np.divmod(slots, length)
        # One number stands for a row's tile, and another for its place in the tile.
        keys = times * math.prod(shape) + np.repeat(np.ravel_multi_index(blocks, shape), counts)
        places = np.repeat(np.ravel_multi_index(within, across) * length, counts) + offsets
        if cadence == "kept":
            # The state at which a replica broke off has no place on the axis of kept steps.
            keys[~self.plan.is_kept(batch.kept_steps)] = -1
        for key, rows in groups_of(keys):
            if key >= 0:
                time, block = divmod(key, math.prod(shape))
                tile = (*map(int, np.unravel_index(block, shape)), time)
                yield tile, Placed(batch, rows, places[rows])


def read_column(root: Path, column: str, array: Array, placement: Placement) -> None:
    """Fills in a column of the batches that have room for it. Each chunk is read once."""
    for tile, parts in placement.tiles(column, array).items():
        for index, pieces in _chunks_of(tile, parts, column, array).items():
            chunk = _read(root, column, array, index).reshape(-1, *array.chunks[len(tile) :])
            for (_, rows, places), values in pieces:
                values[rows] = chunk[places, *corner(values.shape[1:])]


def chunk_extents(shape: tuple[int, ...], length: int, row: tuple[int, ...]) -> tuple[int, ...]:
    """For replicas of this `shape` that are expected to have `length` rows, each of shape `row`."""
    row = tuple(max(size, 1) for size in row)
    length = max(1, min(length, _NUMBERS_A_CHUNK // math.prod(row)))
    each = length * math.prod(row)
    most = max(1, _NUMBERS_A_CHUNK // each)
    extents: list[int] = []
    for size in reversed(shape):
        extents.insert(0, max(1, min(size, most)))
        most //= size
    # Seeds are added the most often, so that is where a small chunk gets its room.
    extents[-1] *= max(1, _FEWEST_NUMBERS // (each * math.prod(extents)))
    return (*extents, length, *row)


class TiledColumn:
    """One figure or observable, being written."""

    def __init__(self, directory: Directory, column: str, array: Array) -> None:
        """It goes on from what `array` holds."""
        self._directory, self._column, self._array = directory, schema.column(column), array
        self._written = set(array.keys_in(directory))
        self._blank = set(array.blank)
        #: zarr deletes a chunk of zeros while the fill value is 0, which it may now cease to be.
        self._deleted = self._blank - self._written if self._column.is_count else set()
        self._written |= self._blank

    def stage(
        self, placement: Placement, standing: Standing, lives: Ints, shape: tuple[int, ...]
    ) -> Array:
        """Drafts some batches' rows, and returns the array with this shape. `lives` has the
        number of rows that each replica has."""
        array, column, arrangement = self._array, self._column, placement.arrangement
        array = self._array = replace(array, shape=shape, fill=None)
        changed: dict[Tile, list[tuple[Placed, Floats]]] = {}
        for tile, parts in placement.tiles(column.name, array).items():
            changed |= _chunks_of(tile, parts, column.name, array)
        for index in [*map(array.index_of, self._deleted), *self._after_deaths(placement, lives)]:
            changed.setdefault(index, [])
        for index, pieces in changed.items():
            replicas = arrangement.replicas[spans(index, array.chunks)[: len(arrangement.shape)]]
            self._write(index, pieces, lives[replicas], standing.status[replicas] == EXTINCT)
        self._deleted = set()
        if column.cadence == "kept":
            self._blank.update(self._without_values(arrangement, lives))
        # What no chunk covers lies beyond the end of a replica, where an extinct one counts 0.
        fill = 0.0 if column.is_count and standing.finished.all() else None
        return replace(array, fill=fill, blank=frozenset(self._blank))

    def _without_values(self, arrangement: Arrangement, lives: Ints) -> Iterator[str]:
        """The chunks that replicas have reached, but in which an observable had no value."""
        array, axes = self._array, len(arrangement.shape)
        lives = lives[arrangement.replicas]
        for block in _indices(arrangement.shape, array.chunks[:axes]):
            longest = int(lives[spans(block, array.chunks[:axes])].max())
            for index in _indices((longest, *array.shape[axes + 1 :]), array.chunks[axes:]):
                if (key := array.key(*block, *index)) not in self._written:
                    yield key

    def _after_deaths(self, placement: Placement, lives: Ints) -> Iterator[Tile]:
        """The chunks on disk in which a replica that has just died out has no rows any more."""
        array, axes = self._array, len(placement.arrangement.shape)
        dead = [batch.replica[batch.status == EXTINCT] for batch in placement.batches]
        replicas = np.concatenate([np.empty(0, np.int64), *dead])
        for block, places in blocks_of(placement.arrangement, replicas, array.chunks):
            first = int(lives[replicas[places]].min()) // array.chunks[axes]
            for time in itertools.count(first):
                row_indices = _indices(array.shape[axes + 1 :], array.chunks[axes + 1 :])
                indices = [(*block, time, *index) for index in row_indices]
                written = [index for index in indices if array.key(*index) in self._written]
                if not written:
                    break
                yield from written

    def _write(
        self,
        index: Tile,
        pieces: list[tuple[Placed, Floats]],
        lives: Ints,
        extinct: Marks,
    ) -> None:
        array, column, axes = self._array, self._column, lives.ndim
        key = array.key(*index)
        if key in self._written:
            blank = frozenset([key] if key in self._blank else [])
            chunk = _read(self._directory.path, column.name, replace(array, blank=blank), index)
        else:
            chunk = np.full(array.chunks, np.nan)
        flat = chunk.reshape(-1, *array.chunks[axes + 1 :])
        for (_, rows, places), values in pieces:
            flat[places, *corner(values.shape[1:])] = values[rows]

        times = index[axes] * array.chunks[axes] + np.arange(array.chunks[axes])
        if lives.min() <= times[-1]:
            inside, beyond = chunk[corner(lives.shape)], times >= lives[..., None]
            inside[beyond] = np.nan
            if column.is_count:
                inside[beyond & extinct[..., None]] = column.after_extinction
        self._directory.write(key, *array.encode(chunk))
        self._written.add(key)
        is_blank = not (chunk > 0).any() if column.is_count else array.is_blank(chunk)
        if is_blank:
            self._blank.add(key)
        else:
            self._blank.discard(key)


def blocks_of(
    arrangement: Arrangement, replicas: Ints, chunks: tuple[int, ...]
) -> Iterator[tuple[Tile, Ints]]:
    """The blocks of the grid that hold some replicas, and which of them each holds."""
    positions, shape = arrangement.positions(replicas), arrangement.shape
    blocks = [position // extent for position, extent in zip(positions, chunks, strict=False)]
    for key, places in groups_of(np.ravel_multi_index(blocks, shape)):
        yield tuple(map(int, np.unravel_index(key, shape))), places


def _read(root: Path, column: str, array: Array, index: Tile) -> Floats:
    """A count's chunk is blank if it holds only zeros, whatever its fill value is now."""
    if schema.column(column).is_count:
        array = replace(array, fill=0.0)
    return array.read(root, *index)


def _chunks_of(
    tile: Tile, parts: list[Placed], column: str, array: Array
) -> Mapping[Tile, list[tuple[Placed, Floats]]]:
    """A tile has several chunks if later replicas have longer rows than the first. Each comes
    with the batches that reach it, and a view of what each has in it."""
    chunks, extents = defaultdict(list), array.chunks[len(tile) :]
    for part in parts:
        values = part.batch.summary.get(column, part.batch.observed.get(column))
        if values is not None:
            for index in _indices(values.shape[1:], extents):
                chunks[*tile, *index].append((part, values[:, *spans(index, extents)]))
    return chunks


def _indices(shape: tuple[int, ...], extents: tuple[int, ...]) -> Iterator[Tile]:
    """Those of all chunks that cover this shape."""
    counts = map(chunk_count, shape, extents)
    return itertools.product(*map(range, counts))


def spans(index: Tile, extents: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(k * size, (k + 1) * size) for k, size in zip(index, extents, strict=True))
