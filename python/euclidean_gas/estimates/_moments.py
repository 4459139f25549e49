"""How far the mean, second moment and regularized deviation of the alive rows can move.

The statistics are global (``locality=inf``). The deviation is σ' = √(variance + floor²), which
is 1 / (2 floor)-Lipschitz in the variance, and the variance is m₂ - μ².
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from .._util.arrays import integer
from ._checks import number, product, square
from ._counts import AliveCounts, checked_counts


@dataclass(frozen=True)
class MomentLipschitz:
    """The most that each statistic changes for a unit change of the input.

    Attributes
    ----------
    mean, second_moment : float
        L_μ and L_m₂.
    deviation : float
        L_σ' = (L_m₂ + 2 V L_μ) / (2 floor), where V bounds the values.
    """

    mean: float
    second_moment: float
    deviation: float


def checked_scales(value_bound: float, floor: float) -> tuple[float, float]:
    """The two scales of a channel, as floats."""
    return number("value_bound", value_bound, finite=False), number("floor", floor, positive=True)


def _with_deviation(mean: float, second: float, bound: float, floor: float) -> MomentLipschitz:
    return MomentLipschitz(mean, second, (second + product(2 * bound, mean)) / (2 * floor))


def value_moment_lipschitz(k: int, *, value_bound: float, floor: float) -> MomentLipschitz:
    """Constants for a change of values, in the Euclidean norm, on a fixed alive set.

    They are 1 / √k, 2 V / √k and 2 V / (floor √k).

    Parameters
    ----------
    k : int
        The number of alive rows, at least 1.
    value_bound : float
        V, with |value| ≤ V on the alive rows before and after.
    floor : float
        σ_min: ``reward_std_floor`` or ``diversity_std_floor``.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> eg.estimates.value_moment_lipschitz(4, value_bound=3.0, floor=0.5)
    MomentLipschitz(mean=0.5, second_moment=3.0, deviation=6.0)
    """
    root = math.sqrt(integer("k", k, 1))
    bound, floor = checked_scales(value_bound, floor)
    return _with_deviation(1 / root, 2 * bound / root, bound, floor)


def structural_moment_lipschitz(
    counts: AliveCounts, *, value_bound: float, floor: float
) -> MomentLipschitz:
    """Constants for each change of status, with the values fixed.

    They are 3 V / k_min, 3 V² / k_min and 9 V² / (2 floor k_min), where |value| ≤ V on every row
    that is alive in either swarm. The moments of an extinct swarm count as 0.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> counts = eg.estimates.AliveCounts(n=4, first=4, second=3, stable=3)
    >>> eg.estimates.structural_moment_lipschitz(counts, value_bound=2.0, floor=0.5)
    MomentLipschitz(mean=2.0, second_moment=4.0, deviation=12.0)
    """
    k = checked_counts(counts).fewest
    bound, floor = checked_scales(value_bound, floor)
    return _with_deviation(3 * bound / k, 3 * square(bound) / k, bound, floor)
