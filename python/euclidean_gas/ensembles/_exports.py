"""An ensemble as xarray and pandas have it. A store uses the same names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._core import STATUSES
from .._model.config import GasConfig
from .._model.schema import FIGURES
from .._model.trace import flat_columns
from .._util.arrays import Floats, Ints, ranges, starts_of
from .._util.extras import require
from ..storage import MARK, Grid, column_in_grid, observable_names, schedule_arrays
from ._design import RESERVED
from ._outline import Label, Outline, Point
from ._table import Table

if TYPE_CHECKING:
    import pandas
    import xarray


def objective_in_words(points: Iterable[Point]) -> str:
    texts = ((point.functions["objective"] or {})["text"] for point in points)
    return " or ".join(dict.fromkeys(texts))


def attributes(config: GasConfig, points: Iterable[Point], version: str) -> dict[str, str]:
    return {"config": repr(config), "objective": objective_in_words(points), "version": version}


def _observable_names(outline: Outline) -> dict[str, str]:
    return observable_names(outline.observables, {*RESERVED, *map(str.lower, outline.sweep)})


def coordinates(
    sweep: Mapping[str, Sequence[Label]], seeds: Sequence[int]
) -> dict[str, NDArray[Any]]:
    """The labels of the sweep's axes and the seeds."""

    def coordinate(labels: Sequence[Label]) -> NDArray[Any]:
        if isinstance(labels, range):
            return np.arange(len(labels))
        array = np.array(labels)
        # No integer type of NumPy holds a seed of 128 bits.
        is_huge = any(isinstance(entry, int) and not -(2**63) <= entry < 2**63 for entry in labels)
        if is_huge or array.dtype.kind not in "bif":
            return np.array(list(map(str, labels)), object)
        return array

    return {name: coordinate(labels) for name, labels in {**sweep, "seed": seeds}.items()}


def settings_along(
    outline: Outline, sweep: Mapping[str, Sequence[Label]], points: Sequence[Point]
) -> dict[str, tuple[str, NDArray[Any]]]:
    """For each number that an axis of another name sets, that axis and the values along it.

    `points` are those of `sweep`, which may be a part of the outline's.
    """
    grid = np.arange(len(points)).reshape([len(labels) for labels in sweep.values()])
    taken = {*outline.sweep, *outline.observables}
    found = {}
    for setting, axis in outline.swept:
        name = setting.replace(".", "_")
        if axis not in sweep or name in taken:
            continue
        along = np.moveaxis(grid, list(sweep).index(axis), 0).reshape(len(sweep[axis]), -1)[:, 0]
        values = [points[k].setting(setting) for k in along]
        if values != list(sweep[axis]) and all(type(value) in (int, float) for value in values):
            found[name] = axis, np.array(values)
    return found


def grid_of(outline: Outline) -> Grid:
    """What a store is told of an ensemble."""
    points_of_size = Counter(point.size for point in outline.points)
    return Grid(
        plan=outline.plan,
        labels=coordinates(outline.sweep, outline.seeds),
        coordinates=settings_along(outline, outline.sweep, outline.points),
        sizes={size: count * len(outline.seeds) for size, count in points_of_size.items()},
        observables=_observable_names(outline),
        attributes=attributes(outline.config, outline.points, outline.version),
        description=outline.to_archive(),
    )


def to_xarray(
    table: Table,
    sweep: Mapping[str, Sequence[Label]],
    points: Sequence[Point],
    arrays: Mapping[str, Floats],
    status: NDArray[np.str_],
    about: dict[str, str],
) -> xarray.Dataset:
    outline, axes = table.outline, [*sweep, "seed"]
    names = _observable_names(outline)
    variables: dict[str, Any] = {}
    for column, values in arrays.items():
        name = names.get(column, column)
        later, own_attributes = column_in_grid(column, name, values.ndim - len(axes) - 1)
        variables[name] = [*axes, *later], values, own_attributes
    for array, values in schedule_arrays(outline.schedule):
        variables[array.name] = array.dimensions, values, array.attributes
    variables["status"] = axes, status.astype(object)
    times = {"step": np.arange(1, table.horizon + 1)}
    if outline.observables:
        times["kept_step"] = table.kept_steps()
    labels = coordinates(sweep, outline.seeds) | times | settings_along(outline, sweep, points)
    dataset: xarray.Dataset = require("xarray", "store").Dataset(variables, labels, MARK | about)
    return dataset


def to_dataframe(
    table: Table,
    sweep: Mapping[str, Sequence[Label]],
    points: Sequence[Point],
    replicas: Ints,
    shapes: Mapping[str, tuple[int, ...]],
) -> pandas.DataFrame:
    pd, outline = require("pandas", "store"), table.outline
    taken = table.steps_taken[replicas]
    owner = np.repeat(np.arange(len(replicas)), taken)
    step = ranges(np.ones_like(taken), taken)
    starts = starts_of(taken)
    kept_steps = table.kept_steps() if outline.observables else step
    columns = {}
    for name, shape in shapes.items():
        columns[name] = np.full((len(step), *shape), np.nan)
        for rows in table.rows(name, replicas, shape):
            steps = rows.slot + 1 if name in FIGURES else kept_steps[rows.slot]
            used = (steps >= 1) & (steps <= taken[rows.owner])
            columns[name][(starts[rows.owner] + steps - 1)[used]] = rows.values[used]
    scheduled = {field: values[step - 1] for field, values in outline.schedule.items()}

    labels = coordinates(sweep, outline.seeds)
    places = np.unravel_index(owner, [len(axis) for axis in labels.values()])
    levels = [axis[place] for axis, place in zip(labels.values(), places, strict=True)]
    index = pd.MultiIndex.from_arrays([*levels, step], names=[*labels, "step"])
    place_on = dict(zip(labels, places, strict=True))
    along = settings_along(outline, sweep, points).items()
    settings = {name: values[place_on[axis]] for name, (axis, values) in along}
    # An observable may be named like a scheduled field, and then both have their columns.
    parts = [pd.DataFrame(flat_columns(part), index) for part in (settings | scheduled, columns)]
    frame: pandas.DataFrame = pd.concat(parts, axis=1)
    status = pd.Categorical.from_codes(table.status[replicas][owner], STATUSES)
    frame.insert(len(frame.columns), "status", status, allow_duplicates=True)
    return frame
