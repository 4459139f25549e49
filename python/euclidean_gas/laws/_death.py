"""The probabilities of death, with their standard errors."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import _core
from .._util.arrays import Floats, Marks
from ._estimate import Estimate, SampleMean


@dataclass(frozen=True)
class Death:
    """The probability that one walker is dead after the next step.

    A figure is NaN if its condition is impossible, or was possible under no sampled companion map.

    Attributes
    ----------
    total
        The probability.
    given_persistence
        The probability if the walker does not clone. Others may still collide with it.
    given_donor : (N,)
        The probability if it clones from each donor.
    """

    total: Estimate
    given_persistence: Estimate
    given_donor: Estimate


class DeathLaws:
    """Turns the engine's samples of death into estimates, within the ranges that they can have."""

    def __init__(self, engine: _core.WalkerLaws, alive: Marks, is_donor: Marks) -> None:
        self._engine = engine
        ranges = engine.death_ranges()
        # Each has the lower and the upper ends as its rows, and NaN for what cannot happen.
        self._clones = np.where(is_donor, [ranges.clones.low, ranges.clones.high], np.nan)
        self._persisting = np.where(alive, [ranges.persisting.low, ranges.persisting.high], np.nan)

    def of_all(self, may_clone: Marks) -> tuple[Estimate, Estimate]:
        """Every walker's probability, and that of extinction."""
        deaths, samples = self._engine.deaths(), self._engine.samples
        safest, deadliest = np.nanmin(self._clones[0]), np.nanmax(self._clones[1])
        low = np.fmin(self._persisting[0], np.where(may_clone, safest, np.nan))
        high = np.fmax(self._persisting[1], np.where(may_clone, deadliest, np.nan))
        rows = SampleMean.of(deaths.rows.sums, deaths.rows.weights)
        extinction = SampleMean.of(deaths.extinction.sums[:, 0], deaths.extinction.weights)
        return (
            self._labelled(rows.within(low, high, samples)),
            self._labelled(extinction.within(low.prod(), high.prod(), samples)),
        )

    def of_one(self, i: int, drawn: Floats, chances: Floats | None) -> Death:
        """One walker's figures, by outcome: to clone from each donor, and last to persist.

        `drawn` is the law of its donor, and `chances` that of its outcome, if that is exact.
        """
        found = self._engine.conditional_deaths(i)
        weights, deaths = found.outcomes.sums, found.deaths.sums
        seen = weights.sum(axis=0)
        ends = np.c_[self._clones, self._persisting[:, i]]
        is_possible = seen > 0 if chances is None else chances > 0
        low, high = np.where(is_possible, ends, np.nan)
        given = SampleMean.of(deaths, weights)
        if chances is None:
            total = self._sampled_total(found, drawn.ravel(), ends)
        else:
            total = _mixture(given, low, high, seen, chances)

        def conditional(part: int | slice) -> Estimate:
            average = SampleMean(given.value[part], given.errors[:, part])
            return self._labelled(average.within(low[part], high[part], seen[part]))

        return Death(
            total=self._labelled(total),
            given_persistence=conditional(-1),
            given_donor=conditional(slice(-1)).reshape(drawn.shape),
        )

    def _sampled_total(
        self, found: _core.ConditionalDeaths, drawn: Floats, ends: Floats
    ) -> Estimate:
        total = SampleMean.of(found.deaths.sums @ np.r_[drawn, 1.0], found.deaths.weights)
        # A map that was not drawn may accept only the safer donors, or only the deadlier ones.
        cloning, persisting = ends[:, :-1], ends[:, -1]
        low = np.nansum(drawn * np.fmin(cloning[0], persisting[0]))
        high = np.nansum(drawn * np.fmax(cloning[1], persisting[1]))
        return total.within(low, min(high, 1), self._engine.samples)

    def _labelled(self, estimate: Estimate) -> Estimate:
        return replace(estimate, integrated=self._engine.integrated)


def _mixture(
    given: SampleMean, low: Floats, high: Floats, seen: Floats, chances: Floats
) -> Estimate:
    """The total of conditional figures, from the exact `chances` of their conditions."""
    # An outcome that no sample showed may lie anywhere in its range.
    value = np.where(seen > 0, given.value.clip(low, high), low)
    one_more = np.maximum(value - low, high - value) / np.maximum(seen, 2)
    errors = np.nan_to_num(given.errors) @ chances
    total = SampleMean(np.nansum(value * chances).clip(0, 1), errors)
    one_more_of_each = np.hypot.reduce(np.nan_to_num(one_more) * chances)
    return total.estimate(one_more_of_each, exact=not np.any(low < high))
