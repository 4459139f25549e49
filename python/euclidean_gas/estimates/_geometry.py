"""The squashing map and the distances between walkers and between swarms."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from .._model.config import GasConfig, checked_config
from .._util.arrays import Floats, Ints
from ._checks import Walkers, matching_vectors, number, square, vectors, walkers

#: A block of so many pairs stays in the cache.
_PAIRS_AT_ONCE = 1 << 16


def norm(z: Floats) -> Floats:
    """Euclidean lengths along the last axis, also where their squares leave the float range."""
    length = np.asarray(np.sqrt(np.einsum("...i,...i->...", z, z)))
    extreme = (length < 1e-140) | (length > 1e140)
    length[extreme] = np.hypot.reduce(z[extreme], axis=-1, initial=0.0)
    return length


def squash(z: ArrayLike, radius: float) -> Floats:
    """Map vectors into the open ball of a radius: ψ(z) = radius · z / (radius + ‖z‖).

    The map is 1-Lipschitz. With ``velocity_cap`` as the radius it is the velocity cap.

    Parameters
    ----------
    z : array_like, shape (..., d)
    radius : float
        Positive. An infinite radius gives the identity.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> eg.estimates.squash([3.0, 4.0], radius=5.0)
    array([1.5, 2. ])
    """
    z = vectors("z", z)
    radius = number("radius", radius, positive=True, finite=False)
    if math.isinf(radius):
        return z.copy()
    return z * (radius / (radius + norm(z)))[..., None]


def unsquash(y: ArrayLike, radius: float) -> Floats:
    """Invert `squash`: radius · y / (radius - ‖y‖), for ‖y‖ < radius.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> eg.estimates.unsquash([1.5, 2.0], radius=5.0)
    array([3., 4.])
    """
    y = vectors("y", y)
    radius = number("radius", radius, positive=True, finite=False)
    if math.isinf(radius):
        return y.copy()
    length = norm(y)
    if (length >= radius).any():
        raise ValueError(f"y must be shorter than the radius {radius}, got length {length.max()}")
    return y * (radius / (radius - length))[..., None]


def unsquash_lipschitz(max_norm: float, radius: float) -> float:
    """The most that undoing the squashing stretches a length: (1 + max_norm / radius)².

    For ‖z‖, ‖z'‖ ≤ ``max_norm``, ‖z - z'‖ is at most this times ‖ψ(z) - ψ(z')‖, and no smaller
    constant holds. The larger of the position's and the velocity's factor turns a Lipschitz
    constant for `physical_distance` into one for `algorithmic_distance`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> eg.estimates.unsquash_lipschitz(max_norm=2.0, radius=2.0)
    4.0
    """
    max_norm = number("max_norm", max_norm, finite=False)
    radius = number("radius", radius, positive=True, finite=False)
    return 1.0 if math.isinf(radius) else square(1 + max_norm / radius)


def unrolled(config: GasConfig, x: Floats) -> Floats:
    """Positions as the gas compares them: a periodic axis becomes a point on a circle.

    The other axes come first, then the cosines, and then the sines.
    """
    periodic = config.periodic_axes
    if not periodic.any():
        return x
    low, high = (wall[periodic] for wall in config.bounds)
    radius = (high - low) / (2 * np.pi)
    angle = (x[..., periodic] - low) / radius
    return np.concatenate([x[..., ~periodic], radius * np.cos(angle), radius * np.sin(angle)], -1)


def _features(config: GasConfig, x: Floats, v: Floats) -> tuple[Floats, Floats]:
    """The squashed positions and velocities, between which the algorithmic distance is taken."""
    return squash(unrolled(config, x), config.position_radius), squash(v, config.velocity_radius)


def feature_points(config: GasConfig, x: Floats, v: Floats) -> Floats:
    """Rows as points whose Euclidean distance is the algorithmic one."""
    positions, velocities = _features(config, x, v)
    return np.hstack([positions, math.sqrt(config.velocity_weight) * velocities])


def squared_distances(points: Floats, rows: Ints, others: Floats) -> Iterator[tuple[Ints, Floats]]:
    """A few of `rows` at a time, with the squared distances from their points to all `others`."""
    size = max(1, _PAIRS_AT_ONCE // len(others))
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        yield block, cdist(points[block], others, "sqeuclidean")


def _distance(config: GasConfig, x1: Floats, v1: Floats, x2: Floats, v2: Floats) -> Floats:
    return np.hypot(norm(x1 - x2), math.sqrt(config.velocity_weight) * norm(v1 - v2))


def physical_distance(
    config: GasConfig, x1: ArrayLike, v1: ArrayLike, x2: ArrayLike, v2: ArrayLike
) -> Floats:
    """The phase-space distance √(‖x₁ - x₂‖² + λ_v ‖v₁ - v₂‖²), λ_v being ``velocity_weight``.

    The four arrays have shapes (..., d) that broadcast together. On a periodic axis, the
    distance between two positions is their chord on a circle whose circumference is the period.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=1, velocity_weight=4.0)
    >>> float(eg.estimates.physical_distance(config, [3.0], [2.0], [0.0], [0.0]))
    5.0
    """
    checked_config(config)
    x1, v1, x2, v2 = matching_vectors(config.d, x1=x1, v1=v1, x2=x2, v2=v2)
    return _distance(config, unrolled(config, x1), v1, unrolled(config, x2), v2)


def algorithmic_distance(
    config: GasConfig, x1: ArrayLike, v1: ArrayLike, x2: ArrayLike, v2: ArrayLike
) -> Floats:
    """The distance d_alg by which walkers choose companions and donors.

    It is `physical_distance` after squashing positions by ``position_radius`` and velocities by
    ``velocity_radius``, and exceeds neither that distance nor `feature_diameter`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=1)
    >>> float(eg.estimates.algorithmic_distance(config, [2.0], [0.0], [-2.0], [0.0]))
    2.0
    """
    checked_config(config)
    x1, v1, x2, v2 = matching_vectors(config.d, x1=x1, v1=v1, x2=x2, v2=v2)
    return _distance(config, *_features(config, x1, v1), *_features(config, x2, v2))


def feature_diameter(config: GasConfig) -> float:
    """The supremum of `algorithmic_distance`: D = 2 √(R_x² + λ_v R_v²).

    It is infinite if a coordinate that counts is not squashed. If every axis is periodic, D is
    still a bound, but the distances do not come near it.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2, position_radius=3.0, velocity_radius=4.0)
    >>> eg.estimates.feature_diameter(config)
    10.0
    """
    checked_config(config)
    weight = config.velocity_weight
    reach = math.sqrt(weight) * config.velocity_radius if weight else 0.0
    return 2 * math.hypot(config.position_radius, reach)


def displacements(config: GasConfig, first: Walkers, second: Walkers) -> Floats:
    """Each row's `algorithmic_distance` from its place in one swarm to its place in another.

    Dead rows count too. The sum of the squares is the Δ² of the continuity bounds.

    Parameters
    ----------
    config : GasConfig
    first, second : State, Swarm or stage of a step
        With the same number of rows.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config, objective = eg.GasConfig.euclidean(d=1), eg.objectives.Quadratic()
    >>> first = eg.Swarm(config, objective, x=[[0.0], [1.0]])
    >>> second = eg.Swarm(config, objective, x=[[2.0], [1.0]])
    >>> eg.estimates.displacements(config, first, second)
    array([1., 0.])
    """
    checked_config(config)
    x1, v1, _ = walkers("first", first, config.d)
    x2, v2, _ = walkers("second", second, config.d)
    if len(x1) != len(x2):
        raise ValueError(f"first and second must have as many rows, got {len(x1)} and {len(x2)}")
    return algorithmic_distance(config, x1, v1, x2, v2)


def dispersion_distance(
    config: GasConfig, first: Walkers, second: Walkers, *, status_weight: float = 1.0
) -> float:
    """The distance between two swarms, row by row: √((Δ² + λ_status n_c) / N).

    Δ² sums the squared `displacements`, n_c counts the rows alive in just one of the swarms, and
    λ_status is the positive ``status_weight``.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config, objective = eg.GasConfig.euclidean(d=1), eg.objectives.Quadratic()
    >>> first = eg.Swarm(config, objective, x=[[0.0], [1.0]])
    >>> second = eg.Swarm(config, objective, x=[[2.0], [1.0]], alive=[True, False])
    >>> round(eg.estimates.dispersion_distance(config, first, second), 12)
    1.0
    """
    status_weight = number("status_weight", status_weight, positive=True)
    moved = displacements(config, first, second)
    changes = np.count_nonzero(np.not_equal(first.alive, second.alive))
    return math.hypot(norm(moved), math.sqrt(status_weight * changes)) / math.sqrt(len(moved))
