"""The mean of a series whose entries are correlated, with its standard error."""

from __future__ import annotations

import math
import warnings
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Floats, Ints
from .._util.pickling import pickled_as
from .circles import Circles, turned

_Number = TypeVar("_Number", np.float64, np.complex128)

#: A series must be this many autocorrelation times long for its error to be worth stating.
_LEAST_TIMES = 50
#: The correlations are summed over at least this many times the time in which they fade.
_WINDOW = 4


class ShortRunWarning(RuntimeWarning):
    """A run is too short to tell the error of a time average, or to see its figure change."""


class _Figures(NamedTuple):
    value: Floats
    stderr: Floats
    tau: Floats


@pickled_as("TimeAverage")
class TimeAverage(_Figures):
    """A mean over time. Each field is a number, or an array of the observable's shape.

    It unpacks as ``value, stderr, tau``.

    Attributes
    ----------
    value
        The mean.
    stderr
        Its standard error, which allows for the correlation between steps.
    tau
        The integrated autocorrelation time 1 + 2·Σρ, in steps. A run of T steps is worth T / tau
        independent ones.
    count
        The values in the mean, which are those that are not NaN.
    """

    count: Ints | None = None  # type: ignore[assignment]

    def __new__(cls, value: Floats, stderr: Floats, tau: Floats, count: Ints | None = None) -> Self:
        average = super().__new__(cls, value, stderr, tau)
        average.count = count
        return average

    def __repr__(self) -> str:
        return f"{super().__repr__().removesuffix(')')}, count={self.count!r})"


def time_average(
    name: str, series: Floats, spacing: int, circles: Circles | None = None
) -> TimeAverage:
    """The average along the first axis, whose entries are `spacing` steps apart.

    NaN is left out. With `circles`, the entries are positions in that box.
    """
    count = (~np.isnan(series)).sum(axis=0)
    value, stderr, times = _of_columns(series)
    if circles is not None and circles.axes.any():
        circles, points = circles.over_time(series)
        mean = known_mean(points, axis=0)
        along, across = map(_of_columns, turned(points, mean))
        value[circles.axes] = circles.position(mean)
        stderr[circles.axes] = circles.stderr(mean, along.stderr, across.stderr)
        times[circles.axes] = across.tau
    unknown = np.isnan(stderr)
    if unknown.any():
        first_unknown = series[:, unknown][:, 0]
        warnings.warn(_reason(name, first_unknown), ShortRunWarning, stacklevel=3)
    # Where values are missing, those that remain lie further apart.
    tau = np.where(unknown, np.nan, times * spacing * len(series) / np.maximum(count, 1))
    return TimeAverage(value[()], stderr[()], tau[()], count)


def known_mean(values: NDArray[_Number], axis: int) -> NDArray[_Number]:
    """The mean of what is not NaN. Where all is, it is NaN, without `numpy.nanmean`'s warning."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / (~np.isnan(values)).sum(axis))


def _of_columns(series: Floats) -> _Figures:
    """Arrays of the shape of one entry. The correlation times count entries."""
    value = known_mean(series, axis=0)
    stderr, times = np.full((2, value.size), np.nan)
    for k, column in enumerate(series.reshape(len(series), -1).T):
        known = column[~np.isnan(column)]
        if len(known) < _LEAST_TIMES or np.isinf(known).any():
            continue
        spread = np.ptp(known)
        if not 0 < spread < math.inf:
            continue
        # In units of the values' range, no square overflows or underflows.
        deviations = (known - known.mean()) / spread
        times[k] = _correlation_time(deviations)
        stderr[k] = spread * deviations.std() * math.sqrt(times[k] / len(known))
    return _Figures(value, stderr.reshape(value.shape), times.reshape(value.shape))


def _reason(name: str, column: Floats) -> str:
    """Why a series has no error."""
    known = column[~np.isnan(column)]
    values = f"{len(known)} values after the burn-in"
    if missing := len(column) - len(known):
        values += f", besides {missing} that are NaN"
    if np.isinf(known).any():
        return f"{name!r} has an infinite value, so its stderr and tau are NaN"
    if len(known) > 1 and np.ptp(known) == 0:
        return (
            f"{name!r} never changed in its {values}, so its stderr and tau are NaN. It is "
            "constant, or the run is too short to see it change"
        )
    return (
        f"the run is too short for the error of {name!r}, so its stderr and tau are NaN. It has "
        f"{values}, and needs {_LEAST_TIMES} autocorrelation times of them"
    )


def _correlation_time(deviations: Floats) -> float:
    """That of a series of mean 0, in entries. It is NaN if the series is too short to tell."""
    n = len(deviations)
    # Padding to twice the length keeps the transform from wrapping round.
    size = 1 << (2 * n - 1).bit_length()
    power = np.abs(np.fft.rfft(deviations, size)) ** 2
    lags = np.arange(n - n % 2)
    covariance = np.fft.irfft(power, size)[: len(lags)]
    correlation = covariance / covariance[0]

    # The window must outlast a weak, slow tail, which keeps sums of two neighbours positive, and a
    # strong oscillation, which shows in the squares.
    tail = 2 * int(np.argmax(correlation[::2] + correlation[1::2] <= 0))
    faded = lags >= _WINDOW * (2 * np.cumsum(correlation**2) - 1)
    window = max(tail, int(np.argmax(faded)))
    if not faded.any() or n < 3 * _WINDOW * window:
        return math.nan
    # Tapering the window to twice its length evens out what is left of an oscillation.
    weights = np.clip(2 - lags / window, 0, 1)
    time = 2 * float(weights @ correlation) - 1
    if time <= 0:
        # The correlations cancel to within their noise, and the sum up to the first zero is safe.
        time = max(1.0, 2 * float(correlation[:tail].sum()) - 1)
    # Subtracting the series' own mean has lowered each correlation by time / n.
    time /= 1 - 3 * window / n
    return time if n >= _LEAST_TIMES * time else math.nan
