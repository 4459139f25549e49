"""The parts of a position's law: round Gaussians, which periodic axes wrap."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, ndtr

from .._model.config import GasConfig
from .._util.arrays import Floats, Ints, real_array
from ._estimate import Estimate

#: Wrapped, a Gaussian this many periods wide is uniform to 19 digits.
_UNIFORM = 1.5
#: Beyond this many deviations, a Gaussian's mass is lost in rounding.
_REACH = 9
_PAIRS_AT_ONCE = 1 << 20
_MOST_BATCHES = 128
_SQRT_2PI = np.sqrt(2 * np.pi)


def points(name: str, value: ArrayLike, d: int) -> Floats:
    """`value` with the coordinates along its last axis, which at d = 1 may be left out."""
    array = real_array(name, value)
    if d == 1 and (array.ndim < 2 or array.shape[-1] != 1):
        return array[..., None]
    if array.shape[-1:] != (d,):
        raise ValueError(f"{name} must have shape (..., {d}), got {array.shape}")
    return array


def checked_variance(name: str, deviation: float) -> float:
    """The square of a deviation, with room left to add up many of them."""
    if deviation > 1e140:
        raise ValueError(f"{name} must be at most 1e140 for a variance, got {deviation:g}")
    return deviation**2


class Gaussians:
    """A Gaussian about each of some centres, with the deviation `width` on every axis."""

    def __init__(self, config: GasConfig, centers: Floats, width: float) -> None:
        self._periodic = config.periodic_axes
        self._periods = config.periods
        self._low = config.bounds[0]
        self._widths = np.minimum(width, _UNIFORM * self._periods)
        self.centers = self._wrap(centers)

    def _wrap(self, x: Floats) -> Floats:
        x, axes = x.copy(), self._periodic
        x[:, axes] = self._low[axes] + (x[:, axes] - self._low[axes]) % self._periods[axes]
        return x

    def _shifts(self, axis: int) -> Floats:
        """The whole periods by which a Gaussian's images reach into the box."""
        count = np.ceil(_REACH * self._widths[axis] / self._periods[axis])
        return np.asarray(self._periods[axis] * np.arange(-count, count + 1))

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the variance of each Gaussian on each axis, once it is wrapped."""
        means = self.centers.copy()
        with np.errstate(over="ignore"):
            variances = np.tile(self._widths**2, (len(means), 1))
        for axis in np.flatnonzero(self._periodic & (self._widths > 0)).tolist():
            width, shifts = self._widths[axis], self._shifts(axis)
            # Each image is a Gaussian cut off at the two walls.
            a = (self._low[axis] - self.centers[:, [axis]] - shifts) / width
            b = a + self._periods[axis] / width
            mass = ndtr(b) - ndtr(a)
            at_a = np.exp(-a * a / 2) / _SQRT_2PI
            at_b = np.exp(-b * b / 2) / _SQRT_2PI
            first = width * (at_a - at_b)
            second = width**2 * (mass + a * at_a - b * at_b)
            shift = (shifts * mass + first).sum(axis=1)
            square = (shifts**2 * mass + 2 * shifts * first + second).sum(axis=1)
            means[:, axis] += shift
            variances[:, axis] = square - shift**2
        return means, variances

    def _densities(self, centers: Floats, x: Floats) -> Floats:
        x = self._wrap(x)
        straight = ~self._periodic
        logarithm = np.full((len(centers), len(x)), -np.log(self._widths * _SQRT_2PI).sum())
        with np.errstate(over="ignore"):
            if straight.any():
                distances = cdist(centers[:, straight], x[:, straight])
                logarithm -= (distances / self._widths[straight][0]) ** 2 / 2
            for axis in np.flatnonzero(self._periodic).tolist():
                gaps = centers[:, [axis]] - x[:, axis] + self._shifts(axis)[:, None, None]
                logarithm += logsumexp(-((gaps / self._widths[axis]) ** 2) / 2, axis=0)
            return np.asarray(np.exp(logarithm))

    @property
    def peak(self) -> float:
        """The highest density of one Gaussian."""
        return float(self._densities(self.centers[:1], self.centers[:1])[0, 0])

    def density(self, x: ArrayLike, average: Callable[[Floats], Estimate]) -> Estimate:
        """The `average` of the densities at `x`. It is given one row a Gaussian."""
        x = points("x", x, self.centers.shape[1])
        flat = x.reshape(-1, x.shape[-1])
        # The average holds a row for each batch of samples too.
        pairs = len(flat) * max(len(self.centers), _MOST_BATCHES)
        pieces = np.array_split(flat, 1 + pairs // _PAIRS_AT_ONCE)
        parts = [average(self._densities(self.centers, piece)) for piece in pieces]
        value = np.concatenate([part.value for part in parts])
        stderr = np.concatenate([part.stderr for part in parts])
        return Estimate(value, stderr, parts[0].exact).reshape(x.shape[:-1])

    def draw(self, chosen: Ints, rng: np.random.Generator) -> Floats:
        """One point from each of the chosen Gaussians."""
        centers = self.centers[chosen]
        return self._wrap(centers + self._widths * rng.standard_normal(centers.shape))
