"""Means over seeds, with their standard errors."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Floats, Ints, Marks


class Average(NamedTuple):
    """A mean over seeds. All four arrays have one shape.

    Attributes
    ----------
    value, stderr
        The mean, and the sample deviation over √count. They are NaN without one and two replicas.
    count
        The replicas in the mean.
    extinct
        The replicas that had died out by then, whether or not they are in the mean. The result of
        a function has no time, so there it counts all that died out.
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
        return Average(value, np.sqrt(value * (1 - value) / (count - 1)), count, extinct)


def rate(events: Marks, exposure: Ints) -> Average:
    """Events for each unit of exposure, over the last axis."""
    count = (exposure > 0).sum(axis=-1)
    total = exposure.sum(axis=-1)
    seen = events.sum(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = seen / total
        residuals = events - np.expand_dims(value, -1) * exposure
        spread = np.sqrt(np.square(residuals).sum(axis=-1) * count / (count - 1))
        # Without any event there is no scatter, but the next replica might have had one.
        return Average(value, (np.where(seen > 0, spread, 1 + 0 * spread) / total)[()], count, seen)
