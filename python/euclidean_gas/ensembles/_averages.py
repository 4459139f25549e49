"""Means over seeds, with their standard errors."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._model.averages import ShortRunWarning, known_mean
from .._model.circles import Circles, Phasors, turned
from .._model.config import GasConfig
from .._model.schema import column
from .._util.arrays import Floats, Ints, Marks
from .._util.pickling import pickled_as

#: Values that differ by less than this share of their size differ only by rounding.
_ROUNDING = 1e-14


@pickled_as("Average")
class Average(NamedTuple):
    """A mean over seeds. All four arrays have one shape.

    Attributes
    ----------
    value, stderr
        The mean, and the sample deviation over √count. They are NaN without one and two replicas.
        `Ensemble.mean` says what the error is where all replicas agree. On a periodic axis it is
        infinite if they fix no direction.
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
    values of 0 in each cell. The error is exactly 0 where the values agree.
    """
    count = zeros.flatten()
    has_zeros = count > 0
    least = np.where(has_zeros, 0.0, np.inf)
    most = np.where(has_zeros, 0.0, -np.inf)
    total = np.zeros(zeros.size)
    with np.errstate(invalid="ignore", divide="ignore"):
        for cells, values in blocks():
            np.add.at(count, cells, 1)
            np.add.at(total, cells, values)
            np.minimum.at(least, cells, values)
            np.maximum.at(most, cells, values)
        mean = total / count
        # In units of the values' range, no square overflows or underflows.
        spread = most - least
        squares = np.where(has_zeros, zeros.ravel() * np.square(mean / spread), 0.0)
        for cells, values in blocks():
            np.add.at(squares, cells, np.square((values - mean[cells]) / spread[cells]))
        stderr = spread * np.sqrt(squares / (count - 1) / count)
    agree = (count > 1) & np.isfinite(mean) & (spread <= _ROUNDING * np.abs(mean))
    stderr[agree] = 0

    shape = zeros.shape
    return Average(
        mean.reshape(shape)[()],
        stderr.reshape(shape)[()],
        count.reshape(shape)[()],
        np.broadcast_to(extinct, shape).copy()[()],
    )


def never_exact(mean: Average) -> Average:
    """A mean with NaN for each error of 0, since the replicas may all have missed a rare event."""
    return mean._replace(stderr=np.where(mean.stderr == 0, np.nan, mean.stderr)[()])


def never_exact_by_step(mean: Average, name: str, axis: int, shared_start: bool) -> Average:
    """`never_exact` for a figure or an observable, whose steps run along `axis`."""
    agree = mean.stderr == 0
    if column(name).is_count:
        # One replica that differed by 1 would make this error.
        one_differs = 1 / np.maximum(mean.count, 1)
        return mean._replace(stderr=np.where(agree, one_differs, mean.stderr))
    begins_at_start = column(name).cadence == "kept" or name.startswith("input_")
    if shared_start and begins_at_start:
        np.moveaxis(agree, axis, 0)[:1] = False
    return mean._replace(stderr=np.where(agree, np.nan, mean.stderr))


def known_cells(rows: Ints, values: Floats) -> tuple[Ints, Floats]:
    """The flat index of each entry of some rows of values, without those that are NaN."""
    width = math.prod(values.shape[1:])
    cells = rows if width == 1 else (rows[:, None] * width + np.arange(width)).ravel()
    values = values.ravel()
    missing = np.isnan(values)
    if missing.any():
        return cells[~missing], values[~missing]
    return cells, values


def over_seeds(values: Floats, axis: int, extinct: Ints | int = 0) -> Average:
    """The mean along the axis of the seeds. `extinct` has a count for each point of the sweep."""
    points, seeds, entry = values.shape[:axis], values.shape[axis], values.shape[axis + 1 :]
    replicas = math.prod(points) * seeds
    known = known_cells(np.arange(replicas) // seeds, values.reshape(replicas, *entry))
    extinct = np.reshape(extinct, np.shape(extinct) + (1,) * len(entry))
    return average(lambda: [known], np.zeros(points + entry, np.int64), extinct)


def over_time(name: str, series: Floats, extinct: Marks) -> Average:
    """The mean over seeds of each replica's mean over time.

    `series` has the axes of `extinct`, which are those of the sweep and the seeds, and then time.
    """
    seed_axis = extinct.ndim - 1
    of_replicas = known_mean(series, seed_axis + 1)
    mean = over_seeds(of_replicas, seed_axis, extinct.sum(seed_axis))
    if (mean.stderr == 0).any():
        warnings.warn(
            f"all replicas have the same time average of {name!r}, so its stderr is NaN. It is "
            "constant, or the runs are too short or too few to see it change",
            ShortRunWarning,
            stacklevel=3,
        )
    return never_exact(mean)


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
        circles = Circles.of(config, schedule, steps)
        own = positions[point][..., : config.d]
        is_over_time = value[point].ndim == 1
        if is_over_time:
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
