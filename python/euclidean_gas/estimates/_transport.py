"""The transport distance between two swarms, and the Lyapunov function that is built on it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._model.callbacks import require_callable
from .._model.circles import Phasors
from .._model.config import GasConfig, checked_config
from .._util.arrays import Floats, Ints, real_array, shaped
from .._util.extras import require
from ._checks import Walkers, number, product, walkers
from ._geometry import unrolled

#: The costs, the plan and the solver's own arrays take this much for each pair of rows.
_BYTES_A_PAIR = 48
#: The solver ends by itself, and its default limit would stop it short of the optimum.
_PIVOTS = 2**62
#: The squares of larger coordinates could overflow.
_LARGEST = 1e150


@dataclass(frozen=True)
class TransportDistance:
    """The result of `transport_distance`.

    Attributes
    ----------
    squared : float
        The least mean cost, which is the sum of the other two.
    location : float
        The cost between the two swarms' means.
    structure : float
        The least mean cost between the centred swarms.
    """

    squared: float
    location: float
    structure: float


class _Points(NamedTuple):
    """`unrolled` positions, with their velocities."""

    x: Floats
    v: Floats

    def rows(self, index: Ints | int) -> _Points:
        return _Points(self.x[index], self.v[index])

    def mean(self) -> _Points:
        return _Points(self.x.mean(axis=0), self.v.mean(axis=0))


def transport_distance(
    config: GasConfig, first: Walkers, second: Walkers, cross: float = 0.0
) -> TransportDistance:
    """The exact cost of moving one swarm's alive rows onto another's, whatever their labels.

    It is the least mean of q = ‖Δx‖² + λ_v ‖Δv‖² + b ⟨Δx, Δv⟩ over all couplings of the two uniform
    laws. It needs the extra ``transport``, and about 48 bytes for each pair of alive rows.

    On a periodic axis Δx is the chord, with the sign of the shorter way round, and means are taken
    in the circle's plane. With b ≠ 0, `structure` is then just what `location` leaves over.

    Parameters
    ----------
    config : GasConfig
        It gives λ_v, which is ``velocity_weight``, and the periodic axes.
    first, second : State, Swarm or stage of a step
        Each with any number of rows, of which at least one is alive.
    cross : float
        b, with b² ≤ 4 λ_v.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config, flat = eg.GasConfig.euclidean(d=1), eg.objectives.Flat()
    >>> first, second = eg.Swarm(config, flat, x=[0, 1]), eg.Swarm(config, flat, x=[2, 0, 1, 1])
    >>> eg.estimates.transport_distance(config, first, second)
    TransportDistance(squared=0.5, location=0.25, structure=0.25)
    """
    cross = _checked_cross(config, cross)
    one = _alive_points(config, "first", first)
    other = _alive_points(config, "second", second)
    return _transport(config, one, other, cross)


def lyapunov(
    config: GasConfig,
    first: Walkers,
    second: Walkers,
    cross: float = 0.5,
    variance_weight: float = 0.1,
    barrier: Callable[[Floats], ArrayLike] | None = None,
    barrier_weight: float = 0.05,
) -> float:
    """The squared `transport_distance`, plus each swarm's spread and its nearness to the walls.

    A swarm of N rows adds (1/N) Σ c_V (‖δx‖² + λ_v ‖δv‖²) + c_B φ(x) over those that are alive,
    where δ is the difference from their mean.

    Parameters
    ----------
    config, first, second, cross
        As in `transport_distance`.
    variance_weight, barrier_weight : float
        c_V and c_B.
    barrier : callable, optional
        φ, which takes the alive positions as a (k, d) array, and returns k numbers.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=1)
    >>> pair = eg.Swarm(config, eg.objectives.Flat(), x=[-1, 1])
    >>> eg.estimates.lyapunov(config, pair, pair)
    0.2
    """
    cross = _checked_cross(config, cross)
    variance_weight = number("variance_weight", variance_weight)
    barrier_weight = number("barrier_weight", barrier_weight)
    one = _alive_points(config, "first", first)
    other = _alive_points(config, "second", second)
    total = 0.0
    for state, points in (first, one), (second, other):
        x, _, alive = walkers("state", state, config.d)
        variance = points.x.var(axis=0).sum() + config.velocity_weight * points.v.var(axis=0).sum()
        total += variance_weight * variance * alive.mean()
        if barrier is not None:
            total += product(barrier_weight, _barrier_sum(barrier, x[alive])) / len(x)
    return float(total + _transport(config, one, other, cross).squared)


def _barrier_sum(barrier: Callable[[Floats], ArrayLike], x: Floats) -> float:
    require_callable("barrier", barrier)
    values = real_array("the result of barrier", barrier(x))
    if values.shape not in ((len(x),), (len(x), 1)):
        raise ValueError(f"the result of barrier must have shape ({len(x)},), got {values.shape}")
    if np.isnan(values).any():
        raise ValueError(f"barrier is NaN at x = {x[np.isnan(values).argmax()]}")
    return float(values.sum())


def _checked_cross(config: GasConfig, cross: float) -> float:
    limit = 2 * math.sqrt(checked_config(config).velocity_weight)
    found = float(shaped("cross", cross, ()))
    if not abs(found) <= limit:
        raise ValueError(
            f"cross must be within ±2·√velocity_weight = ±{limit}, or a cost could be negative; "
            f"got {found}"
        )
    return found


def _alive_points(config: GasConfig, name: str, state: Walkers) -> _Points:
    x, v, alive = walkers(name, state, config.d)
    if not alive.any():
        raise ValueError(f"{name} must have an alive row, and is extinct")
    if max(np.abs(x[alive]).max(), np.abs(v[alive]).max()) > _LARGEST:
        raise ValueError(f"{name} must have alive coordinates within ±{_LARGEST}, to square them")
    return _Points(unrolled(config, x[alive]), v[alive])


def _transport(config: GasConfig, one: _Points, other: _Points, cross: float) -> TransportDistance:
    _core.require_memory(
        float(_BYTES_A_PAIR * len(one.x) * len(other.x)),
        f"the transport between {len(one.x)} and {len(other.x)} alive walkers",
    )
    left = _embedded(config, one, cross)
    right = _embedded(config, other, cross)
    location = np.square(left.mean(axis=0) - right.mean(axis=0)).sum()
    left -= left.mean(axis=0)
    right -= right.mean(axis=0)

    costs = -2 * left @ right.T
    costs += np.square(left).sum(axis=1)[:, None]
    costs += np.square(right).sum(axis=1)
    has_periodic_term = cross != 0 and config.periodic_axes.any()
    if has_periodic_term:
        for row in range(len(costs)):
            costs[row] += cross * _periodic_product(config, one.rows(row), other)
    i, j, shares = _cheapest_plan(costs)

    # The matrix has lost digits to cancellation, so the pairs of the plan are measured again.
    structure = shares @ np.square(left[i] - right[j]).sum(axis=1)
    if has_periodic_term:
        of_means = cross * _periodic_product(config, one.mean(), other.mean())
        of_pairs = cross * _periodic_product(config, one.rows(i), other.rows(j))
        location += of_means
        structure += shares @ of_pairs - of_means
    squared = max(0.0, float(location + structure))
    return TransportDistance(squared, float(location), float(structure))


def _embedded(config: GasConfig, points: _Points, cross: float) -> Floats:
    """Vectors whose squared distance is the cost, but for the cross term of the periodic axes.

    On any other axis the cost is (Δx + b Δv / 2)² + (λ_v - b² / 4) Δv².
    """
    straight = ~config.periodic_axes
    x = points.x.copy()
    x[:, : straight.sum()] += cross / 2 * points.v[:, straight]
    weights = config.velocity_weight - np.where(straight, cross**2 / 4, 0)
    return np.hstack([x, np.sqrt(np.maximum(weights, 0)) * points.v])


def _periodic_product(config: GasConfig, one: _Points, other: _Points) -> Floats:
    """⟨Δx, Δv⟩ over the periodic axes."""
    axes = config.periodic_axes

    def on_circles(x: Floats) -> Phasors:
        cosines, sines = np.split(x[..., np.count_nonzero(~axes) :], 2, axis=-1)
        return np.asarray(cosines + 1j * sines)

    a, b = on_circles(one.x), on_circles(other.x)
    chords = np.copysign(np.abs(a - b), (a * b.conj()).imag)
    return np.asarray((chords * (one.v - other.v)[..., axes]).sum(axis=-1))


def _cheapest_plan(costs: Floats) -> tuple[Ints, Ints, Floats]:
    """The rows and the columns of an optimal coupling, with their shares. It rescales `costs`."""
    emd = require("ot", "transport").emd
    rows, columns = costs.shape
    # The solver's tolerance suits costs of about 1, and whole masses leave it nothing to round.
    costs -= costs.min()
    costs /= costs.max() or 1.0
    masses = np.full(rows, float(columns)), np.full(columns, float(rows))
    plan, log = emd(*masses, costs, numItermax=_PIVOTS, log=True)
    if log["warning"] is not None:
        raise RuntimeError(f"the transport problem was not solved: {log['warning']}")
    i, j = np.divmod(np.flatnonzero(plan), columns)
    return i, j, plan[i, j] / (rows * columns)
