"""An ensemble as xarray and pandas have it. A store uses the same names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import STATUSES
from .._model.config import GasConfig
from .._model.schema import FIGURES
from .._model.trace import flat_columns
from .._util.arrays import Floats, Ints, ranges, starts_of
from .._util.extras import require
from ..storage import MARK, attributes_of, later_dimensions, observable_names, schedule_arrays
from ._design import RESERVED
from ._outline import Label, Outline, Point
from ._table import Table


def objective_in_words(points: Iterable[Point]) -> str:
    texts = ((point.functions["objective"] or {})["text"] for point in points)
    return " or ".join(dict.fromkeys(texts))


def attributes(config: GasConfig, points: Iterable[Point], version: str) -> dict[str, Any]:
    return {"config": repr(config), "objective": objective_in_words(points), "version": version}


def array_names(outline: Outline) -> dict[str, str]:
    """The variable of each figure and observable."""
    taken = {*RESERVED, *map(str.lower, outline.sweep)}
    return {name: name for name in FIGURES} | observable_names(outline.observables, taken)


def coordinates(
    sweep: Mapping[str, Sequence[Label]], seeds: Sequence[int]
) -> dict[str, NDArray[Any]]:
    """The labels of the sweep's axes and the seeds."""

    def coordinate(labels: Sequence[Label]) -> NDArray[Any]:
        if isinstance(labels, range):
            return np.arange(len(labels))
        # No integer type of NumPy holds a seed of 128 bits.
        if (array := np.array(labels)).dtype.kind not in "bif" or any(
            isinstance(entry, int) and not -(2**63) <= entry < 2**63 for entry in labels
        ):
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


def to_xarray(
    table: Table,
    sweep: Mapping[str, Sequence[Label]],
    points: Sequence[Point],
    arrays: Mapping[str, Floats],
    status: NDArray[np.str_],
    about: Mapping[str, Any],
) -> Any:
    xarray = require("xarray", "store")
    outline = table.outline
    axes = [*sweep, "seed"]
    variables: dict[str, Any] = {}
    for column, name in array_names(outline).items():
        later = later_dimensions(column, name, arrays[column].ndim - len(axes) - 1)
        variables[name] = [*axes, *later], arrays[column], attributes_of(column)
    for array, values in schedule_arrays(outline.schedule):
        variables[array.name] = array.dimensions, values, array.attributes
    variables["status"] = axes, status.astype(object)
    times = {"step": np.arange(1, table.horizon + 1)}
    times |= {"kept_step": table.kept_steps()} if outline.observables else {}
    labels = coordinates(sweep, outline.seeds) | times | settings_along(outline, sweep, points)
    return xarray.Dataset(variables, labels, MARK | dict(about))


def to_dataframe(
    table: Table,
    sweep: Mapping[str, Sequence[Label]],
    points: Sequence[Point],
    replicas: Ints,
    shapes: Mapping[str, tuple[int, ...]],
) -> Any:
    pandas, outline = require("pandas", "store"), table.outline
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
    index = pandas.MultiIndex.from_arrays([*levels, step], names=[*labels, "step"])
    place_on = dict(zip(labels, places, strict=True))
    along = settings_along(outline, sweep, points).items()
    settings = {name: values[place_on[axis]] for name, (axis, values) in along}
    # An observable may be named like a scheduled field, and then both have their columns.
    parts = (
        pandas.DataFrame(flat_columns(part), index) for part in (settings | scheduled, columns)
    )
    frame = pandas.concat(parts, axis=1)
    status = pandas.Categorical.from_codes(table.status[replicas][owner], STATUSES)
    frame.insert(len(frame.columns), "status", status, allow_duplicates=True)
    return frame
