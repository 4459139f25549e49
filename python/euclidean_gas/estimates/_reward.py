"""The size, slope and variance of the reward R(x, v) = -U(x) - λ_vel ‖v‖²."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from .._model.config import GasConfig, checked_config
from ._checks import number, product, require_no_periodic_axis
from ._geometry import unsquash_lipschitz


def _speed(config: GasConfig, max_speed: float | None) -> float:
    if max_speed is None:
        return config.velocity_cap
    return number("max_speed", max_speed, finite=False)


def reward_bound(
    config: GasConfig, objective_bound: float, *, max_speed: float | None = None
) -> float:
    """R_max = sup |U| + λ_vel V², which bounds |R| on alive rows.

    Parameters
    ----------
    config : GasConfig
    objective_bound : float
        A bound on |U| in the box.
    max_speed : float, optional
        V, a bound on ‖v‖. The default, ``velocity_cap``, holds for every alive row after a step;
        initial velocities may exceed it.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2, velocity_penalty=0.5)
    >>> eg.estimates.reward_bound(config, objective_bound=4.0)
    6.0
    """
    checked_config(config)
    speed = _speed(config, max_speed)
    objective_bound = number("objective_bound", objective_bound, finite=False)
    return objective_bound + product(config.velocity_penalty, speed, speed)


def reward_lipschitz(
    config: GasConfig,
    objective_lipschitz: float,
    *,
    metric: Literal["algorithmic", "physical"] = "algorithmic",
    max_norm: float | None = None,
    max_speed: float | None = None,
) -> float:
    """L_R, a Lipschitz constant of the reward on rows with ‖x‖ ≤ X and ‖v‖ ≤ V.

    For `physical_distance` it is L_U + 2 λ_vel V / √λ_v. That is too small for
    `algorithmic_distance`, where each term gains its `unsquash_lipschitz` factor:
    L_U (1 + X / R_x)² + 2 λ_vel V (1 + V / R_v)² / √λ_v.

    Parameters
    ----------
    config : GasConfig
        With no periodic axis.
    objective_lipschitz : float
        L_U, a Lipschitz constant of U in the box, for the Euclidean distance.
    metric : {"algorithmic", "physical"}, optional
        The standardization bounds need the first.
    max_norm : float, optional
        X, by default the norm of the box's farthest corner.
    max_speed : float, optional
        V, as in `reward_bound`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=1, velocity_penalty=0.5)
    >>> eg.estimates.reward_lipschitz(config, 1.0)
    12.0
    >>> eg.estimates.reward_lipschitz(config, 1.0, metric="physical")
    3.0
    """
    checked_config(config)
    require_no_periodic_axis(config, "a slope in the box does not limit the change across the seam")
    if metric not in ("algorithmic", "physical"):
        raise ValueError(f"metric must be 'algorithmic' or 'physical', got {metric!r}")
    position = number("objective_lipschitz", objective_lipschitz, finite=False)
    if max_norm is None:
        max_norm = math.hypot(*np.abs(config.bounds).max(axis=0))
    max_norm = number("max_norm", max_norm, finite=False)
    speed = _speed(config, max_speed)
    weight = config.velocity_weight
    speed_per_distance = 1 / math.sqrt(weight) if weight else math.inf
    velocity = product(2 * config.velocity_penalty, speed, speed_per_distance)
    if metric == "algorithmic":
        position = product(position, unsquash_lipschitz(max_norm, config.position_radius))
        velocity = product(velocity, unsquash_lipschitz(speed, config.velocity_radius))
    return position + velocity


def richness_lower_bound(p1: float, p2: float, gap: float) -> float:
    """p₁ p₂ gap², a lower bound on the variance of the reward under a reference law.

    Parameters
    ----------
    p1, p2 : float
        Positive lower bounds on the probabilities of two sets under that law.
    gap : float
        Positive. Every reward in one set differs by at least this from every reward in the other.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> eg.estimates.richness_lower_bound(0.5, 0.25, gap=2.0)
    0.5
    """
    p1, p2 = number("p1", p1, positive=True), number("p2", p2, positive=True)
    gap = number("gap", gap, positive=True)
    if p1 + p2 > 1 + 1e-12:
        raise ValueError(f"p1 + p2 must be at most 1, as the sets are disjoint, got {p1} + {p2}")
    return (p1 * gap) * (p2 * gap)
