"""The arrays of a grid of replicas: labels and columns at the root, and a log for each size."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import STATUSES
from .._model.schema import FIGURES
from .._run.batch import EXTINCT, UNFINISHED, Batch
from .._run.standing import Standing
from .._util.arrays import corner
from . import _layout as layout
from ._chunks import Array, GrowingArray
from ._commits import Header, Kind
from ._files import Directory
from ._grid import Arrangement, Grid
from ._logs import Log, Start, folder_of
from ._tiles import Placement, TiledColumn, blocks_of, chunk_extents, spans
from ._writer import Contents

#: Chunks span all steps if the replicas have at most so many together.
_FEW_STEPS = 1 << 17
#: Otherwise they span this many, or that times a power of 4 that covers the first replicas' lives.
_SHORTEST_CHUNK = 64
#: A status takes about as long to write as so many numbers.
_NUMBERS_A_STATUS = 8
_FEWEST_LABELS = 1024


class GridArrays:
    """The `Layout` of many replicas."""

    kind: Kind = "ensemble"

    def __init__(
        self,
        directory: Directory,
        grid: Grid,
        arrangement: Arrangement,
        previous: Header | None,
        earlier: Sequence[Batch] | None,
    ) -> None:
        """It goes on from `previous` if it is given the `earlier` batches, and else replaces it."""
        self._directory, self._grid, self._arrangement = directory, grid, arrangement
        self.plan = grid.plan
        self._old = dict(previous.arrays) if previous else {}
        self._kept = {} if earlier is None else dict(self._old)
        self._names = dict(grid.observables)
        if previous is not None and earlier is not None:
            self._names = dict(previous.notes["observables"])
        self._columns: dict[str, TiledColumn] = {}
        self._logs: dict[tuple[int, int], Log] = {}
        self._lists: dict[str, GrowingArray] = {}
        #: By group, the shape of each observable that has had a value.
        self._shapes: dict[str, dict[str, tuple[int, ...]]] = {}
        #: The most steps that each replica has had in the store, though it may have started over.
        self._furthest = np.zeros(arrangement.replicas.size, np.int64)
        self._horizon = self._kept["step"].shape[0] if self._kept else 0
        self._pending: list[Batch] = []
        #: Where the states of each added batch begin.
        self.starts: list[Start] = []
        for batch in earlier or ():
            self._note(batch)
        self.archives = {
            "outline": directory.write_archive("outline", grid.description),
            "order": directory.write_archive("order", arrangement.to_archive()),
        }

    def add(self, batch: Batch) -> None:
        if batch.size not in self._logs:
            about = self._grid, self._arrangement, batch, self._kept, self._old
            self._logs[batch.size] = Log(self._directory, *about)
        self.starts.append(self._logs[batch.size].add(batch))
        self._note(batch)
        self._pending.append(replace(batch, walkers={}, traces=(), snapshots={}))

    def wait(self) -> None:
        """It writes nothing in the background."""

    def stage(self, standing: Standing, is_broken_off: bool) -> Contents:
        plan, is_first = self.plan, not self._lists
        is_under_way = bool(self._shapes)
        # The axes of time stay empty until there are lives to cut the chunks by.
        if is_under_way:
            self._horizon = max(self._horizon, standing.horizon)
        kept_count = plan.slot(self._horizon) + 1 if is_under_way or self._horizon else 0
        if is_first:
            self._write_labels()
        self._extend("step", np.arange(self._lists["step"].length, self._horizon) + 1)
        if self._names:
            slots = np.arange(self._lists["kept_step"].length, kept_count)
            self._extend("kept_step", plan.kept_steps(slots))

        arrays = [array for name, array in self._kept.items() if "/" in name]
        arrays += [array for log in self._logs.values() for array in log.stage()]
        arrays += [array.stage() for array in self._lists.values()]
        arrays += self._stage_columns(standing, kept_count)
        # The status goes last, so that no reader finds it ahead of the rows.
        arrays.append(self._stage_status(standing, is_first))
        if kept_count:
            self._pending = []
        self._old |= {array.name: array for array in arrays}
        notes = {
            "plan": [plan.last, plan.record, plan.every],
            "observables": self._names,
            "sizes": [*self._grid.sizes],
            "shapes": {folder: dict(shapes) for folder, shapes in self._shapes.items()},
        }
        return Contents(self._grid.attributes, arrays, self.archives, notes)

    def _note(self, batch: Batch) -> None:
        np.maximum.at(self._furthest, batch.replica, batch.last)
        shapes = self._shapes.setdefault(folder_of(batch.size), {})
        shapes |= {name: values.shape[1:] for name, values in batch.observed.items()}

    def _write_labels(self) -> None:
        """They are written whole. Those that were there get the same values again."""
        grid, order = self._grid, self._arrangement.order
        along = {axis: (axis, labels) for axis, labels in grid.labels.items()}
        for name, (axis, values) in (along | dict(grid.coordinates)).items():
            data_type = "string" if values.dtype == object else values.dtype.name
            array = Array.of_rows(name, [axis], data_type, max(len(values), _FEWEST_LABELS))
            self._open_list(array, from_start=True)
            self._extend(name, values[order[axis]])
        for array, values in layout.schedule_arrays(self.plan.schedule):
            self._open_list(array, from_start=True)
            self._extend(array.name, values)
        for name in ["step", "kept_step"] if self._names else ["step"]:
            array = Array.of_rows(name, [name], "int64", self.plan.last + 1)
            self._open_list(array, from_start=False)

    def _open_list(self, new: Array, *, from_start: bool) -> None:
        array = replace(new, compressed=True).replacing(self._old.get(new.name))
        kept = self._kept.get(new.name)
        # Labels of another type, such as a fraction among whole numbers, need a new array.
        if kept is not None and kept.data_type == new.data_type:
            array = replace(kept, shape=new.shape) if from_start else kept
        self._lists[new.name] = GrowingArray(self._directory, array)

    def _extend(self, name: str, values: NDArray[Any]) -> None:
        self._lists[name].append(values)

    def _stage_columns(self, standing: Standing, kept_count: int) -> list[Array]:
        placement = Placement(self._arrangement, self.plan, self._pending)
        steps = np.where(standing.status == EXTINCT, standing.steps_taken, self._furthest)
        lives = {"step": steps, "kept_step": self.plan.slot(steps) + 1}
        lengths = {"step": self._horizon, "kept_step": kept_count}
        rows = self._row_shapes()
        arrays = []
        for column in (*FIGURES, *self._names):
            time = "step" if column in FIGURES else "kept_step"
            shape = (*self._arrangement.shape, lengths[time], *rows.get(column, ()))
            if column in rows and lengths[time]:
                tiled = self._tiled(column, shape, standing)
                arrays.append(tiled.stage(placement, standing, lives[time], shape))
            elif not lengths[time] or standing.finished.all():
                arrays.append(self._without_chunks(column, shape))
        return arrays

    def _row_shapes(self) -> dict[str, tuple[int, ...]]:
        """For each column that has had a value, the shape that holds any of its rows."""
        d = max(d for _, d in self._grid.sizes)
        rows = {name: column.row_shape(0, d) for name, column in FIGURES.items()}
        for shapes in self._shapes.values():
            for name, shape in shapes.items():
                rows[name] = tuple(map(max, rows.get(name, shape), shape))
        return rows

    def _tiled(self, column: str, shape: tuple[int, ...], standing: Standing) -> TiledColumn:
        if column not in self._columns:
            name = self._names.get(column, column)
            array = self._kept.get(name)
            if array is None or not array.compressed:
                steps = self._steps_a_chunk(standing)
                length = steps if column in FIGURES else self.plan.slot(steps) + 1
                array = replace(self._column_array(column, shape, length), compressed=True)
                # It has no rows yet, so no file that happens to be there is taken for its own.
                array = replace(array, shape=(0, *shape[1:])).replacing(self._old.get(name))
            self._columns[column] = TiledColumn(self._directory, column, array)
        return self._columns[column]

    def _without_chunks(self, column: str, shape: tuple[int, ...]) -> Array:
        """It stands in until the column has values. It alone among columns is not compressed."""
        array = self._column_array(column, shape, 1)
        old = self._old.get(array.name)
        if old is not None and not old.compressed:
            return replace(array, keys=old.keys)
        return array.replacing(old)

    def _column_array(self, column: str, shape: tuple[int, ...], length: int) -> Array:
        name, across = self._names.get(column, column), self._arrangement.shape
        row = shape[len(across) + 1 :]
        dimensions = (*self._arrangement.order, *later_dimensions(column, name, len(row)))
        chunks = chunk_extents(across, length, row)
        return Array(name, dimensions, "float64", shape, chunks, attributes=attributes_of(column))

    def _steps_a_chunk(self, standing: Standing) -> int:
        planned, taken = self.plan.last, standing.steps_taken
        if planned * len(taken) <= _FEW_STEPS:
            return planned
        # A replica that is under way is taken to live as long again, and more.
        expected = np.where(standing.status == UNFINISHED, 4 * taken, taken)
        mean_life = expected.sum() / max(1, np.count_nonzero(taken))
        steps = _SHORTEST_CHUNK
        while steps < mean_life:
            steps *= 4
        return min(steps, planned)

    def _stage_status(self, standing: Standing, is_first: bool) -> Array:
        arrangement, shape = self._arrangement, self._arrangement.shape
        if "status" not in self._kept:
            chunks = chunk_extents(shape, _NUMBERS_A_STATUS, ())[:-1]
            new = Array("status", tuple(arrangement.order), "string", shape, chunks)
            new = replace(new, compressed=True, fill=STATUSES[UNFINISHED])
            self._kept["status"] = new.replacing(self._old.get("status"))
        # This is how xarray learns that an array along an axis of another name is a coordinate.
        names = " ".join(self._grid.coordinates)
        attributes: Mapping[str, str] = {"coordinates": names} if names else {}
        array = replace(self._kept["status"], shape=shape, attributes=attributes)

        changed = [batch.replica for batch in self._pending]
        if is_first:
            # A commit that was killed may have left statuses that are ahead of the log.
            files = filter(array.owns, self._directory.listing("status"))
            corners = (np.multiply(array.index_of(file), array.chunks) for file in files)
            changed += [arrangement.replicas[tuple(position)][None] for position in corners]
        replicas = np.concatenate([self._furthest[:0], *changed])
        texts = np.array(STATUSES, object)
        for block, _ in blocks_of(arrangement, replicas, array.chunks):
            codes = standing.status[arrangement.replicas[spans(block, array.chunks)]]
            chunk = np.full(array.chunks, UNFINISHED)
            chunk[corner(codes.shape)] = codes
            self._directory.write(array.key(*block), *array.encode(texts[chunk]))
        return array


def later_dimensions(column: str, variable: str, row_axes: int) -> list[str]:
    """The dimensions of a figure or an observable that follow the grid's."""
    if column in FIGURES:
        return ["step", *FIGURES[column].dimensions]
    return ["kept_step", *layout.own_dimensions(variable, row_axes)]


def attributes_of(column: str) -> dict[str, str]:
    return {} if column in FIGURES else {layout.OBSERVABLE: column}
