"""The laws of one walker's position and velocity. Each is a mixture of simple laws."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from .._util.arrays import Floats, Ints, integer, read_only, real_array
from ._estimate import Average, Estimate

Rng: TypeAlias = np.random.Generator | int | None
#: An average, and the change that one more sample could make to it.
Moment: TypeAlias = tuple[Average, Floats]


def points(name: str, value: ArrayLike, d: int) -> Floats:
    """`value` with the coordinates along its last axis, which at d = 1 may be left out."""
    array = real_array(name, value)
    if d == 1 and (array.ndim < 2 or array.shape[-1] != 1):
        return array[..., None]
    if array.shape[-1:] != (d,):
        raise ValueError(f"{name} must have shape (..., {d}), got {array.shape}")
    return array


def variance(name: str, deviation: float) -> float:
    """The square of a deviation, with room left to add up many of them."""
    if deviation > 1e140:
        raise ValueError(f"{name} must be at most 1e140 for a variance, got {deviation:g}")
    return deviation**2


def _density(
    x: ArrayLike, centers: Floats, width: float, average: Callable[[Floats], Estimate]
) -> Estimate:
    """Averages Gaussians' densities, given as one row a centre, for a few points at a time."""
    d = centers.shape[1]
    x = points("x", x, d)
    flat, log_peak = x.reshape(-1, d), -d * np.log(width * np.sqrt(2 * np.pi))
    with np.errstate(over="ignore"):
        parts = [
            average(np.exp(log_peak - 0.5 * (cdist(centers, part) / width) ** 2))
            for part in np.array_split(flat, 1 + len(flat) * max(len(centers), 128) // 2**20)
        ]
    value = np.concatenate([part.value for part in parts]).reshape(x.shape[:-1])
    stderr = np.concatenate([part.stderr for part in parts]).reshape(x.shape[:-1])
    return Estimate(value, stderr, parts[0].exact)


def _sampled(bounds: Ints, total: Callable[[slice], Floats]) -> Average:
    """The average over samples, from the `total` of each batch of them."""
    sums = [total(slice(*ends)) for ends in pairwise(bounds)]
    return Average.of(np.array(sums), np.diff(bounds).astype(np.float64))


class VectorLaw(ABC):
    """What the laws of positions and velocities share."""

    #: Whether nothing in the law was sampled.
    exact: bool

    @property
    @abstractmethod
    def _mean(self) -> Moment: ...

    @property
    @abstractmethod
    def _covariance(self) -> Moment: ...

    @abstractmethod
    def _draw(self, size: int, rng: np.random.Generator) -> Floats: ...

    @property
    def mean(self) -> Floats:
        """(d,) The expectation."""
        return read_only(self._mean[0].value)

    @property
    def mean_stderr(self) -> Floats:
        """(d,) The standard error of `mean`."""
        return np.asarray(self._mean[0].estimate(self._mean[1], self.exact).stderr)

    @property
    def covariance(self) -> Floats:
        """(d, d) The covariance matrix."""
        return read_only((self._covariance[0].value + self._covariance[0].value.T) / 2)

    @property
    def covariance_stderr(self) -> Floats:
        """(d, d) The standard error of `covariance`."""
        return np.asarray(self._covariance[0].estimate(self._covariance[1], self.exact).stderr)

    def sample(self, size: int, rng: Rng = None) -> Floats:
        """(size, d) Draws from the mixture, with a NumPy generator or a seed for one."""
        return self._draw(integer("size", size, 0), np.random.default_rng(rng))

    def __repr__(self) -> str:
        mean = Estimate(self.mean, self.mean_stderr, self.exact)
        return f"<{type(self).__name__} with mean {mean!r}>"


class ClonedPosition(VectorLaw):
    """A position after cloning: a point mass where the walker is, and a Gaussian at each donor.

    Attributes
    ----------
    origin : (d,)
        Where the walker is.
    persistence, persistence_stderr
        The probability that it stays there.
    centers : (N, d)
        The donors' positions. With `donor_history`, each kept frame adds N more.
    weights, weights_stderr : (N,)
        The probability of cloning from each.
    width
        The deviation of each Gaussian on each axis, which is the configuration's `jitter`.
    """

    def __init__(
        self,
        origin: Floats,
        centers: Floats,
        width: float,
        drawn: Floats,
        accepted: Average,
        samples: int,
        exact: bool,
    ) -> None:
        self.origin, self.centers, self.width, self.exact = origin, centers, width, exact
        chances = accepted.probability(samples, exact)
        self.weights: Floats = read_only(drawn * chances.value)
        self.weights_stderr: Floats = read_only(drawn * chances.stderr)
        self._samples = samples
        # The point mass is the last of the parts. One that cannot occur may be infinitely far.
        stays = drawn @ (1 - chances.value)
        errors = accepted.errors * drawn
        possible = np.r_[drawn > 0, stays > 0 or not exact]
        self._points = np.vstack([centers, origin])[possible]
        self._cloned = np.r_[np.ones(len(drawn)), 0.0][possible]
        self._weights = np.vstack(
            [
                np.r_[self.weights, stays],
                np.r_[drawn, 0.0],  # a sample in which every donor is accepted,
                np.r_[0 * drawn, 1.0],  # and one in which none is
                np.c_[errors, -errors.sum(axis=1)],
            ]
        )[:, possible]
        persistence = self._estimate(1 - self._cloned)
        self.persistence, self.persistence_stderr = float(stays), float(persistence.stderr)

    def _moment(self, results: Floats) -> Moment:
        """From a linear function's result on each row of the weights."""
        unseen = np.abs(results[1:3] - results[0]).max(axis=0) / self._samples
        return Average(results[0], results[3:]), unseen

    def _estimate(self, values: Floats) -> Estimate:
        average, unseen = self._moment(self._weights @ values)
        return average.estimate(unseen, self.exact)

    @cached_property
    def _mean(self) -> Moment:
        base = self._points[self._weights[0].argmax()]
        shift, unseen = self._moment(self._weights @ (self._points - base))
        return Average(base + shift.value, shift.errors), unseen

    @cached_property
    def _covariance(self) -> Moment:
        offsets = self._points - self.mean
        noise = variance("jitter", self.width) * np.eye(len(self.origin))
        results = [(offsets.T * w) @ offsets + w @ self._cloned * noise for w in self._weights]
        return self._moment(np.array(results))

    def density(self, x: ArrayLike) -> Estimate:
        """The density of the Gaussians, without the point mass, at points of shape (..., d)."""
        if self.width == 0:
            raise ValueError("with jitter = 0 the law has point masses only, and no density")
        cloned = self._cloned[:, None]
        return _density(x, self._points, self.width, lambda rows: self._estimate(rows * cloned))

    def _draw(self, size: int, rng: np.random.Generator) -> Floats:
        parts = rng.choice(len(self._points), size, p=self._weights[0])
        noise = rng.standard_normal((size, len(self.origin)))
        return np.asarray(self._points[parts] + self.width * self._cloned[parts, None] * noise)


class NextPosition(VectorLaw):
    """A position after the whole step, in or out of the box: an even mixture of Gaussians.

    Attributes
    ----------
    centers : (samples, d)
        The mean position, given one sample of everything up to the first kick.
    width
        The deviation of each Gaussian on each axis.
    """

    def __init__(
        self, cloned: ClonedPosition, positions: Floats, width: float, bounds: Ints, exact: bool
    ) -> None:
        self._starts, centers = np.hsplit(positions, 2)
        self.centers: Floats = read_only(centers)
        self.width, self.exact, self._cloned, self._bounds = width, exact, cloned, bounds

    def _beyond_cloning(self, cloned: Moment, change: Average, unseen: Floats) -> Moment:
        """The position after cloning is known far better than by sampling: only the rest is."""
        errors = change.errors + (0 if self._cloned.exact else cloned[0].errors)
        unseen = unseen / len(self.centers) + (0 if self._cloned.exact else cloned[1])
        return Average(cloned[0].value + change.value, errors), unseen

    @cached_property
    def _mean(self) -> Moment:
        moves = self.centers - self._starts
        move = _sampled(self._bounds, lambda part: moves[part].sum(axis=0))
        return self._beyond_cloning(self._cloned._mean, move, np.ptp(moves, axis=0))

    @cached_property
    def _covariance(self) -> Moment:
        after, before = self.centers - self.mean, self._starts - self._cloned.mean
        moves, middles = after - before, after + before
        spread = variance("the deviation from position_noise and velocity_noise", self.width)
        noise = spread * np.eye(after.shape[1])

        def total(part: slice) -> Floats:
            products = moves[part].T @ middles[part]
            return np.asarray((products + products.T) / 2 + len(moves[part]) * noise)

        unseen = np.outer(np.abs(moves).max(axis=0), np.abs(middles).max(axis=0))
        change = _sampled(self._bounds, total)
        return self._beyond_cloning(self._cloned._covariance, change, (unseen + unseen.T) / 2)

    def density(self, x: ArrayLike) -> Estimate:
        """The density at points of shape (..., d)."""
        if self.width == 0:
            raise ValueError("with velocity_noise = position_noise = 0 the law has no density")
        samples, d = self.centers.shape
        unseen = np.exp(-d * np.log(self.width * np.sqrt(2 * np.pi))) / samples

        def average(rows: Floats) -> Estimate:
            density = _sampled(self._bounds, lambda part: rows[part].sum(axis=0))
            return density.estimate(unseen, self.exact)

        return _density(x, self.centers, self.width, average)

    def _draw(self, size: int, rng: np.random.Generator) -> Floats:
        centers = rng.choice(self.centers, size)
        return np.asarray(centers + self.width * rng.standard_normal(centers.shape))


class ClonedVelocity(VectorLaw):
    """A velocity after the collisions: an even mixture of uniform laws on spheres.

    Attributes
    ----------
    centers : (samples, d)
        The mean velocity of the walker's group, in one sample of the accepted edges.
    radii : (samples,)
        The restitution times the walker's speed relative to that. Where nothing turns the
        velocity, the radius is 0 and the centre is the velocity itself.
    """

    def __init__(self, spheres: Floats, reach: Floats, restitution: float, bounds: Ints) -> None:
        self.centers: Floats = read_only(spheres[:, :-1])
        self.radii: Floats = read_only(spheres[:, -1])
        self.exact, self._bounds = not reach.any(), bounds
        self._reach, self._restitution = reach, restitution

    @cached_property
    def _mean(self) -> Moment:
        offsets = self.centers - self.centers[0]
        shift = _sampled(self._bounds, lambda part: offsets[part].sum(axis=0))
        unseen = self._reach / len(self.radii)
        return Average(self.centers[0] + shift.value, shift.errors), unseen

    @cached_property
    def _covariance(self) -> Moment:
        offsets, (samples, d) = self.centers - self.mean, self.centers.shape

        def total(part: slice) -> Floats:
            spheres = self.radii[part] @ self.radii[part] / d * np.eye(d)
            return np.asarray(offsets[part].T @ offsets[part] + spheres)

        sphere = np.mean((self._restitution * self._reach) ** 2) * np.eye(d)
        return _sampled(self._bounds, total), (
            np.outer(self._reach, self._reach) + sphere
        ) / samples

    def _draw(self, size: int, rng: np.random.Generator) -> Floats:
        parts = rng.integers(len(self.radii), size=size)
        directions = rng.standard_normal((size, self.centers.shape[1]))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return np.asarray(self.centers[parts] + self.radii[parts, None] * directions)
