"""The arrays at the root of an ensemble's store, which are the ones that xarray opens.

Each figure and observable is an array over the sweep's axes, the seeds and time. Its chunks are
compressed, and those that no replica has reached are not written, so padding costs next to nothing.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._core import STATUSES
from .._model.schema import FIGURES
from .._run.batch import EXTINCT, UNFINISHED, Batch
from .._util.arrays import Floats, Ints, corner, groups_of, ranges
from ..storage import _layout as layout
from ..storage._arrays import Array, GrowingArray
from ..storage._files import Directory
from . import _exports
from ._batch import COUNTS, VOID
from ._outline import Outline
from ._table import Table

#: The index of a chunk along the sweep's axes, the seeds and time.
Tile: TypeAlias = tuple[int, ...]

_NUMBERS_A_CHUNK = 1 << 17
_STATUSES_A_CHUNK = 1 << 14
#: Chunks span at least this many steps, or that times a power of 4 that covers the mean life.
_SHORTEST_CHUNK = 64


class Placed(NamedTuple):
    """The `rows` of a batch that belong to a tile, and their flat `places` in it."""

    rows: Ints
    places: Ints


def place_rows(
    outline: Outline, batch: Batch, column: str, chunks: tuple[int, ...]
) -> Iterator[tuple[Tile, Placed]]:
    """Sorts the rows that a batch has of a column into tiles, whose extents are `chunks`."""
    if column in FIGURES:
        counts = batch.last - batch.first
        slots = ranges(batch.first, counts)
        used = np.repeat(batch.replica != VOID, counts)
    else:
        counts, slots = batch.state_count, outline.plan.slot(batch.kept_steps)
        used = np.repeat(batch.replica != VOID, counts) & outline.plan.is_kept(batch.kept_steps)
    *across, length = chunks[: len(outline.shape) + 1]
    grid = [-(-size // extent) for size, extent in zip(outline.shape, across, strict=True)]
    index = np.unravel_index(np.maximum(batch.replica, 0), outline.shape)
    outer, inner = zip(*map(np.divmod, index, across), strict=True)
    along, offset = np.divmod(slots, length)
    keys = along * math.prod(grid) + np.repeat(np.ravel_multi_index(outer, grid), counts)
    places = np.repeat(np.ravel_multi_index(inner, across) * length, counts) + offset
    for key, rows in groups_of(np.where(used, keys, -1)):
        if key >= 0:
            time, block = divmod(key, math.prod(grid))
            yield (*map(int, np.unravel_index(block, grid)), time), Placed(rows, places[rows])


def read_columns(root: Path, outline: Outline, arrays: Mapping[str, Array], batch: Batch) -> None:
    """Fills in a batch's summary and observables, for which it has room."""
    placed: dict[object, list[tuple[Tile, Placed]]] = {}
    for column, name in _exports.array_names(outline).items():
        if (target := {**batch.summary, **batch.observed}.get(column)) is None:
            continue
        array, axes = arrays[name], len(outline.shape) + 1
        if (key := (column in FIGURES, array.chunks[:axes])) not in placed:
            placed[key] = list(place_rows(outline, batch, column, array.chunks))
        for tile, (rows, places) in placed[key]:
            chunk = array.read(root, *tile).reshape(-1, *array.chunks[axes:])
            target[rows] = chunk[places, *corner(target.shape[1:])]


class GroupWriter:
    """Writes all arrays anew, and then keeps them up with the table."""

    def __init__(self, directory: Directory, table: Table, old: Mapping[str, Array]) -> None:
        """`old` has the arrays that these will replace."""
        self._directory, self._table = directory, table
        outline = table.outline
        self._layout = self._wanted_layout()
        axes, (steps, shapes) = [*outline.sweep, "seed"], self._layout
        self._columns: dict[str, Array] = {}
        for column, name in _exports.array_names(outline).items():
            shape = shapes[column]
            extents = [max(size, 1) for size in shapes[column]]
            most = max(1, _NUMBERS_A_CHUNK // math.prod(extents))
            length = max(1, min(table.slots(column, steps), most))
            array = Array(
                name,
                (*axes, *_exports.later_dimensions(column, name, len(shape))),
                "float64",
                (*outline.shape, 0, *shape),
                (*_extents(outline.shape, most // length), length, *extents),
                compressed=True,
                attributes=_exports.column_attributes(column),
            )
            self._columns[column] = array.replacing(old.get(name))
        extents = _extents(outline.shape, _STATUSES_A_CHUNK)
        status = Array("status", (*axes,), "string", outline.shape, (*extents,), compressed=True)
        self._status = replace(status, fill=STATUSES[UNFINISHED]).replacing(old.get("status"))

        def growing(array: Array, values: NDArray[Any]) -> GrowingArray:
            grown = GrowingArray(
                directory, replace(array, compressed=True).replacing(old.get(array.name))
            )
            grown.append(values)
            return grown

        self._lists = {a.name: growing(a, v) for a, v in layout.schedule_arrays(outline.schedule)}
        for name, labels in _exports.coordinates(outline.sweep, outline.seeds).items():
            data_type = "string" if labels.dtype == object else labels.dtype.name
            self._lists[name] = growing(Array.of_rows(name, [name], data_type, len(labels)), labels)
        for name in ("step", "kept_step")[: 1 + bool(outline.observables)]:
            array = Array.of_rows(name, [name], "int64", outline.steps + 1)
            self._lists[name] = growing(array, np.empty(0, np.int64))
        #: The chunks that are on disk, and those of them that hold only NaN, or only zeros.
        self._written: set[str] = set()
        self._blank: dict[tuple[str, object], set[str]] = defaultdict(set)
        self._batches_written = 0

    @property
    def fits(self) -> bool:
        """Whether its chunks still suit the replicas' lives and the observables' shapes."""
        steps, shapes = self._wanted_layout()
        return steps <= self._layout[0] and shapes == self._layout[1]

    def stage(self) -> dict[str, Array]:
        """Drafts what the table has gained, and returns the arrays as they then are."""
        table, arrays = self._table, {}
        batches = table.batches[self._batches_written :]
        placed: dict[object, dict[Tile, list[tuple[Batch, Placed]]]] = {}
        for column, array in self._columns.items():
            axes = len(table.outline.shape)
            if (key := (column in FIGURES, array.chunks[: axes + 1])) not in placed:
                placed[key] = self._changed_tiles(batches, column, array.chunks)
            for tile, parts in placed[key].items():
                if parts or column in COUNTS or array.key(*tile) in self._written:
                    self._write(column, tile, parts)
            # What no chunk covers lies beyond the end of a replica, where an extinct one counts 0.
            fill = 0.0 if column in COUNTS and table.finished.all() else None
            shape = (
                *array.shape[:axes],
                table.slots(column, table.horizon),
                *array.shape[axes + 1 :],
            )
            blank = frozenset(self._blank[column, fill])
            arrays[array.name] = replace(array, shape=shape, fill=fill, blank=blank)
        self._write_status(batches)
        steps = self._lists["step"]
        steps.append(np.arange(steps.length + 1, table.horizon + 1))
        if table.outline.observables:
            kept = self._lists["kept_step"]
            kept.append(table.kept_steps(kept.length))
        self._batches_written += len(batches)
        return arrays | {"status": self._status} | {k: a.stage() for k, a in self._lists.items()}

    def _wanted_layout(self) -> tuple[int, dict[str, tuple[int, ...]]]:
        """The steps that a chunk spans, and the shape of each column's rows."""
        table, outline = self._table, self._table.outline
        mean_life = table.steps_taken.sum() / max(1, np.count_nonzero(table.steps_taken))
        steps = _SHORTEST_CHUNK
        while steps < min(mean_life, _NUMBERS_A_CHUNK):
            steps *= 4
        sizes = set(outline.sizes[0])
        shapes = {name: table.row_shape(name, sizes) for name in (*FIGURES, *outline.observables)}
        return min(steps, outline.steps), shapes

    def _changed_tiles(
        self, batches: Sequence[Batch], column: str, chunks: tuple[int, ...]
    ) -> dict[Tile, list[tuple[Batch, Placed]]]:
        """The tiles that get rows, and the later ones of replicas that died or started over."""
        table, axes = self._table, len(self._table.outline.shape)
        tiles: dict[Tile, list[tuple[Batch, Placed]]] = defaultdict(list)
        for batch in batches:
            for tile, placed in place_rows(table.outline, batch, column, chunks):
                tiles[tile].append((batch, placed))
            ended = (batch.replica != VOID) & ((batch.status == EXTINCT) | (batch.last == 0))
            for block, places in self._blocks(batch.replica[ended], chunks[:axes]):
                longest = table.slots(
                    column, self._of_block(table.steps_taken, block, chunks).max()
                )
                first = table.slots(column, batch.last[ended][places].min()) // chunks[axes]
                for time in range(first, -(-longest // chunks[axes])):
                    tiles.setdefault((*block, time), [])
        return tiles

    def _write(self, column: str, tile: Tile, parts: list[tuple[Batch, Placed]]) -> None:
        table, array, axes = self._table, self._columns[column], len(tile)
        key = array.key(*tile)
        if key in self._written:
            chunk = array.read(self._directory.path, *tile)
        else:
            chunk = np.full(array.chunks, np.nan)
        flat = chunk.reshape(-1, *array.chunks[axes:])
        for batch, (rows, places) in parts:
            if (values := {**batch.summary, **batch.observed}.get(column)) is not None:
                flat[places, *corner(values.shape[1:])] = values[rows]

        taken = self._of_block(table.steps_taken, tile[:-1], array.chunks)
        inside: Floats = chunk[corner(taken.shape)]
        times = tile[-1] * array.chunks[axes - 1] + np.arange(array.chunks[axes - 1])
        if (lives := table.slots(column, taken)).min() <= times[-1]:
            beyond = times >= lives[..., None]
            inside[beyond] = np.nan
            if column in COUNTS:
                extinct = self._of_block(table.status, tile[:-1], array.chunks) == EXTINCT
                inside[beyond & extinct[..., None]] = 0
        self._directory.write(key, *array.encode(chunk))
        self._written.add(key)
        shown = inside[
            (slice(None),) * taken.ndim
            + (slice(max(1, table.slots(column, table.horizon) - times[0])),)
        ]
        for fill in (None, 0.0):
            is_blank = replace(array, fill=fill).is_blank(shown)
            if is_blank:
                self._blank[column, fill].add(key)
            else:
                self._blank[column, fill].discard(key)

    def _write_status(self, batches: Sequence[Batch]) -> None:
        array, names = self._status, np.array(STATUSES, object)
        replicas = np.concatenate([np.empty(0, np.int64), *(batch.replica for batch in batches)])
        for block, _ in self._blocks(replicas[replicas != VOID], array.chunks):
            codes = self._of_block(self._table.status, block, array.chunks)
            chunk = np.full(array.chunks, UNFINISHED)
            chunk[corner(codes.shape)] = codes
            self._directory.write(array.key(*block), *array.encode(names[chunk]))

    def _blocks(self, replicas: Ints, extents: tuple[int, ...]) -> Iterator[tuple[Tile, Ints]]:
        """The blocks of the sweep and the seeds that hold some replicas, and which each holds."""
        shape = self._table.outline.shape
        index = [
            i // extent
            for i, extent in zip(np.unravel_index(replicas, shape), extents, strict=True)
        ]
        for key, places in groups_of(np.ravel_multi_index(index, shape)):
            yield tuple(map(int, np.unravel_index(key, shape))), places

    def _of_block(
        self, values: NDArray[Any], block: Tile, extents: tuple[int, ...]
    ) -> NDArray[Any]:
        """The part that a block has of an array with an entry for each replica."""
        spans = (
            slice(k * extent, (k + 1) * extent) for k, extent in zip(block, extents, strict=False)
        )
        return values.reshape(self._table.outline.shape)[tuple(spans)]


def _extents(shape: tuple[int, ...], most: int) -> list[int]:
    """The extents of a block of at most so many replicas, which follow one another if they can."""
    extents: list[int] = []
    for size in reversed(shape):
        extents.insert(0, max(1, min(size, most)))
        most //= size
    return extents
