"""Writes a grid of replicas: labels and columns at the root, and a log for each size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import STATUSES
from .._model.schema import FIGURES
from .._run.batch import EXTINCT, UNFINISHED, Batch
from .._util.arrays import Ints, corner
from . import _layout as layout
from ._chunks import Array, GrowingArray
from ._commits import Header
from ._grid import Arrangement, Grid
from ._logs import append_batch, folder_of, new_arrays
from ._reader import Reader
from ._store import Store
from ._tiles import Placement, TiledColumn, blocks_of, chunk_extents, spans
from ._writer import Fingerprints, Writer

#: Chunks span all steps if the replicas have at most so many together.
_FEW_STEPS = 1 << 17
#: Otherwise they span this many, or that times a power of 4 that covers the first replicas' lives.
_SHORTEST_CHUNK = 64
#: A status takes about as long to write as so many numbers.
_NUMBERS_A_STATUS = 8
_FEWEST_LABELS = 1024


def migrate(store: Store, grid: Grid, old: Reader, batches: Sequence[Batch]) -> None:
    """Writes the replicas of an earlier format anew. The old files go once that is committed."""
    writer = GridWriter(store, grid, old.arrangement, lambda is_last: None, replaces=False)
    for batch in batches:
        writer.write(batch)
    writer.commit_all()
    store.remove_first_format()


class GridWriter(Writer):
    """Takes the batches of many replicas."""

    def __init__(
        self,
        store: Store,
        grid: Grid,
        arrangement: Arrangement,
        fingerprints: Fingerprints,
        earlier: Sequence[Batch] | None = None,
        *,
        replaces: bool,
    ) -> None:
        """It goes on from the store's `earlier` batches, which are numbered as in `grid`."""
        header = None if earlier is None else store.header
        count = arrangement.replicas.size
        super().__init__(store, grid.plan, count, fingerprints, header, replaces=replaces)
        self._grid, self._arrangement = grid, arrangement
        self._names = dict(header.notes["observables"] if header else grid.observables)
        self._columns: dict[str, TiledColumn] = {}
        self._groups: dict[tuple[int, int], dict[str, Array]] = {}
        #: By group, the shape of each observable that has had a value.
        self._shapes: dict[str, dict[str, tuple[int, ...]]] = {}
        #: The most steps that each replica has had in the store, though it may have started over.
        self._furthest = np.zeros(count, np.int64)
        #: The batches whose figures and observables are not yet drafted.
        self._pending: list[Batch] = []
        #: For each batch, the rows that its group's states and recorded steps had before it.
        self._starts: list[tuple[int, int]] = []
        for batch in earlier or ():
            self.follow(batch)
        self.archives["outline"] = store.directory.write_archive("outline", grid.description)
        self.archives["order"] = store.directory.write_archive("order", arrangement.to_archive())
        if header is not None and header.arrays["status"].shape != arrangement.shape:
            # This fixes the places of the new labels before any reader can see them.
            self.commit_archives(header)
        self._write_labels()
        self._status = self._status_array()
        # A commit that was killed may have left statuses that are ahead of the log.
        blocks = map(self._status.index_of, self._status.keys_in(store.directory))
        self._outdated_statuses = set(blocks)

    def add(self, batch: Batch) -> Batch:
        """Returns the batch without what the store will give back."""
        self.write(batch)
        return batch if self.is_waiting else replace(batch, walkers={}, traces=())

    def finish(self, added: Sequence[Batch]) -> list[Batch]:
        """Commits all, and returns the batches that were `added` with their states on disk."""
        self.commit_all()
        if self.is_waiting or self.store.header is None:
            return list(added)
        self.store.remove_first_format()
        reader = Reader(self.store.header)
        groups = {size: reader.group(size) for size in self._groups}
        stored = []
        for batch, (state, traced) in zip(added, self._starts, strict=True):
            states = state + np.arange(len(batch.kept_steps))
            steps = traced + np.arange(batch.trace_count.sum())
            stored.append(groups[batch.size].with_states(batch, states, steps))
        return stored

    def can_finish(self, added: Sequence[Batch]) -> bool:
        """Whether an exception has left it whole, with just these batches."""
        self.wait()
        return self.is_sound and len(added) == len(self._starts)

    def write_rows(self, batch: Batch) -> None:
        if batch.size not in self._groups:
            self._groups[batch.size] = new_arrays(self._grid, self._arrangement, batch)
        arrays = {name: self.open(array) for name, array in self._groups[batch.size].items()}
        self._starts.append(append_batch(arrays, batch, self._arrangement))
        self._pending.append(replace(batch, walkers={}, traces=(), snapshots={}))

    def follow(self, batch: Batch) -> None:
        super().follow(batch)
        np.maximum.at(self._furthest, batch.replica, batch.last)
        shapes = self._shapes.setdefault(folder_of(batch.size), {})
        shapes |= {name: values.shape[1:] for name, values in batch.observed.items()}

    def stage_rows(self) -> Header:
        plan = self.plan
        lengths = self._extend_time()
        arrays = [array for name, array in self.kept.items() if "/" in name]
        arrays += [array.stage() for array in self.growing.values()]
        arrays += self._stage_columns(lengths)
        # The status goes last, so that no reader finds it ahead of the rows.
        arrays.append(self._stage_status())
        self._pending = []
        notes = {
            "plan": [plan.last, plan.record, plan.every],
            "observables": self._names,
            "sizes": list(self._grid.sizes),
            "shapes": {folder: dict(shapes) for folder, shapes in self._shapes.items()},
        }
        return self.header(dict(self._grid.attributes), arrays, notes)

    def _write_labels(self) -> None:
        grid = self._grid
        along = {axis: (axis, labels) for axis, labels in grid.labels.items()}
        for name, (axis, values) in {**along, **grid.coordinates}.items():
            data_type = "string" if values.dtype == object else values.dtype.name
            array = Array.of_rows(name, [axis], data_type, max(len(values), _FEWEST_LABELS))
            self._write_whole(array, values[self._arrangement.order[axis]])
        for array, values in layout.schedule_arrays(self.plan.schedule):
            self._write_whole(array, values)

    def _write_whole(self, new: Array, values: NDArray[Any]) -> None:
        """The rows that were there get the same values again."""
        kept = self.kept.pop(new.name, None)
        # Labels of another type, such as a fraction among whole numbers, need a new array.
        if kept is not None and kept.data_type == new.data_type:
            self.kept[new.name] = replace(kept, shape=new.shape)
        self.open(replace(new, compressed=True)).append(values)

    def _extend_time(self) -> dict[str, int]:
        """Returns the length of both axes of time. They stay empty until a replica has begun, so
        that chunks can be cut to suit the first lives."""
        plan, has_begun = self.plan, bool(self._shapes)

        def axis(name: str) -> GrowingArray:
            array = Array.of_rows(name, [name], "int64", plan.last + 1)
            return self.open(replace(array, compressed=True))

        steps = axis("step")
        if has_begun:
            steps.append(np.arange(steps.length, self.standing.horizon) + 1)
        kept_count = plan.slot(steps.length) + 1 if has_begun else 0
        if self._names:
            kept = axis("kept_step")
            kept.append(plan.kept_steps(np.arange(kept.length, kept_count)))
        return {"step": steps.length, "kept_step": kept_count}

    def _stage_columns(self, lengths: dict[str, int]) -> list[Array]:
        standing, rows = self.standing, self._row_shapes()
        placement = Placement(self._arrangement, self.plan, self._pending)
        steps = np.where(standing.status == EXTINCT, standing.steps_taken, self._furthest)
        lives: dict[str, Ints] = {"step": steps, "kept_step": self.plan.slot(steps) + 1}
        arrays = []
        for column in (*FIGURES, *self._names):
            time = "step" if column in FIGURES else "kept_step"
            shape = (*self._arrangement.shape, lengths[time], *rows.get(column, ()))
            if column in rows and lengths[time]:
                tiled = self._tiled(column, shape)
                arrays.append(tiled.stage(placement, standing, lives[time], shape))
            elif not lengths[time] or standing.finished.all():
                arrays.append(self._placeholder(column, shape))
        return arrays

    def _row_shapes(self) -> dict[str, tuple[int, ...]]:
        """For each column that has had a value, the shape that holds any of its rows."""
        d = max(d for _, d in self._grid.sizes)
        rows = {name: column.row_shape(0, d) for name, column in FIGURES.items()}
        for shapes in self._shapes.values():
            for name, shape in shapes.items():
                rows[name] = tuple(map(max, rows.get(name, shape), shape))
        return rows

    def _tiled(self, column: str, shape: tuple[int, ...]) -> TiledColumn:
        if column not in self._columns:
            array = self.kept.get(self._names.get(column, column))
            if array is None or not array.compressed:
                steps = self._steps_a_chunk()
                length = steps if column in FIGURES else self.plan.slot(steps) + 1
                array = self._column_array(column, shape, length)
                # It has no rows yet, so no file that happens to be there is taken for its own.
                array = self.replacing(replace(array, compressed=True, shape=(0, *shape[1:])))
            self._columns[column] = TiledColumn(self.store.directory, column, array)
        return self._columns[column]

    def _placeholder(self, column: str, shape: tuple[int, ...]) -> Array:
        """A column that has no values yet, and no chunks. No other column is uncompressed."""
        array = self._column_array(column, shape, 1)
        old = self.store.header.arrays.get(array.name) if self.store.header else None
        if old is not None and not old.compressed:
            return replace(array, keys=old.keys)
        return self.replacing(array)

    def _column_array(self, column: str, shape: tuple[int, ...], length: int) -> Array:
        name, across = self._names.get(column, column), self._arrangement.shape
        row = shape[len(across) + 1 :]
        later, attributes = layout.column_in_grid(column, name, len(row))
        dimensions = (*self._arrangement.order, *later)
        chunks = chunk_extents(across, length, row)
        return Array(name, dimensions, "float64", shape, chunks, attributes=attributes)

    def _steps_a_chunk(self) -> int:
        planned, taken = self.plan.last, self.standing.steps_taken
        if planned * len(taken) <= _FEW_STEPS:
            return planned
        # A replica that is under way is taken to live as long again, and more.
        expected = np.where(self.standing.status == UNFINISHED, 4 * taken, taken)
        mean_life = expected.sum() / max(1, np.count_nonzero(taken))
        steps = _SHORTEST_CHUNK
        while steps < mean_life:
            steps *= 4
        return min(steps, planned)

    def _status_array(self) -> Array:
        axes, shape = tuple(self._arrangement.order), self._arrangement.shape
        chunks = chunk_extents(shape, _NUMBERS_A_STATUS, ())[:-1]
        new = Array("status", axes, "string", shape, chunks, compressed=True, fill="unfinished")
        # This is how xarray learns that an array along an axis of another name is a coordinate.
        names = " ".join(self._grid.coordinates)
        attributes = {"coordinates": names} if names else {}
        array = self.kept.get("status") or self.replacing(new)
        return replace(array, shape=shape, attributes=attributes)

    def _stage_status(self) -> Array:
        array, arrangement = self._status, self._arrangement
        blocks, self._outdated_statuses = self._outdated_statuses, set()
        for batch in self._pending:
            blocks.update(block for block, _ in blocks_of(arrangement, batch.replica, array.chunks))
        texts = np.array(STATUSES, object)
        for block in blocks:
            codes = self.standing.status[arrangement.replicas[spans(block, array.chunks)]]
            chunk = np.full(array.chunks, UNFINISHED)
            chunk[corner(codes.shape)] = codes
            self.store.directory.write(array.key(*block), *array.encode(texts[chunk]))
        return array
