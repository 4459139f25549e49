"""Ready-made objectives with exact gradients, which run inside the engine on all its threads.

On a periodic axis they measure from their centres the shorter way round. `Rosenbrock` and
`StyblinskiTang` would still jump there, and are refused.

>>> import euclidean_gas as eg
>>> bowl = eg.objectives.Quadratic(center=[1, 0])
>>> bowl([3, 0]), bowl.domain, bowl.minimum(d=2)
(2.0, (-2.0, 2.0), Minimum(x=array([1., 0.]), value=0.0))
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._model.objective import Objective
from ._model.ready_made import ReadyMade, by_axis
from ._util.arrays import Floats, integer, real_array

__all__ = [
    "BY_NAME",
    "Ackley",
    "DoubleWell",
    "Flat",
    "GaussianMixture",
    "Minimum",
    "Native",
    "Quadratic",
    "Rastrigin",
    "Rosenbrock",
    "StyblinskiTang",
]


class Minimum(NamedTuple):
    """A point `x` at which an objective takes its least `value`."""

    x: Floats
    value: float


class Native(ReadyMade, Objective):
    """What the ready-made objectives have in common."""

    #: The interval on every axis on which it is usually studied.
    domain: tuple[float, float] = (-2.0, 2.0)
    _minimizer: ArrayLike = 0.0

    def __init__(self) -> None:
        self._configure()

    def _configure(self, **parameters: Floats) -> None:
        self.parameters = {name: array.tolist() for name, array in parameters.items()}
        self.engine = _core.Function.native({self.name: self.parameters})

    def minimum(self, d: int) -> Minimum:
        """A global minimum in `d` dimensions."""
        self.engine.check(integer("d", d, 1))
        x = np.full(d, self._find_minimizer(), np.float64)
        return Minimum(x, self(x))

    def _find_minimizer(self) -> ArrayLike:
        return self._minimizer


class Quadratic(Native):
    """U = ½ Σ curvature·(x - center)². Each argument is a number, or one for each axis."""

    name = "quadratic"

    def __init__(self, center: ArrayLike = 0.0, curvature: ArrayLike = 1.0) -> None:
        center, curvature = by_axis("center", center), by_axis("curvature", curvature)
        self._configure(center=center, curvature=curvature)
        self.engine.check(max(center.size, curvature.size))
        self._minimizer = center.copy()
        reach = 2 * float(np.abs(center).max(initial=1.0))
        self.domain = (-reach, reach)


class Flat(Native):
    """U = 0: no reward, and no force."""

    name = "flat"


class DoubleWell(Native):
    """U = Σ (x² - 1)², with a minimum of 0 wherever every coordinate is ±1."""

    name = "double_well"
    _minimizer = 1.0


class Rastrigin(Native):
    """U = Σ x² + 10·(1 - cos 2πx), with its minimum of 0 at the origin."""

    name = "rastrigin"
    domain = (-5.12, 5.12)


class Ackley(Native):
    """U = 20·(1 - exp(-0.2·√mean x²)) + e - exp(mean cos 2πx), with its minimum of 0 at 0."""

    name = "ackley"
    domain = (-32.768, 32.768)


class Rosenbrock(Native):
    """U = Σ 100·(xₖ₊₁ - xₖ²)² + (1 - xₖ)² for d ≥ 2, with its minimum of 0 at (1, ..., 1)."""

    name = "rosenbrock"
    domain = (-5.0, 10.0)
    _minimizer = 1.0


class StyblinskiTang(Native):
    """U = ½ Σ x⁴ - 16x² + 5x, with its minimum of -39.166·d where every x is -2.9035."""

    name = "styblinski_tang"
    domain = (-5.0, 5.0)

    def _find_minimizer(self) -> ArrayLike:
        return float(np.roots([2.0, 0.0, -16.0, 2.5]).real.min())


class GaussianMixture(Native):
    """U = -ln p for a mixture p of round Gaussians.

    Its `minimum` has no closed form. It is the best end of a descent from each centre and from
    their mean.

    Parameters
    ----------
    centers
        The means, of shape (K, d).
    widths
        The standard deviations: a number, or one for each centre.
    weights
        The shares, which are scaled to sum to 1. They are equal by default.
    """

    name = "gaussian_mixture"

    def __init__(
        self, centers: ArrayLike, widths: ArrayLike = 1.0, weights: ArrayLike | None = None
    ) -> None:
        means = real_array("centers", centers)
        if means.ndim != 2:
            raise ValueError(f"centers must have shape (K, d), got {means.shape}")

        def each(name: str, value: ArrayLike) -> Floats:
            array = real_array(name, value)
            return array.ravel() if array.ndim else np.full(len(means), array)

        spreads = each("widths", widths)
        shares = each("weights", 1.0 if weights is None else weights)
        self._configure(centers=means, widths=spreads, weights=shares)
        margin = 3 * spreads[:, None]
        self.domain = (float((means - margin).min()), float((means + margin).max()))

    def _find_minimizer(self) -> ArrayLike:
        from scipy.optimize import minimize

        centers = np.array(self.parameters["centers"])
        starts = [*centers, np.average(centers, axis=0, weights=self.parameters["weights"])]
        ends = [minimize(self, start, jac=self.gradient, tol=1e-12).x for start in starts]
        return min(ends, key=self)


#: Each ready-made objective by its `name`.
BY_NAME: dict[str, type[Native]] = {kind.name: kind for kind in Native.__subclasses__()}
