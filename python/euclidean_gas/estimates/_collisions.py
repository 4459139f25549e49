"""The second moments of a step's collisions, given its components."""

from __future__ import annotations

import numpy as np

from .._model.config import GasConfig, checked_config
from .._model.step_trace import StepTrace
from .._util.arrays import Floats, Ints, integer
from ._checks import checked_step


def collision_covariance(config: GasConfig, step: StepTrace, i: int, j: int) -> Floats:
    """The (d, d) covariance of two rows' velocities after a step's collisions, given its edges.

    Within a component it is α² ⟨uᵢ, uⱼ⟩ / d times the identity, where α is ``restitution`` and u is
    the input velocity less the component's mean. For any other two rows it is 0. It needs
    ``collision="component"``.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=1)
    >>> pair = eg.Swarm(config, eg.objectives.Flat(), x=[0, 1], v=[1, -1], alive=[True, False])
    >>> eg.estimates.collision_covariance(config, pair.step(), 0, 1)
    array([[-0.25]])
    """
    if checked_config(config).collision != "component":
        raise ValueError(f"this estimate needs collision='component', got {config.collision!r}")
    checked_step("step", step, config.d)
    v, component = step.field("input.v"), step.component
    i, j = integer("i", i, 0), integer("j", j, 0)
    if max(i, j) >= len(v):
        raise ValueError(f"i and j must be rows from 0 to {len(v) - 1}, got {i} and {j}")
    if component[i] < 0 or component[i] != component[j]:
        return np.zeros((config.d, config.d))
    mean = v[component == component[i]].mean(axis=0)
    shared = float((v[i] - mean) @ (v[j] - mean))
    return config.restitution**2 * shared / config.d * np.eye(config.d)


def first_square_moments(config: GasConfig, v: Floats, component: Ints) -> tuple[float, float]:
    """The mean and the variance of Σ ṽᵢ₁² after the collisions, from the velocities before."""
    d, factor = config.d, config.restitution**2
    mean = np.square(v[component < 0, 0]).sum()
    variance = 0.0
    # Sorted by component, the rows of all components of one size form a regular array.
    members = np.flatnonzero(component >= 0)
    members = members[np.argsort(component[members], kind="stable")]
    sizes = np.bincount(component[members])[component[members]]
    for size in np.unique(sizes):
        groups = v[members[sizes == size]].reshape(-1, size, d)
        centres = groups.mean(axis=1, keepdims=True)
        u = groups - centres
        # S = uᵀu has the traces of u uᵀ, and the smaller of the two keeps the memory linear.
        gram = u.mT @ u if d <= size else u @ u.mT
        trace = np.trace(gram, axis1=1, axis2=2)
        spread = d * np.square(gram).sum(axis=(1, 2)) - np.square(trace)
        mean += size * np.square(centres[..., 0]).sum() + factor * trace.sum() / d
        variance += 2 * factor**2 * np.maximum(spread, 0).sum() / (d**2 * (d + 2))
    return float(mean), float(variance)
