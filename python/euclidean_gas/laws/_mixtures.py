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
from ._estimate import Average, Estimate
from ._gaussians import Gaussians, variance


class Moment(NamedTuple):
    average: Average
    #: The change that one more sample could make to it.
    unseen: Floats


def _sampled(bounds: list[int], total: Callable[[slice], Floats]) -> Average:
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
        return read_only(self._mean.average.value)

    @property
    def mean_stderr(self) -> Floats:
        """(d,) The standard error of `mean`."""
        return np.asarray(self._mean.average.estimate(self._mean.unseen, self.exact).stderr)

    @property
    def covariance(self) -> Floats:
        """(d, d) The covariance matrix."""
        matrix = self._covariance.average.value
        return read_only((matrix + matrix.T) / 2)

    @property
    def covariance_stderr(self) -> Floats:
        """(d, d) The standard error of `covariance`."""
        return np.asarray(
            self._covariance.average.estimate(self._covariance.unseen, self.exact).stderr
        )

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
        accepted: Average,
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
        self._drawn, self._samples = drawn[possible], samples
        self._weights = Average(self.weights[possible], (accepted.errors * drawn)[:, possible])
        self.persistence_stderr = float(self._estimate(self._expect(np.sum, 0.0)).stderr)

    def _expect(self, total: Callable[[Floats], Floats], staying: Floats | float) -> Moment:
        """An expectation, from its `total` over weighted donors and its value for staying."""
        value = total(self._weights.value) + self.persistence * staying
        errors = [total(errors) - errors.sum() * staying for errors in self._weights.errors]
        # One more sample may accept every donor, or none.
        unseen = np.maximum(np.abs(total(self._drawn) - value), np.abs(staying - value))
        return Moment(Average(value, np.array(errors)), unseen / self._samples)

    def _estimate(self, moment: Moment) -> Estimate:
        return moment.average.estimate(moment.unseen, self.exact)

    @cached_property
    def _mean(self) -> Moment:
        # Offsets keep their digits where the box lies far from the origin.
        offsets = self._clones.moments[0] - self._staying
        shift, unseen = self._expect(lambda weights: weights @ offsets, 0.0)
        return Moment(Average(self._staying + shift.value, shift.errors), unseen)

    @cached_property
    def _covariance(self) -> Moment:
        variance("jitter", self.width)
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
            return self._estimate(self._expect(lambda weights: weights @ rows, 0.0))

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
        bounds: list[int],
        exact: bool,
    ) -> None:
        self._ends = Gaussians(config, positions.centres, positions.spread)
        self.centers: Floats = read_only(self._ends.centers)
        self.width, self.exact = positions.spread, exact
        self._cloned, self._starts, self._bounds = cloned, positions.cloned, bounds
        # A move across the seam changes a coordinate by nearly the period.
        low, high = config.bounds
        self._jump = np.where(config.periodic_axes, high - low, 0.0)

    def _beyond_cloning(self, cloned: Moment, change: Average, unseen: Floats) -> Moment:
        """Adds the sampled `change` to the moment after cloning, which is known far better."""
        errors, unseen = change.errors, unseen / len(self.centers)
        if not self._cloned.exact:
            errors, unseen = errors + cloned.average.errors, unseen + cloned.unseen
        return Moment(Average(cloned.average.value + change.value, errors), unseen)

    @cached_property
    def _mean(self) -> Moment:
        moves = self._ends.moments[0] - self._starts
        move = _sampled(self._bounds, lambda part: moves[part].sum(axis=0))
        unseen = np.maximum(np.ptp(moves, axis=0), self._jump)
        return self._beyond_cloning(self._cloned._mean, move, unseen)

    @cached_property
    def _covariance(self) -> Moment:
        variance("the deviation from position_noise and velocity_noise", self.width)
        means, variances = self._ends.moments
        after, before = means - self.mean, self._starts - self._cloned.mean
        moves, middles = after - before, after + before

        def total(part: slice) -> Floats:
            products = moves[part].T @ middles[part]
            return np.asarray((products + products.T) / 2 + np.diag(variances[part].sum(axis=0)))

        largest = (np.maximum(np.abs(each).max(axis=0), self._jump) for each in (moves, middles))
        unseen, change = np.outer(*largest), _sampled(self._bounds, total)
        return self._beyond_cloning(self._cloned._covariance, change, (unseen + unseen.T) / 2)

    def density(self, x: ArrayLike) -> Estimate:
        """The density at points of shape (..., d)."""
        if self.width == 0:
            raise ValueError("with velocity_noise = position_noise = 0 the law has no density")

        def average(rows: Floats) -> Estimate:
            density = _sampled(self._bounds, lambda part: rows[part].sum(axis=0))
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
        self, spheres: _core.Spheres, reach: Floats, restitution: float, bounds: list[int]
    ) -> None:
        self.centers: Floats = read_only(spheres.centres)
        self.radii: Floats = read_only(spheres.radii)
        self.exact, self._bounds = not reach.any(), bounds
        self._reach, self._restitution = reach, restitution

    @cached_property
    def _mean(self) -> Moment:
        offsets = self.centers - self.centers[0]
        shift = _sampled(self._bounds, lambda part: offsets[part].sum(axis=0))
        unseen = self._reach / len(self.radii)
        return Moment(Average(self.centers[0] + shift.value, shift.errors), unseen)

    @cached_property
    def _covariance(self) -> Moment:
        offsets, (samples, d) = self.centers - self.mean, self.centers.shape

        def total(part: slice) -> Floats:
            spheres = self.radii[part] @ self.radii[part] / d * np.eye(d)
            return np.asarray(offsets[part].T @ offsets[part] + spheres)

        sphere = np.mean((self._restitution * self._reach) ** 2) * np.eye(d)
        unseen = (np.outer(self._reach, self._reach) + sphere) / samples
        return Moment(_sampled(self._bounds, total), unseen)

    def _draw(self, size: int, rng: np.random.Generator) -> Floats:
        parts = rng.integers(len(self.radii), size=size)
        directions = rng.standard_normal((size, self.centers.shape[1]))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return np.asarray(self.centers[parts] + self.radii[parts, None] * directions)
