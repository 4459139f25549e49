"""How far the standardized scores z = (value - μ) / σ' can move between two swarms.

The statistics are global (``locality=inf``), and a dead row's score is 0. Throughout, V is
``value_bound``, which bounds |value| on every alive row, and σ is the positive ``floor``.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._util.arrays import Floats, marks, real_array
from ._checks import finite_array, number, product, row_count, square
from ._counts import AliveCounts, checked_counts
from ._geometry import norm
from ._moments import checked_scales, structural_moment_lipschitz


@dataclass(frozen=True)
class ValueCoefficients:
    """The result of `value_coefficients`. Each bounds a length as a multiple of ‖r₁ - r₂‖.

    The change z₁ - z₂ is the sum of three shifts. The square of a shift's coefficient is its
    coefficient in the squared form.

    Attributes
    ----------
    direct : float
        1 / σ, for the shift (r₁ - r₂) / σ'₁.
    mean : float
        1 / σ, for the shift (μ₂ - μ₁) / σ'₁ of every alive row.
    denominator : float
        4 V² / σ³, for the shift z₂ (σ'₂ - σ'₁) / σ'₁.
    total : float
        The sum of the three: ‖z₁ - z₂‖ ≤ total ‖r₁ - r₂‖.
    total_squared : float
        C_V, three times the sum of their squares: ‖z₁ - z₂‖² ≤ C_V ‖r₁ - r₂‖².
    sharp : float
        1 / σ, the smallest constant that can stand in for ``total``. It needs no bound V.
    """

    direct: float
    mean: float
    denominator: float
    total: float
    total_squared: float
    sharp: float


@dataclass(frozen=True)
class StructuralCoefficients:
    """The result of `structural_coefficients`.

    ‖z₁ - z₂‖² ≤ direct_squared n_c + indirect_squared n_c², and so
    ‖z₁ - z₂‖ ≤ direct √n_c + indirect n_c.

    Attributes
    ----------
    direct_squared : float
        (2 V / σ)², for the rows that change status.
    indirect_squared : float
        2 k_stable (L_μ / σ)² + 2 k₂ (2 V / σ)² (L_σ' / σ)², for the rows alive in both swarms,
        with the constants of `structural_moment_lipschitz`.
    """

    direct_squared: float
    indirect_squared: float

    @property
    def direct(self) -> float:
        """The square root of ``direct_squared``."""
        return math.sqrt(self.direct_squared)

    @property
    def indirect(self) -> float:
        """The square root of ``indirect_squared``."""
        return math.sqrt(self.indirect_squared)


@dataclass(frozen=True)
class CompositeCoefficients:
    """The result of `composite_coefficients`.

    At a `dispersion_distance` δ, ‖z₁ - z₂‖² ≤ lipschitz_squared δ² + higher_squared δ⁴.

    Attributes
    ----------
    lipschitz_squared : float
        L²_z,L = 2 N max(C_V L_R², direct_squared / λ_status).
    higher_squared : float
        L²_z,H = 2 indirect_squared (N / λ_status)².
    raw : float
        C_R = L_R √N + V √(N / λ_status). The rewards, 0 on dead rows, obey ‖r₁ - r₂‖ ≤ C_R δ.
    """

    lipschitz_squared: float
    higher_squared: float
    raw: float


def standardize(values: ArrayLike, alive: ArrayLike | None = None, *, floor: float) -> Floats:
    """The scores (value - μ) / √(variance + floor²), from the statistics of the alive rows.

    Parameters
    ----------
    values : array_like, shape (N,)
        Those of dead rows are ignored.
    alive : array_like of bool, shape (N,), optional
        All rows by default.
    floor : float
        σ_min: ``reward_std_floor`` or ``diversity_std_floor``.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> eg.estimates.standardize([-3.0, 3.0, 7.0], [True, True, False], floor=4.0)
    array([-0.6,  0.6,  0. ])
    """
    floor = number("floor", floor, positive=True)
    n = row_count("values", values)
    alive = np.ones(n, np.bool_) if alive is None else marks("alive", alive, n)
    kept = finite_array("values", real_array("values", values)[alive])
    scores = np.zeros(n)
    if kept.size:
        # Measuring from one of the values keeps a large common offset out of the rounding.
        centred = kept - kept[0]
        centred -= centred.mean()
        scores[alive] = centred / math.hypot(norm(centred) / math.sqrt(kept.size), floor)
    return scores


def value_coefficients(*, value_bound: float, floor: float) -> ValueCoefficients:
    """Coefficients for a change of values on a fixed alive set, whatever its size.

    For rewards, multiply by `reward_lipschitz` (or ``total_squared`` by its square) to bound the
    change by the displacement Δ.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> coefficients = eg.estimates.value_coefficients(value_bound=1.0, floor=0.5)
    >>> coefficients.total, coefficients.total_squared, coefficients.sharp
    (36.0, 3096.0, 2.0)
    """
    bound, floor = checked_scales(value_bound, floor)
    shift = 1 / floor
    denominator = square(2 * bound / floor) / floor
    return ValueCoefficients(
        direct=shift,
        mean=shift,
        denominator=denominator,
        total=2 * shift + denominator,
        total_squared=3 * (2 * square(shift) + square(denominator)),
        sharp=shift,
    )


def structural_coefficients(
    counts: AliveCounts, *, value_bound: float, floor: float
) -> StructuralCoefficients:
    """Coefficients for a change of the alive set, with the same values in both swarms.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> counts = eg.estimates.AliveCounts(n=4, first=4, second=3, stable=3)
    >>> eg.estimates.structural_coefficients(counts, value_bound=1.0, floor=1.0)
    StructuralCoefficients(direct_squared=4.0, indirect_squared=60.0)
    """
    bound, floor = checked_scales(value_bound, floor)
    # The scores depend on V and σ through V / σ alone, and the ratio overflows last.
    ratio = bound / floor
    moments = structural_moment_lipschitz(counts, value_bound=ratio, floor=1.0)
    direct = square(2 * ratio)
    through_mean = product(2 * counts.stable, square(moments.mean))
    through_deviation = product(2 * counts.second, direct, square(moments.deviation))
    return StructuralCoefficients(direct, through_mean + through_deviation)


def composite_coefficients(
    counts: AliveCounts,
    *,
    value_bound: float,
    floor: float,
    reward_lipschitz: float,
    status_weight: float = 1.0,
) -> CompositeCoefficients:
    """Coefficients for the reward scores of two swarms whose rows both move and change status.

    Only alive rows need meet the hypotheses: dead rows may lie anywhere.

    Parameters
    ----------
    counts : AliveCounts
    value_bound : float
        V, from `reward_bound`.
    floor : float
        σ, the configuration's ``reward_std_floor``.
    reward_lipschitz : float
        L_R, for the algorithmic distance, from `reward_lipschitz`.
    status_weight : float, optional
        λ_status, as given to `dispersion_distance`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> counts = eg.estimates.AliveCounts(n=4, first=4, second=3, stable=3)
    >>> eg.estimates.composite_coefficients(counts, value_bound=1, floor=1, reward_lipschitz=1)
    CompositeCoefficients(lipschitz_squared=432.0, higher_squared=1920.0, raw=4.0)
    """
    bound, floor = checked_scales(value_bound, floor)
    l_r = number("reward_lipschitz", reward_lipschitz, finite=False)
    weight = number("status_weight", status_weight, positive=True)
    n = checked_counts(counts).n
    c_v = value_coefficients(value_bound=bound, floor=floor).total_squared
    structural = structural_coefficients(counts, value_bound=bound, floor=floor)
    # Δ² and λ_status n_c share N δ² between them, so the larger coefficient covers both.
    linear = max(product(c_v, l_r, l_r), structural.direct_squared / weight)
    return CompositeCoefficients(
        lipschitz_squared=2 * n * linear,
        higher_squared=product(2 * structural.indirect_squared, square(n / weight)),
        raw=l_r * math.sqrt(n) + product(bound, math.sqrt(n / weight)),
    )
