"""The group of the replicas that have one N and d: a log of their stretches, and their states."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._model.schema import WALKERS
from .._model.trace import Level
from .._run.batch import Batch, empty_summary
from .._util.arrays import Ints, ranges, starts_of
from . import _layout as layout
from ._chunks import Array, GrowingArray
from ._grid import Arrangement, Grid
from ._stored_array import StoredArray
from ._stored_steps import StoredSteps

#: The entries of a stretch in the log. Its replica's position on each axis follows them.
ENTRIES = ("first", "last", "status", "best_step", "state_count", "trace_count")
#: Walkers are compressed, which removes their padding, unless the first batch has so many bytes.
_BYTES_WITHOUT_PADDING = 1 << 20
#: Replicas may be added later, so chunks are never cut to fit a very small ensemble.
_FEWEST_BYTES = 1 << 14
#: In xarray's tree, the root's dimensions and coordinates hold in every group.
_NOT_THE_ROOTS = {"step": "state_step", "dim": "axis"}


def folder_of(size: tuple[int, int]) -> str:
    return "walkers-{}x{}".format(*size)


def name_in_group(name: str, axes: Collection[str]) -> str:
    """What a group calls an array or a dimension of a run."""
    name = _NOT_THE_ROOTS.get(name, name)
    while name in axes:
        name += "_"
    return name


def array_names(record: Level, observes: bool) -> list[str]:
    return ["log", "best", *layout.kept_arrays(record, observes)]


def new_arrays(grid: Grid, arrangement: Arrangement, first: Batch) -> dict[str, Array]:
    """A group's empty arrays, by their names in a run. They are cut to suit its `first` batch."""
    (n, d), plan, axes = first.size, grid.plan, arrangement.order
    replicas, entries = grid.sizes[first.size], [*ENTRIES, *axes]
    log = Array.of_rows("log", ("stretch", "entry"), "int64", replicas, (len(entries),))
    best = Array.of_rows("best", ("stretch", "value_and_x"), "float64", replicas, (1 + d,))
    arrays = [replace(log, attributes={"entries": entries}), best]
    for name in layout.kept_arrays(plan.record, bool(grid.observables)):
        arrays.append(layout.empty_array(name, n, d, 0, replicas * (plan.slot(plan.last) + 1)))
    is_large = sum(rows.nbytes for rows in first.walkers.values()) >= _BYTES_WITHOUT_PADDING

    def in_group(array: Array) -> Array:
        rows, *row = array.chunks
        fewest_rows = _FEWEST_BYTES // (math.prod(row) * array.dtype.itemsize)
        return replace(
            array,
            name=f"{folder_of(first.size)}/{name_in_group(array.name, axes)}",
            dimensions=tuple(name_in_group(dimension, axes) for dimension in array.dimensions),
            chunks=(max(rows, fewest_rows), *row),
            compressed=not (is_large and "walker" in array.dimensions),
        )

    return {array.name: in_group(array) for array in arrays}


def append_batch(
    arrays: Mapping[str, GrowingArray], batch: Batch, arrangement: Arrangement
) -> tuple[int, int]:
    """Returns the rows at which the batch's states and its recorded steps begin."""
    lengths = {name: array.length for name, array in arrays.items()}
    entries = [getattr(batch, name) for name in ENTRIES]
    arrays["log"].append(np.column_stack([*entries, *arrangement.positions(batch.replica)]))
    arrays["best"].append(np.column_stack([batch.best_value, batch.best_x]))
    if "step" in arrays:
        arrays["step"].append(batch.kept_steps)
    for name, rows in batch.walkers.items():
        arrays[name].append(rows)
    for step in batch.traces:
        for name, rows in layout.step_rows(step):
            arrays[name].append(rows)
    return lengths.get("step", 0), lengths.get("traced_step", 0)


class Group:
    """A group as it is stored. Its `arrays` go by their names in a run."""

    def __init__(self, size: tuple[int, int], arrays: Mapping[str, StoredArray]) -> None:
        self.size, self.arrays = size, arrays
        self._steps = StoredSteps(arrays)

    def batch(self, replica: Ints, entries: Ints, shapes: Mapping[str, tuple[int, ...]]) -> Batch:
        """The stretches that still count, with room for their summary and for observables of these
        `shapes`. `entries` has the log's `ENTRIES`, and `replica` the owner of each of its rows."""
        log = dict(zip(ENTRIES, entries.T, strict=True))
        live = still_count(replica, log["first"])
        states = ranges(starts_of(log["state_count"])[live], log["state_count"][live])
        traced = ranges(starts_of(log["trace_count"])[live], log["trace_count"][live])
        own = {name: column[live] for name, column in log.items()}
        own["status"] = own["status"].astype(np.int8)
        best = np.asarray(self.arrays["best"])[live]
        batch = Batch(
            **own,
            size=self.size,
            replica=replica[live],
            unobserved=np.zeros(len(live), np.bool_),
            best_value=best[:, 0],
            best_x=best[:, 1:],
            summary=empty_summary(int((own["last"] - own["first"]).sum()), self.size),
            kept_steps=np.asarray(self.arrays["step"])[states] if len(states) else states,
            observed={name: np.full((len(states), *row), np.nan) for name, row in shapes.items()},
        )
        return self.with_states(batch, states, traced)

    def with_states(self, batch: Batch, states: Ints, traced: Ints) -> Batch:
        """The batch with these rows as its walkers and its recorded steps, which stay on disk."""
        names = [name for name in WALKERS if name in self.arrays]
        walkers: dict[str, Any] = {name: self.arrays[name].select(states) for name in names}
        return replace(batch, walkers=walkers, traces=self._steps.select(traced))


def still_count(replica: Ints, first: Ints) -> Ints:
    """The indices of the stretches that count. One from step 0 voids its replica's earlier ones."""
    if not len(replica):
        return replica
    owner = replica - replica.min()
    latest_start = np.zeros(owner.max() + 1, np.int64)
    starts = np.flatnonzero(first == 0)
    np.maximum.at(latest_start, owner[starts], starts)
    return np.flatnonzero(np.arange(len(replica)) >= latest_start[owner])
