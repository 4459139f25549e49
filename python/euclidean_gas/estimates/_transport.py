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
from .._model.config import GasConfig, checked_config
from .._util.arrays import Floats, Ints, real_array, shaped
from .._util.extras import require
from ._checks import Walkers, number, product, walkers
from ._geometry import unrolled

#: The costs, the plan and the solver's own arrays take this much for each pair of rows.
_BYTES_A_PAIR = 48
#: The solver ends by itself, and its default limit would stop it short of the optimum.
_PIVOTS = 2**62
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


class _Cloud(NamedTuple):
    """A swarm's alive rows, with `unrolled` positions, and its number of all rows."""

    x: Floats
    v: Floats
    n: int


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
    return _transport(
        config, _cloud(config, "first", first), _cloud(config, "second", second), cross
    )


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
    total, clouds = 0.0, []
    for name, state in (("first", first), ("second", second)):
        cloud = _cloud(config, name, state)
        variance = cloud.x.var(axis=0).sum() + config.velocity_weight * cloud.v.var(axis=0).sum()
        total += variance_weight * variance * len(cloud.x) / cloud.n
        if barrier is not None:
            x, _, alive = walkers(name, state, config.d)
            total += product(barrier_weight, _barrier_sum(barrier, x[alive])) / cloud.n
        clouds.append(cloud)
    return float(total + _transport(config, clouds[0], clouds[1], cross).squared)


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


def _cloud(config: GasConfig, name: str, state: Walkers) -> _Cloud:
    x, v, alive = walkers(name, state, config.d)
    if not alive.any():
        raise ValueError(f"{name} must have an alive row, and is extinct")
    if max(np.abs(x[alive]).max(), np.abs(v[alive]).max()) > _LARGEST:
        raise ValueError(f"{name} must have alive coordinates within ±{_LARGEST}, to square them")
    return _Cloud(unrolled(config, x[alive]), v[alive], len(x))


def _transport(config: GasConfig, one: _Cloud, other: _Cloud, cross: float) -> TransportDistance:
    sizes = len(one.x), len(other.x)
    _core.require_memory(
        float(_BYTES_A_PAIR * math.prod(sizes)),
        f"the transport between {sizes[0]} and {sizes[1]} alive walkers",
    )
    points = [_straightened(config, cloud, cross) for cloud in (one, other)]
    means = [part.mean(axis=0) for part in points]
    left, right = points[0] - means[0], points[1] - means[1]
    location = np.square(means[0] - means[1]).sum()

    costs = -2 * left @ right.T
    costs += np.square(left).sum(axis=1)[:, None]
    costs += np.square(right).sum(axis=1)
    is_curved = cross != 0 and config.periodic_axes.any()
    if is_curved:
        for row, x, v in zip(costs, one.x, one.v, strict=True):
            row += cross * _around(config, (x, v), (other.x, other.v))
    i, j, shares = _cheapest_plan(costs)
    # The matrix has lost digits to cancellation, so the pairs of the plan are measured again.
    structure = shares @ np.square(left[i] - right[j]).sum(axis=1)
    if is_curved:
        centres = [(cloud.x.mean(axis=0), cloud.v.mean(axis=0)) for cloud in (one, other)]
        of_means = cross * _around(config, *centres)
        of_pairs = cross * _around(config, (one.x[i], one.v[i]), (other.x[j], other.v[j]))
        location += of_means
        structure += shares @ of_pairs - of_means
    return TransportDistance(
        max(0.0, float(location + structure)), float(location), float(structure)
    )


def _straightened(config: GasConfig, cloud: _Cloud, cross: float) -> Floats:
    """Points whose squared distance is the cost, but for the cross term of the periodic axes.

    On any other axis the cost is (Δx + b Δv / 2)² + (λ_v - b² / 4) Δv².
    """
    straight = ~config.periodic_axes
    x = cloud.x.copy()
    x[:, : straight.sum()] += cross / 2 * cloud.v[:, straight]
    weights = np.maximum(config.velocity_weight - straight * cross**2 / 4, 0)
    return np.hstack([x, np.sqrt(weights) * cloud.v])


def _around(config: GasConfig, one: tuple[Floats, Floats], other: tuple[Floats, Floats]) -> Floats:
    """⟨Δx, Δv⟩ over the periodic axes, between `unrolled` positions with their velocities."""
    axes = config.periodic_axes
    count = np.count_nonzero(axes)
    a, b = (x[..., -2 * count : -count] + 1j * x[..., -count:] for x, _ in (one, other))
    chords = np.copysign(np.abs(a - b), (a * b.conj()).imag)
    return np.asarray((chords * (one[1] - other[1])[..., axes]).sum(axis=-1))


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
