"""Constants of the kinetic stages, which take a row from its state after cloning to the output.

The acceleration is F = -∇U / mass. Arguments describe ∇U, and the functions divide by the mass.
No bound here covers a swarm with an ``extra_force``.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike
from scipy.special import exprel

from .._model.config import GasConfig, checked_config
from .._model.objective import Objective, as_objective
from .._util.arrays import Floats
from ._checks import (
    finite_array,
    matching_vectors,
    number,
    product,
    require_no_periodic_axis,
    square,
)


@dataclass(frozen=True)
class KineticConstants:
    """The result of `kinetic_constants`.

    Attributes
    ----------
    c : float
        The share of the velocity that the thermostat keeps, exp(-γh).
    q : float
        The deviation of the thermostat's noise, σ_v √((1 - c²) / 2γ), or σ_v √h at γ = 0.
    b : float
        How far a unit of velocity carries the position, h (1 + c) / 2.
    s_h : float
        The deviation of each coordinate of the new position, √(h² q² / 4 + h σ_x²).
    """

    c: float
    q: float
    b: float
    s_h: float


@dataclass(frozen=True)
class KineticMomentBound:
    """The result of `kinetic_moment_bound`: E d_phys² ≤ c_x ‖x‖² + c_v ‖v‖² + c_0.

    Attributes
    ----------
    c_x : float
        3 b² h² L_F² / 4.
    c_v : float
        3 b² + 2 λ_v.
    c_0 : float
        3 b² h² ‖F(0)‖² / 4 + d s_h² + 2 λ_v V², where V is ``velocity_cap``.
    """

    c_x: float
    c_v: float
    c_0: float


def _require_independent_rows(config: GasConfig) -> None:
    checked_config(config)
    if config.viscosity != 0:
        raise ValueError(
            f"this estimate needs viscosity=0, got {config.viscosity}: "
            "viscosity makes a row's motion depend on the others"
        )
    if config.absorption != "terminal":
        raise ValueError(
            f"this estimate needs absorption='terminal', got {config.absorption!r}: "
            "a row that leaves the box or the valid region does not finish the kinetic stages"
        )
    require_no_periodic_axis(config, "a position jumps where it crosses the seam")


def _force_lipschitz(config: GasConfig, gradient_lipschitz: float) -> float:
    _require_independent_rows(config)
    return number("gradient_lipschitz", gradient_lipschitz, finite=False) / config.mass


def kinetic_constants(config: GasConfig) -> KineticConstants:
    """The constants c, q, b and s_h of one kinetic step.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2, h=1.0, friction=0.0, position_noise=0.0)
    >>> eg.estimates.kinetic_constants(config)
    KineticConstants(c=1.0, q=1.0, b=1.0, s_h=0.5)
    """
    checked_config(config)
    h, decay = config.h, config.friction * config.h
    c = math.exp(-decay)
    q = config.velocity_noise * math.sqrt(h * exprel(-2 * decay))
    s_h = math.hypot(h * q / 2, math.sqrt(h) * config.position_noise)
    return KineticConstants(c=c, q=q, b=h * (1 + c) / 2, s_h=s_h)


def mean_position(config: GasConfig, potential: Objective, x: ArrayLike, v: ArrayLike) -> Floats:
    """The mean map M_h(x, v) = x + b (v + h F(x) / 2).

    A row that leaves cloning at (x, v) ends the step at a position of law N(M_h, s_h² I). This
    needs terminal absorption, no viscosity and no periodic axis.

    Parameters
    ----------
    config : GasConfig
    potential : Objective
        The source of the force: the swarm's ``potential`` if it has one, else its objective.
    x, v : array_like, shape (..., d)

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=1, h=1.0, friction=0.0)
    >>> eg.estimates.mean_position(config, eg.objectives.Quadratic(), x=[1.0], v=[0.25])
    array([0.75])
    """
    _require_independent_rows(config)
    x, v = matching_vectors(config.d, x=x, v=v)
    return drifted(config, as_objective("potential", potential), x, v)


def drifted(config: GasConfig, potential: Objective, x: Floats, v: Floats) -> Floats:
    """`mean_position` without its checks, and before a periodic axis wraps it."""
    gradient = potential.gradient(x, config)
    force = -finite_array("the gradient of potential", gradient) / config.mass
    return x + kinetic_constants(config).b * (v + config.h / 2 * force)


def flow_lipschitz(config: GasConfig, gradient_lipschitz: float) -> float:
    """L_flow = 1 + b h L_F / 2 + b / √λ_v, the Lipschitz constant of `mean_position`.

    Two rows given the same noises end at positions at most L_flow times their
    `physical_distance` apart. It is infinite at λ_v = 0, where that distance ignores velocity.

    Parameters
    ----------
    config : GasConfig
        With terminal absorption, no viscosity and no periodic axis.
    gradient_lipschitz : float
        A Lipschitz constant of ∇U on all of space, since jitter can carry a row out of the box.
        L_F is this over the mass.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2, h=1.0, friction=0.0)
    >>> eg.estimates.flow_lipschitz(config, gradient_lipschitz=1.0)
    2.5
    """
    l_f = _force_lipschitz(config, gradient_lipschitz)
    if config.velocity_weight == 0:
        return math.inf
    b = kinetic_constants(config).b
    return 1 + product(l_f, b, config.h / 2) + b / math.sqrt(config.velocity_weight)


def death_lipschitz(config: GasConfig, gradient_lipschitz: float) -> float:
    """L_flow / (√(2π) s_h), the Lipschitz constant of the probability of death.

    The probability is a function of the row's state after cloning, and the metric is
    `physical_distance`. The hypotheses are those of `flow_lipschitz`, with any box and any valid
    region. Without noise the probability jumps, and the constant is infinite.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2, h=0.04)
    >>> round(eg.estimates.death_lipschitz(config, gradient_lipschitz=1.0), 2)
    20.36
    """
    l_flow = flow_lipschitz(config, gradient_lipschitz)
    s_h = kinetic_constants(config).s_h
    return l_flow / (math.sqrt(2 * math.pi) * s_h) if s_h else math.inf


def kinetic_moment_bound(
    config: GasConfig, gradient_lipschitz: float, gradient_at_origin: float
) -> KineticMomentBound:
    """C_x, C_v and C_0, which bound the mean squared length of the kinetic move.

    From (x, v), the mean squared `physical_distance` to the output is at most
    C_x ‖x‖² + C_v ‖v‖² + C_0. The square root bounds the length of the mean move. Without a
    velocity cap C_0 is infinite, unless λ_v = 0.

    Parameters
    ----------
    config : GasConfig
        With terminal absorption, no viscosity and no periodic axis.
    gradient_lipschitz, gradient_at_origin : float
        L and B such that ‖∇U(x)‖ ≤ B + L ‖x‖ everywhere, such as a global Lipschitz constant of
        ∇U and ‖∇U(0)‖.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2, h=1.0, friction=0.0, position_noise=0.0)
    >>> eg.estimates.kinetic_moment_bound(config, gradient_lipschitz=1.0, gradient_at_origin=0.0)
    KineticMomentBound(c_x=0.75, c_v=5.0, c_0=8.5)
    """
    l_f = _force_lipschitz(config, gradient_lipschitz)
    b_f = number("gradient_at_origin", gradient_at_origin) / config.mass
    step, weight = kinetic_constants(config), config.velocity_weight
    return KineticMomentBound(
        c_x=0.75 * square(product(step.b, config.h, l_f)),
        c_v=3 * square(step.b) + 2 * weight,
        c_0=0.75 * square(product(step.b, config.h, b_f))
        + config.d * square(step.s_h)
        + product(2 * weight, square(config.velocity_cap)),
    )


def is_nondegenerate(config: GasConfig, gradient_lipschitz: float) -> bool:
    """Whether q > 0, σ_x > 0 and h² L_F / 4 < 1.

    If so, and ∇U is continuously differentiable, the covariance of the output (x, v) is positive
    definite from every input. The condition is sufficient, so False proves nothing. Its limit is
    sharp: for U = ‖x‖² / 2 at h = 2 the output velocity is not random at all. The arguments are
    those of `flow_lipschitz`.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> [eg.estimates.is_nondegenerate(eg.GasConfig.euclidean(d=2, h=h), 1.0) for h in (0.04, 2.0)]
    [True, False]
    """
    l_f = _force_lipschitz(config, gradient_lipschitz)
    noisy = config.velocity_noise > 0 and config.position_noise > 0
    return noisy and product(config.h, config.h, l_f) < 4
