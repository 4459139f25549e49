"""The laws of one walker's position and velocity. Each is a mixture of simple laws."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._model.config import GasConfig
from .._util.arrays import Floats, integer, read_only
from ._estimate import Estimate, SampleMean
from ._gaussians import Gaussians, checked_variance


class _Moment(NamedTuple):
    """A sampled expectation, and the change that one more sample could make to it."""

    average: SampleMean
    one_more: Floats

    def estimate(self, exact: bool) -> Estimate:
        return self.average.estimate(self.one_more, exact)


def _sampled(batch_bounds: list[int], total: Callable[[slice], Floats]) -> SampleMean:
    """The average over samples, from the `total` of each batch of them."""
    sums = [total(slice(*ends)) for ends in pairwise(batch_bounds)]
    return SampleMean.of(np.array(sums), np.diff(batch_bounds).astype(np.float64))


class VectorLaw(ABC):
    """What the laws of positions and velocities share."""

    #: Whether nothing in the law was sampled.
    exact: bool

    @property
    @abstractmethod
    def _mean(self) -> _Moment: ...

    @property
    @abstractmethod
    def _covariance(self) -> _Moment: ...

    @abstractmethod
    def _draw(self, size: int, rng: np.random.Generator) -> Floats: ...

    @property
    def mean(self) -> Floats:
        """(d,) The expectation."""
        return read_only(self._mean.average.value)

    @property
    def mean_stderr(self) -> Floats:
        """(d,) The standard error of `mean`."""
        return np.asarray(self._mean.estimate(self.exact).stderr)

    @property
    def covariance(self) -> Floats:
        """(d, d) The covariance matrix."""
        matrix = self._covariance.average.value
        return read_only((matrix + matrix.T) / 2)

    @property
    def covariance_stderr(self) -> Floats:
        """(d, d) The standard error of `covariance`."""
        return np.asarray(self._covariance.estimate(self.exact).stderr)

    def sample(self, size: int, rng: np.random.Generator | int | None = None) -> Floats:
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
        config: GasConfig,
        centers: Floats,
        i: int,
        drawn: Floats,
        accepted: SampleMean,
        samples: int,
        exact: bool,
    ) -> None:
        self.origin = centers[i]
        self.centers = centers
        self.width = config.jitter
        self.exact = exact
        chances = accepted.within(0, 1, samples, exact)
        self.weights: Floats = read_only(drawn * chances.value)
        self.weights_stderr: Floats = read_only(drawn * chances.stderr)
        self.persistence = float(drawn @ (1 - chances.value))
        # A donor that cannot be drawn may be infinitely far, as may a dead walker itself.
        possible = drawn > 0
        self._clones = Gaussians(config, centers[possible], self.width)
        self._staying = self.origin if self.persistence or not exact else self._clones.centers[0]
        self._drawn = drawn[possible]
        self._samples = samples
        self._weights = SampleMean(self.weights[possible], (accepted.errors * drawn)[:, possible])
        self.persistence_stderr = float(self._expect(np.sum, 0.0).estimate(exact).stderr)

    def _expect(self, total: Callable[[Floats], Floats], staying: Floats | float) -> _Moment:
        """An expectation, from its `total` over weighted donors and its value for staying."""
        value = total(self._weights.value) + self.persistence * staying
        errors = [total(errors) - errors.sum() * staying for errors in self._weights.errors]
        # One more sample may accept every donor, or none.
        one_more = np.maximum(np.abs(total(self._drawn) - value), np.abs(staying - value))
        return _Moment(SampleMean(value, np.array(errors)), one_more / self._samples)

    @cached_property
    def _mean(self) -> _Moment:
        # Offsets keep their digits where the box lies far from the origin.
        offsets = self._clones.moments[0] - self._staying
        shift, one_more = self._expect(lambda weights: weights @ offsets, 0.0)
        return _Moment(SampleMean(self._staying + shift.value, shift.errors), one_more)

    @cached_property
    def _covariance(self) -> _Moment:
        checked_variance("jitter", self.width)
        means, variances = self._clones.moments
        offsets, own = means - self.mean, self._staying - self.mean

        def total(weights: Floats) -> Floats:
            return np.asarray((offsets.T * weights) @ offsets + np.diag(weights @ variances))

        return self._expect(total, np.outer(own, own))

    def density(self, x: ArrayLike) -> Estimate:
        """The density of the Gaussians, without the point mass, at points of shape (..., d)."""
        if self.width == 0:
            raise ValueError("with jitter = 0 the law has point masses only, and no density")

        def average(rows: Floats) -> Estimate:
            return self._expect(lambda weights: weights @ rows, 0.0).estimate(self.exact)

        return self._clones.density(x, average)

    def _draw(self, size: int, rng: np.random.Generator) -> Floats:
        donors = len(self._drawn)
        parts = rng.choice(donors + 1, size, p=np.r_[self._weights.value, self.persistence])
        drawn = np.tile(self.origin, (size, 1))
        drawn[parts < donors] = self._clones.draw(parts[parts < donors], rng)
        return drawn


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
        self,
        config: GasConfig,
        cloned: ClonedPosition,
        positions: _core.Positions,
        batch_bounds: list[int],
        exact: bool,
    ) -> None:
        self._ends = Gaussians(config, positions.centres, positions.spread)
        self.centers: Floats = read_only(self._ends.centers)
        self.width = positions.spread
        self.exact = exact
        self._cloned = cloned
        self._starts = positions.cloned
        self._batch_bounds = batch_bounds
        # A move across the seam changes a coordinate by nearly the period.
        self._jump = np.where(config.periodic_axes, config.periods, 0.0)

    def _beyond_cloning(self, cloned: _Moment, change: SampleMean, one_more: Floats) -> _Moment:
        """Adds the sampled `change` to the moment after cloning, which is known far better."""
        errors = change.errors
        one_more = one_more / len(self.centers)
        if not self._cloned.exact:
            errors = errors + cloned.average.errors
            one_more = one_more + cloned.one_more
        return _Moment(SampleMean(cloned.average.value + change.value, errors), one_more)

    @cached_property
    def _mean(self) -> _Moment:
        moves = self._ends.moments[0] - self._starts
        move = _sampled(self._batch_bounds, lambda part: moves[part].sum(axis=0))
        one_more = np.maximum(np.ptp(moves, axis=0), self._jump)
        return self._beyond_cloning(self._cloned._mean, move, one_more)

    @cached_property
    def _covariance(self) -> _Moment:
        checked_variance("the deviation from position_noise and velocity_noise", self.width)
        means, variances = self._ends.moments
        after, before = means - self.mean, self._starts - self._cloned.mean
        # The change of a product is the symmetric part of (after - before)(after + before).
        moves, sums = after - before, after + before

        def total(part: slice) -> Floats:
            products = moves[part].T @ sums[part]
            return np.asarray((products + products.T) / 2 + np.diag(variances[part].sum(axis=0)))

        largest_move = np.maximum(np.abs(moves).max(axis=0), self._jump)
        largest_sum = np.maximum(np.abs(sums).max(axis=0), self._jump)
        one_more = np.outer(largest_move, largest_sum)
        change = _sampled(self._batch_bounds, total)
        return self._beyond_cloning(self._cloned._covariance, change, (one_more + one_more.T) / 2)

    def density(self, x: ArrayLike) -> Estimate:
        """The density at points of shape (..., d)."""
        if self.width == 0:
            raise ValueError("with velocity_noise = position_noise = 0 the law has no density")

        def average(rows: Floats) -> Estimate:
            density = _sampled(self._batch_bounds, lambda part: rows[part].sum(axis=0))
            return density.estimate(self._ends.peak / len(rows), self.exact)

        return self._ends.density(x, average)

    def _draw(self, size: int, rng: np.random.Generator) -> Floats:
        return self._ends.draw(rng.integers(len(self.centers), size=size), rng)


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

    def __init__(
        self, spheres: _core.Spheres, reach: Floats, restitution: float, batch_bounds: list[int]
    ) -> None:
        self.centers: Floats = read_only(spheres.centres)
        self.radii: Floats = read_only(spheres.radii)
        self.exact = not reach.any()
        self._batch_bounds = batch_bounds
        self._reach = reach
        self._restitution = restitution

    @cached_property
    def _mean(self) -> _Moment:
        offsets = self.centers - self.centers[0]
        shift = _sampled(self._batch_bounds, lambda part: offsets[part].sum(axis=0))
        one_more = self._reach / len(self.radii)
        return _Moment(SampleMean(self.centers[0] + shift.value, shift.errors), one_more)

    @cached_property
    def _covariance(self) -> _Moment:
        offsets = self.centers - self.mean
        samples, d = self.centers.shape

        def total(part: slice) -> Floats:
            spheres = self.radii[part] @ self.radii[part] / d * np.eye(d)
            return np.asarray(offsets[part].T @ offsets[part] + spheres)

        sphere = np.mean((self._restitution * self._reach) ** 2) * np.eye(d)
        one_more = (np.outer(self._reach, self._reach) + sphere) / samples
        return _Moment(_sampled(self._batch_bounds, total), one_more)

    def _draw(self, size: int, rng: np.random.Generator) -> Floats:
        parts = rng.integers(len(self.radii), size=size)
        directions = rng.standard_normal((size, self.centers.shape[1]))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return np.asarray(self.centers[parts] + self.radii[parts, None] * directions)
