"""The group of the replicas that have one N and d: a log of their stretches, and their states."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._model.schema import WALKERS
from .._run.batch import Batch, empty_summary
from .._util.arrays import Ints, ranges, starts_of
from . import _layout as layout
from ._chunks import Array, GrowingArray
from ._files import Directory
from ._grid import Arrangement, Grid
from ._stored_array import StoredArray, in_pieces
from ._stored_steps import StoredSteps

#: The entries of a stretch in the log. Its replica's position on each axis follows them.
ENTRIES = ("first", "last", "status", "best_step", "state_count", "trace_count")
#: Walkers are compressed, which removes their padding, unless the first batch has so many bytes.
_BYTES_WITHOUT_PADDING = 1 << 20
#: Replicas may be added later, so chunks are never cut to fit a very small ensemble.
_FEWEST_BYTES = 1 << 14
#: In xarray's tree, the root's dimensions and coordinates hold in every group.
_NOT_THE_ROOTS = {"step": "state_step", "dim": "axis"}


class Start(NamedTuple):
    """The first of a batch's kept states in its group, and the first of its recorded steps."""

    state: int
    traced: int


def folder_of(size: tuple[int, int]) -> str:
    return "walkers-{}x{}".format(*size)


def name_in_group(name: str, axes: Collection[str]) -> str:
    """What a group calls an array or a dimension of a run."""
    name = _NOT_THE_ROOTS.get(name, name)
    while name in axes:
        name += "_"
    return name


def array_names(record: Any, observes: bool) -> list[str]:
    return ["log", "best", *layout.kept_arrays(record, observes)]


class Log:
    """The arrays of one group, being written."""

    def __init__(
        self,
        directory: Directory,
        grid: Grid,
        arrangement: Arrangement,
        first: Batch,
        kept: Mapping[str, Array],
        replaced: Mapping[str, Array],
    ) -> None:
        """It goes on from the `kept` arrays. New ones are cut to suit its `first` batch."""
        self._arrangement = arrangement
        self._arrays: dict[str, GrowingArray] = {}
        for name in array_names(grid.plan.record, bool(grid.observables)):
            new = self._new_array(name, grid, first)
            array = kept.get(new.name) or new.replacing(replaced.get(new.name))
            self._arrays[name] = GrowingArray(directory, array)

    def add(self, batch: Batch) -> Start:
        arrays = self._arrays
        lengths = {name: array.length for name, array in arrays.items()}
        entries = [getattr(batch, name) for name in ENTRIES]
        arrays["log"].append(
            np.column_stack([*entries, *self._arrangement.positions(batch.replica)])
        )
        arrays["best"].append(np.column_stack([batch.best_value, batch.best_x]))
        if "step" in arrays:
            arrays["step"].append(batch.kept_steps)
        for name, values in batch.walkers.items():
            for piece in in_pieces(values):
                arrays[name].append(piece)
        for step in batch.traces:
            for name, rows in layout.step_rows(step):
                arrays[name].append(rows)
        return Start(lengths.get("step", 0), lengths.get("traced_step", 0))

    def stage(self) -> list[Array]:
        return [array.stage() for array in self._arrays.values()]

    def _new_array(self, name: str, grid: Grid, first: Batch) -> Array:
        (n, d), plan, axes = first.size, grid.plan, self._arrangement.order
        replicas = grid.sizes[first.size]
        if name == "log":
            entries = [*ENTRIES, *axes]
            array = Array.of_rows(name, ("stretch", "entry"), "int64", replicas, (len(entries),))
            array = replace(array, attributes={"entries": entries})
        elif name == "best":
            array = Array.of_rows(name, ("stretch", "value_and_x"), "float64", replicas, (1 + d,))
        else:
            array = layout.empty_array(name, n, d, 0, replicas * (plan.slot(plan.last) + 1))
        rows, *row = array.chunks
        fewest_rows = _FEWEST_BYTES // (math.prod(row) * array.dtype.itemsize)
        is_large = sum(rows.nbytes for rows in first.walkers.values()) >= _BYTES_WITHOUT_PADDING
        return replace(
            array,
            name=f"{folder_of(first.size)}/{name_in_group(name, axes)}",
            dimensions=tuple(name_in_group(dimension, axes) for dimension in array.dimensions),
            chunks=(max(rows, fewest_rows), *row),
            compressed=not (is_large and "walker" in array.dimensions),
        )


def read_log(
    size: tuple[int, int],
    log: Mapping[str, Ints],
    replica: Ints,
    arrays: Mapping[str, StoredArray],
    shapes: Mapping[str, tuple[int, ...]],
) -> Batch:
    """The stretches that still count, with room for their summary and their observables."""
    live = still_count(replica, log["first"])
    best = np.asarray(arrays["best"])[live]
    states, traced = (
        ranges(starts_of(log[name])[live], log[name][live])
        for name in ("state_count", "trace_count")
    )
    first, last = log["first"][live], log["last"][live]
    batch = Batch(
        size=size,
        replica=replica[live],
        first=first,
        last=last,
        status=log["status"][live].astype(np.int8),
        unobserved=np.zeros(len(best), np.bool_),
        best_step=log["best_step"][live],
        best_value=best[:, 0],
        best_x=best[:, 1:],
        state_count=log["state_count"][live],
        trace_count=log["trace_count"][live],
        summary=empty_summary(int((last - first).sum()), size),
        kept_steps=np.asarray(arrays["step"])[states] if "step" in arrays else states,
        observed={name: np.full((len(states), *shape), np.nan) for name, shape in shapes.items()},
    )
    return with_states(batch, arrays, states, StoredSteps(arrays).select(traced))


def with_states(
    batch: Batch, arrays: Mapping[str, StoredArray], states: Ints, traces: StoredSteps
) -> Batch:
    """The batch with these rows of a group as its walkers, which stay on disk."""
    walkers: Any = {name: arrays[name].select(states) for name in WALKERS if name in arrays}
    return replace(batch, walkers=walkers, traces=traces if len(traces) else ())


def still_count(replica: Ints, first: Ints) -> Ints:
    """The indices of the stretches that count. One from step 0 voids its replica's earlier ones."""
    if not len(replica):
        return replica
    owner = replica - replica.min()
    latest_start = np.zeros(owner.max() + 1, np.int64)
    starts = np.flatnonzero(first == 0)
    np.maximum.at(latest_start, owner[starts], starts)
    return np.flatnonzero(np.arange(len(replica)) >= latest_start[owner])
