"""Turns the engine's sums of exit probabilities into figures with standard errors."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .._arrays import Floats
from .estimate import Average, Estimate, known

#: The batches' sums, their weights and the peaks, and then the ceilings.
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


def _chance(average: Average, unseen: Floats, exact: bool = False) -> Estimate:
    return Average(average.value.clip(0, 1), average.errors).estimate(unseen, exact)


def by_fate(exits: Exits, drawn: Floats, fates: Floats | None, samples: int, steady: bool) -> Death:
    """One walker's figures, with one for each donor.

    `drawn` is its donor's law, and `fates` the probabilities of cloning from each donor and of
    persisting, if those are exact. A `steady` walker keeps its velocity if it persists.
    """
    (sums, counts, peaks), ceilings = exits
    (weights, deaths), (heaviest, deadliest) = np.hsplit(sums, 2), np.split(peaks, 2)
    given = Average.of(deaths, weights)
    with np.errstate(invalid="ignore"):
        unseen = np.maximum(ceilings * heaviest, deadliest) / weights.sum(axis=0)
    if steady:
        given.value[-1], given.errors[:, -1], unseen[-1] = ceilings[-1], 0, 0
    conditional = _chance(given, unseen)
    if fates is None:
        factors = np.r_[drawn, 1.0]
        worst = max(drawn @ ceilings[:-1], ceilings[-1], *factors * deadliest)
        total = _chance(Average.of(deaths @ factors, counts), np.asarray(worst / samples))
    else:
        seen = ~np.isnan(given.value)
        missed = fates[~seen] @ ceilings[~seen]
        mixed = Average(given.value[seen] @ fates[seen], given.errors[:, seen] @ fates[seen])
        total = _chance(mixed, unseen[seen] @ fates[seen] + missed, steady and not fates[:-1].any())
    return Death(total, known(ceilings[-1]) if steady else conditional[-1], conditional[:-1])


def of_rows(exits: Exits, samples: int, exact: bool) -> Estimate:
    """Every walker's probability. Any of them may yet clone from the most exposed donor."""
    (sums, counts, peaks), ceilings = exits
    worst = min(1.0, max(ceilings[0], peaks[:-1].max()))
    return _chance(Average.of(sums[:, :-1], counts), np.asarray(worst / samples), exact)


def extinction(exits: Exits, rows: Estimate, samples: int) -> Estimate:
    """The probability that all die, given the figures of the `rows`."""
    if rows.exact:
        return known(rows.value.prod())
    (sums, counts, peaks), ceilings = exits
    # Every walker may meet its worst sample at once, and one may have a worse one still to come.
    missed = np.minimum(rows.stderr + rows.value, max(ceilings[0], peaks[:-1].max()) / samples)
    worst = np.maximum(peaks[:-1], missed).clip(np.finfo(np.float64).tiny, 1)
    unseen = worst.prod() * max(1 / samples, (missed / worst).max())
    return _chance(Average.of(sums[:, -1], counts), unseen)
