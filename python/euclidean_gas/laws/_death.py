"""Turns the engine's sums of exit probabilities into figures with standard errors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._util.arrays import Floats
from ._estimate import Average, Estimate, known

#: The batches' sums, their weights and the peaks, and then the two ends of the range.
Exits: TypeAlias = tuple[tuple[Floats, Floats, Floats], Floats]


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


def _chance(average: Average, unseen: ArrayLike, exact: bool = False) -> Estimate:
    return Average(average.value.clip(0, 1), average.errors).estimate(unseen, exact)


def _farthest(value: Floats, low: Floats | float, high: Floats | float) -> Floats:
    return np.maximum(np.abs(value - low), np.abs(high - value))


def by_fate(exits: Exits, drawn: Floats, fates: Floats | None, samples: int, steady: bool) -> Death:
    """One walker's figures. Its fates are to clone from each donor, and then to persist.

    `drawn` is its donor's law, and `fates` the fates' probabilities, if those are exact.
    A `steady` walker keeps its velocity if it persists.
    """
    (sums, counts, peaks), (low, high), shape, drawn = *exits, drawn.shape, drawn.ravel()
    (weights, deaths), (heaviest, deadliest) = np.hsplit(sums, 2), np.split(peaks, 2)
    given = Average.of(deaths, weights)
    steady = steady and bool(weights[:, -1].any())
    if steady:
        given.value[-1], given.errors[:, -1] = low[-1], 0
    with np.errstate(invalid="ignore"):
        high = np.fmax(high, deadliest / heaviest).clip(0, 1)
        unseen = _farthest(given.value, low, high) * (heaviest / weights.sum(axis=0))
    conditional = _chance(given, unseen)
    if fates is None:
        mixed = Average.of(deaths @ np.r_[drawn, 1.0], counts)
        # One more map may accept just the safer donors, or just the deadlier ones.
        ends = drawn @ np.minimum(low[:-1], low[-1]), drawn @ np.maximum(high[:-1], high[-1])
        total = _chance(mixed, _farthest(mixed.value, *ends) / samples)
    else:
        seen = (fates > 0) & ~np.isnan(given.value)
        mixed = Average(given.value[seen] @ fates[seen], given.errors[:, seen] @ fates[seen])
        missed = np.nansum(unseen[seen] * fates[seen]) + high[~seen] @ fates[~seen]
        total = _chance(mixed, missed, steady and not fates[:-1].any())
    persisting = known(low[-1]) if steady else conditional[-1]
    return Death(total, persisting, conditional[:-1].reshape(shape))


def _worst(exits: Exits) -> float:
    """The most that any walker's sample may be: it may yet clone from the most exposed donor."""
    (_, _, peaks), (_, high) = exits
    return float(min(1.0, max(high[0], peaks[:-1].max())))


def of_rows(exits: Exits, samples: int, exact: bool) -> Estimate:
    """Every walker's probability."""
    (sums, counts, _), (low, _) = exits
    rows = Average.of(sums[:, :-1], counts)
    return _chance(rows, _farthest(rows.value, low, _worst(exits)) / samples, exact)


def extinction(exits: Exits, rows: Estimate, samples: int) -> Estimate:
    """The probability that all die, given the figures of the `rows`."""
    (sums, counts, peaks), _ = exits
    # Every walker may meet its worst sample at once, and one may have a worse one still to come.
    missed = (rows.value + rows.stderr - peaks[:-1]).clip(0, _worst(exits) / samples)
    worst = np.maximum(peaks[:-1], missed).clip(np.finfo(np.float64).tiny, 1)
    unseen = worst.prod() * max(1 / samples, (missed / worst).max())
    return _chance(Average.of(sums[:, -1], counts), unseen)
