"""How far the expected distance to a uniformly drawn companion can move between two swarms.

These bounds need ``companion_width=inf`` and independent draws, and refuse anything else. They
concern the plain algorithmic distance, without ``separation_floor``.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .._model.config import GasConfig, checked_config
from .._util.arrays import Floats
from ._checks import Walkers, number, product, square, walkers
from ._counts import AliveCounts, checked_counts
from ._geometry import displacements, feature_diameter, feature_points, squared_distances


@dataclass(frozen=True)
class ExpectedDistanceBound:
    """The result of `expected_distance_bound`, for the vectors d¹, d² of `expected_distances`.

    Attributes
    ----------
    c_pos : float
        2 (1 + k_stable / max(1, k₁ - 1)). If no status changes, ‖d¹ - d²‖² ≤ c_pos Δ².
    stable : float
        c_pos Δ² + 4 k_stable D² n_c² / max(1, k₁ - 1)², which bounds the sum of (d¹ᵢ - d²ᵢ)² over
        the rows alive in both swarms. The first term alone does not.
    total : float
        stable + D² n_c, which bounds ‖d¹ - d²‖².
    """

    c_pos: float
    stable: float
    total: float


def _require_uniform(config: GasConfig) -> None:
    checked_config(config)
    if math.isfinite(config.companion_width) or config.pairing != "independent":
        raise ValueError(
            "this estimate needs uniform companions (companion_width=inf, pairing='independent'), "
            f"got companion_width={config.companion_width}, pairing={config.pairing!r}"
        )


def expected_distances(config: GasConfig, state: Walkers) -> Floats:
    """Each row's mean algorithmic distance to the other alive rows, shape (N,).

    It is 0 for a dead row and for a lone survivor. Companions must be uniform. With k alive rows
    it takes O(k² d) time and O(N d) memory.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=1, companion_width=float("inf"))
    >>> swarm = eg.Swarm(config, eg.objectives.Quadratic(), x=[[-2.0], [0.0], [2.0]])
    >>> eg.estimates.expected_distances(config, swarm)
    array([1.5, 1. , 1.5])
    """
    _require_uniform(config)
    x, v, alive = walkers("state", state, config.d)
    points = feature_points(config, x[alive], v[alive])
    expected = np.zeros(len(x))
    if len(points) > 1:
        blocks = squared_distances(points, np.arange(len(points)), points)
        sums = [np.sqrt(squared).sum(axis=1) for _, squared in blocks]
        expected[alive] = np.concatenate(sums) / (len(points) - 1)
    return expected


def positional_distance_bound(config: GasConfig, first: Walkers, second: Walkers) -> Floats:
    """How much motion alone can change each row's expected distance, shape (N,).

    The companions are the alive rows of ``first``, drawn uniformly, in both swarms. The bound is
    the row's own displacement plus the mean of its companions' `displacements`. It is 0 for a row
    that is dead in ``first`` or alone there.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=1, companion_width=float("inf"))
    >>> first = eg.Swarm(config, eg.objectives.Quadratic(), x=[[0.0], [0.0], [0.0]])
    >>> second = eg.Swarm(config, eg.objectives.Quadratic(), x=[[2.0], [0.0], [0.0]])
    >>> eg.estimates.positional_distance_bound(config, first, second)
    array([1. , 0.5, 0.5])
    """
    _require_uniform(config)
    moved = displacements(config, first, second)
    alive = np.asarray(first.alive, dtype=np.bool_)
    own = moved[alive]
    bound = np.zeros(len(moved))
    if len(own) > 1:
        bound[alive] = own + (own.sum() - own) / (len(own) - 1)
    return bound


def structural_distance_bound(config: GasConfig, counts: AliveCounts) -> float:
    """How much deaths and revivals alone can change one expected distance: 2 D n_c / (k₁ - 1).

    The row is alive in both swarms, no row moves, companions are uniform and k₁ ≥ 2. D is the
    `feature_diameter`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2, companion_width=float("inf"), velocity_weight=0.0)
    >>> counts = eg.estimates.AliveCounts(n=101, first=101, second=100, stable=100)
    >>> eg.estimates.structural_distance_bound(config, counts)
    0.08
    """
    _require_uniform(config)
    if checked_counts(counts).first < 2:
        raise ValueError(f"counts.first must be at least 2, got {counts.first}")
    return product(2 * feature_diameter(config), counts.changes) / (counts.first - 1)


def expected_distance_bound(
    config: GasConfig, counts: AliveCounts, squared_displacement: float
) -> ExpectedDistanceBound:
    """Bounds on the squared change of `expected_distances` when rows both move and change status.

    Parameters
    ----------
    config : GasConfig
        With uniform companions.
    counts : AliveCounts
        Any, extinct swarms included.
    squared_displacement : float
        Δ², the sum of the squared `displacements`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2, companion_width=float("inf"), velocity_weight=0.0)
    >>> counts = eg.estimates.AliveCounts(n=5, first=5, second=4, stable=4)
    >>> eg.estimates.expected_distance_bound(config, counts, 0.5)
    ExpectedDistanceBound(c_pos=4.0, stable=18.0, total=34.0)
    """
    _require_uniform(config)
    others = max(1, checked_counts(counts).first - 1)
    squared_displacement = number("squared_displacement", squared_displacement)
    d2 = square(feature_diameter(config))
    c_pos = 2 * (1 + counts.stable / others)
    structural = product(4 * counts.stable, d2, square(counts.changes / others))
    stable = c_pos * squared_displacement + structural
    return ExpectedDistanceBound(c_pos, stable, total=stable + product(d2, counts.changes))
