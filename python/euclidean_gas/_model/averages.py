"""The mean of a series whose entries are correlated, with its standard error."""

from __future__ import annotations

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Floats

#: A series must be this many autocorrelation times long for its error to be worth stating.
LEAST_TIMES = 50
#: The correlations are summed over at least this many times the time in which they fade.
_WINDOW = 4


class ShortRunWarning(RuntimeWarning):
    """A run is too short to tell the error of a time average."""


class TimeAverage(NamedTuple):
    """A mean over time. Each field is a number, or an array of the observable's shape.

    Attributes
    ----------
    value
        The mean.
    stderr
        Its standard error, which allows for the correlation between steps.
    tau
        The integrated autocorrelation time 1 + 2·Σρ, in steps. A run of T steps is worth T / tau
        independent ones.
    """

    value: Any
    stderr: Any
    tau: Any


def time_average(name: str, series: Floats, spacing: int) -> TimeAverage:
    """The average along the first axis, whose entries are `spacing` steps apart."""
    columns = series.reshape(len(series), -1).T
    times = np.array([_correlation_time(column) for column in columns]).reshape(series.shape[1:])
    if (short := np.isinf(times)).any():
        warnings.warn(
            f"the run is too short for the error of {name!r}, so its stderr and tau are NaN. It "
            f"has {len(series)} values after the burn-in, and needs {LEAST_TIMES} autocorrelation "
            "times of them",
            ShortRunWarning,
            stacklevel=3,
        )
    times = np.where(short, np.nan, times)
    constant = (series == series[0]).all(axis=0) & ~short
    stderr = np.where(constant, 0.0, series.std(axis=0) * np.sqrt(times / len(series)))
    return TimeAverage(series.mean(axis=0), stderr[()], (times * spacing)[()])


def _correlation_time(series: Floats) -> float:
    """In entries. It is infinite if the series is too short, and NaN if it does not fluctuate."""
    n = len(series)
    if n < LEAST_TIMES:
        return math.inf
    if not 0 < (spread := np.ptp(series)) < math.inf:
        return math.nan
    size = 1 << (2 * n - 1).bit_length()
    power = np.abs(np.fft.rfft((series - series.mean()) / spread, size)) ** 2
    covariance = np.fft.irfft(power, size)[: n // 2 * 2]
    correlation, lags = covariance / covariance[0], np.arange(len(covariance))

    # The window must outlast a weak, slow tail, which keeps sums of two neighbours positive, and a
    # strong oscillation, which shows in the squares.
    tail = 2 * int(np.argmax(correlation[::2] + correlation[1::2] <= 0))
    faded = lags >= _WINDOW * (2 * np.cumsum(correlation**2) - 1)
    window = max(tail, int(np.argmax(faded)))
    if not faded.any() or n < 3 * _WINDOW * window:
        return math.inf
    # Tapering the window to twice its length evens out what is left of an oscillation.
    weights = np.clip(2 - lags / window, 0, 1)
    time = 2 * float(weights @ correlation) - 1
    if time <= 0:
        # The correlations cancel to within their noise, and the sum up to the first zero is safe.
        time = max(1.0, 2 * float(correlation[:tail].sum()) - 1)
    # Subtracting the series' own mean has lowered each correlation by time / n.
    time /= 1 - 3 * window / n
    return time if n >= LEAST_TIMES * time else math.inf
