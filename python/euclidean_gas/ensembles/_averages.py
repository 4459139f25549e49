"""Means over seeds, with their standard errors."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._model.averages import ShortRunWarning, known_mean
from .._model.circles import Circles, Phasors, turned
from .._model.config import GasConfig
from .._util.arrays import Floats, Ints, Marks
from .._util.pickling import pickled_as


@pickled_as("Average")
class Average(NamedTuple):
    """A mean over seeds. All four arrays have one shape.

    Attributes
    ----------
    value, stderr
        The mean, and the sample deviation over √count. They are NaN without one and two replicas.
        The error of a mean on a periodic axis is infinite if the replicas fix no direction.
    count
        The replicas in the mean.
    extinct
        The replicas that had died out by then, whether or not they are in the mean. The result of
        a function has no time, nor has a time average, so there it counts all that died out.
    """

    value: Floats
    stderr: Floats
    count: Ints  # type: ignore[assignment]
    extinct: Ints


def average(
    blocks: Callable[[], Iterable[tuple[Ints, Floats]]], zeros: Ints, extinct: Ints
) -> Average:
    """The mean of the values in each cell of an array of the shape of `zeros`. NaN is left out.

    `blocks` gives flat indices with their values, and is called twice. `zeros` counts further
    values of 0 in each cell.
    """
    count = zeros.flatten()
    total = np.zeros(zeros.size)
    squares = np.zeros(zeros.size)
    for cells, values in blocks():
        np.add.at(count, cells, 1)
        np.add.at(total, cells, values)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = total / count
        for cells, values in blocks():
            np.add.at(squares, cells, np.square(values - mean[cells]))
        squares += np.where(zeros.ravel() > 0, zeros.ravel() * np.square(mean), 0)
        stderr = np.sqrt(squares / (count - 1) / count)
    parts: Any = mean, stderr, count, np.broadcast_to(extinct, zeros.shape).copy()
    return Average(*(part.reshape(zeros.shape)[()] for part in parts))


def known_cells(rows: Ints, values: Floats) -> tuple[Ints, Floats]:
    """The flat index of each entry of some rows of values, without those that are NaN."""
    width = int(np.prod(values.shape[1:]))
    cells = rows if width == 1 else (rows[:, None] * width + np.arange(width)).ravel()
    missing = np.isnan(values := values.ravel())
    return (cells[~missing], values[~missing]) if missing.any() else (cells, values)


def over_seeds(values: Floats, axis: int, extinct: Ints | int = 0) -> Average:
    """The mean along the axis of the seeds. `extinct` has a count for each point of the sweep."""
    points, seeds, entry = values.shape[:axis], values.shape[axis], values.shape[axis + 1 :]
    replicas = int(np.prod(points)) * seeds
    known = known_cells(np.arange(replicas) // seeds, values.reshape(replicas, *entry))
    extinct = np.reshape(extinct, np.shape(extinct) + (1,) * len(entry))
    return average(lambda: [known], np.zeros(points + entry, np.int64), extinct)


def over_time(name: str, series: Floats, extinct: Marks) -> Average:
    """The mean over seeds of each replica's mean over time.

    `series` has the axes of `extinct`, which are those of the sweep and the seeds, and then time.
    """
    axis = extinct.ndim - 1
    own = known_mean(series, axis + 1)
    mean = over_seeds(own, axis, extinct.sum(axis))
    # Means of one constant over different lengths may differ by their rounding.
    least, most = np.fmin.reduce(own, axis), np.fmax.reduce(own, axis)
    is_alike = np.isclose(least, most, rtol=1e-14, atol=0) & (mean.count > 1)
    if is_alike.any():
        warnings.warn(
            f"all replicas have the same time average of {name!r}, so its stderr is NaN. It is "
            "constant, or the runs are too short or too few to see it change",
            ShortRunWarning,
            stacklevel=3,
        )
    return mean._replace(stderr=np.where(is_alike, np.nan, mean.stderr)[()])


def on_circles(
    plain: Average,
    positions: Floats,
    configs: Sequence[GasConfig],
    schedule: Mapping[str, Floats],
    steps: Ints,
) -> Average:
    """A mean of positions, with directions on the periodic axes in place of `plain` means.

    `positions` has the shape (sweep, seeds, steps, d), at the indices `steps` of the schedule.
    `plain` is their mean over the seeds, and perhaps over time too.
    """
    value, stderr = plain.value.copy(), plain.stderr.copy()
    sweep = positions.shape[:-3]
    for point, config in zip(np.ndindex(sweep), configs, strict=True):
        circles, own = Circles.of(config, schedule, steps), positions[point][..., : config.d]
        if value[point].ndim == 1:
            circles, points = circles.over_time(own)
            points = known_mean(points, axis=1)
        else:
            points = circles.phasors(own)
        direction, error = _direction(circles, points)
        axes = np.flatnonzero(circles.axes)
        is_unknown = np.isnan(stderr[point][..., axes])
        value[point][..., axes] = direction
        stderr[point][..., axes] = np.where(is_unknown, np.nan, error)
    return plain._replace(value=value, stderr=stderr)


def _direction(circles: Circles, points: Phasors) -> tuple[Floats, Floats]:
    """The mean position along the first axis, and its error."""
    mean = known_mean(points, axis=0)
    along, across = (over_seeds(part, axis=0).stderr for part in turned(points, mean))
    return circles.position(mean), circles.stderr(mean, along, across)


def at_or_before(moments: Ints, among: Marks, length: int) -> Ints:
    """For each row of `moments` and each index below `length`, how many of the chosen moments are
    no later than that index."""
    rows, columns = np.nonzero(among & (moments < length))
    events = np.zeros((len(moments), length), np.int64)
    np.add.at(events, (rows, np.maximum(moments[rows, columns], 0)), 1)
    return events.cumsum(axis=1)


def share(hits: Ints, count: Ints, extinct: Ints) -> Average:
    """The mean of `count` values, of which `hits` are 1 and the others 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        value = hits / count
        # Values that are all alike have no scatter, but one of them might have differed.
        rarer = np.maximum(np.minimum(hits, count - hits), 1) / count
        return Average(value, np.sqrt(rarer * (1 - rarer) / (count - 1)), count, extinct)


def rate(events: Marks, exposure: Ints) -> Average:
    """Events for each unit of exposure, over the last axis."""
    count = (exposure > 0).sum(axis=-1)
    total = exposure.sum(axis=-1)
    seen = events.sum(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = seen / total
        residuals = events - np.expand_dims(value, -1) * exposure
        spread = np.sqrt(np.square(residuals).sum(axis=-1) * count / (count - 1))
        # Replicas that all fared alike have no scatter, but one of them might have differed.
        spread = np.where(np.isclose(spread, 0), 1, spread)
        return Average(value, (spread / total)[()], count, seen)
