"""A numerical search for the segment along which an objective is flattest."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import roots_legendre

from .._model.config import GasConfig, checked_config
from .._model.objective import Objective, as_objective
from .._util.arrays import Floats, integer
from ._checks import finite_array, number, require_no_periodic_axis
from ._geometry import norm

#: The sizes of the quadrature rules that are tried in turn.
_NODES = (32, 128, 512, 2048)
_QUADRATURE_TOLERANCE = 1e-4
#: The descents from each family of random segments.
_DESCENTS = 4
_STEP = 1e-7


@dataclass(frozen=True, eq=False)
class NonDeceptionEstimate:
    """The result of `estimate_non_deception`: an estimate from above, never a guarantee.

    Attributes
    ----------
    estimate : float
        The mean of ‖∇U‖² along the flattest segment found.
    start, end : ndarray, shape (d,)
        That segment's ends.
    quadrature_error : float
        How much the mean changed when the quadrature nodes were doubled. It says nothing about
        segments that the search missed.
    """

    estimate: float
    start: Floats
    end: Floats
    quadrature_error: float


@dataclass(frozen=True)
class _Segments:
    """The segments in a box of at least a length, as the image of a unit cube.

    A point of the cube holds a direction (d numbers), a place in the box (d) and a length (1).
    Lengths stop at twice the least: a longer segment splits into admissible pieces, and one of
    them is at least as flat as the whole.
    """

    low: Floats
    high: Floats
    length: float

    def draw(self, samples: int, seed: int) -> tuple[Floats, Floats]:
        """Random points of the cube: segments in any direction, and segments along an axis.

        A separable objective is often flattest along an axis, which chance alone would miss.
        """
        d = len(self.low)
        rng = np.random.default_rng(seed)
        free, aligned = np.array_split(rng.random((samples, 2 * d + 1)), 2)
        aligned[:, :d] = 0.5
        aligned[np.arange(len(aligned)), rng.integers(d, size=len(aligned))] = 1
        return free, aligned

    def ends(self, cube: Floats) -> Floats:
        """Map points of shape (..., 2d + 1) to ends of shape (..., 2, d)."""
        d = len(self.low)
        width = self.high - self.low
        direction = 2 * cube[..., :d] - 1
        place, extra = cube[..., d:-1], cube[..., -1:]
        # Spans are in units of the least length.
        room = width / self.length
        size = np.maximum(norm(direction), 1e-300)[..., None]
        span = np.minimum(np.abs(direction) / size * (1 + extra), room)
        # A span that the walls cut short grows towards the diagonal until its length is 1.
        spare = room - span
        short = np.maximum(1 - np.sum(span * span, axis=-1, keepdims=True), 0)
        along = np.sum(span * spare, axis=-1, keepdims=True)
        root = np.sqrt(along * along + short * np.sum(spare * spare, axis=-1, keepdims=True))
        span += spare * np.minimum(short / np.maximum(along + root, 1e-300), 1)
        span *= self.length
        near = self.low + place * (width - span)
        pair = np.stack([near, near + span], axis=-2)
        pair = np.where(direction[..., None, :] < 0, pair[..., ::-1, :], pair)
        return np.clip(pair, self.low, self.high)


class _Flatness:
    """The mean of ‖∇U‖² along a segment, by Gauss-Legendre quadrature."""

    def __init__(self, objective: Objective, segments: _Segments, nodes: int) -> None:
        roots, weights = roots_legendre(nodes)
        self.objective, self.segments = objective, segments
        self.blend: Floats = np.column_stack([1 - roots, 1 + roots]) / 2
        self.weights: Floats = weights / 2

    def _gradient(self, points: Floats) -> Floats:
        inside = np.clip(points, self.segments.low, self.segments.high)
        return finite_array("the gradient of objective", self.objective.gradient(inside))

    def __call__(self, cube: Floats) -> float:
        gradient = self._gradient(self.blend @ self.segments.ends(cube))
        return float(self.weights @ norm(gradient) ** 2)

    def _log_and_slope(self, cube: Floats) -> tuple[float, Floats]:
        """The logarithm, which frees the descent from U's scale, and its gradient in the cube."""
        ends = self.segments.ends(cube)
        points = self.blend @ ends
        gradient = self._gradient(points)
        size = norm(gradient)[:, None]
        mean = float(self.weights @ size[:, 0] ** 2) + 1e-300
        # ∇‖g‖² = 2 H g is one difference along g, whatever the dimension.
        step = _STEP * max(self.segments.length, 1e-3 * float(np.abs(ends).max()))
        ahead = self._gradient(points + step * (gradient / np.maximum(size, 1e-300)))
        by_ends = (self.blend.T * self.weights) @ ((ahead - gradient) * (2 * size / step))
        nudge = np.where(cube > 0.5, -_STEP, _STEP)
        moved = self.segments.ends(cube + np.diag(nudge)) - ends
        return math.log(mean), np.einsum("ped,ed->p", moved, by_ends) / nudge / mean

    def descend(self, cube: Floats) -> Floats:
        """A nearby point of the cube whose segment is locally the flattest."""
        result = minimize(
            self._log_and_slope,
            cube,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(0, 1),
            options={"maxfun": 300},
        )
        return np.asarray(result.x)


def estimate_non_deception(
    config: GasConfig,
    objective: Objective,
    length: float,
    *,
    samples: int = 512,
    seed: int = 0,
) -> NonDeceptionEstimate:
    """Estimate κ_grad, the least mean of ‖∇U‖² along a segment of the box of at least a length.

    A landscape is non-deceptive at that length if κ_grad > 0. The search draws random segments
    and descends from the flattest few. It can miss a flatter one, so the result is an estimate
    from above: a value near 0 refutes non-deception, and a large one does not prove it.

    Parameters
    ----------
    config : GasConfig
        Gives the box, which must be bounded and have no periodic axis.
    objective : Objective
        With a gradient, which is asked for only at points of the box.
    length : float
        L_grad, positive and at most the box's diagonal.
    samples : int, optional
        How many random segments to draw.
    seed : int, optional
        Seeds those draws.

    Examples
    --------
    For U = ‖x‖² / 2 the flattest segment is centred on the origin, and κ_grad = length² / 12.

    >>> import euclidean_gas as eg
    >>> config = eg.GasConfig.euclidean(d=2)
    >>> found = eg.estimates.estimate_non_deception(config, eg.objectives.Quadratic(), length=3.0)
    >>> round(found.estimate, 4)
    0.75
    """
    checked_config(config)
    require_no_periodic_axis(config, "the search has no segments that cross the seam")
    objective = as_objective("objective", objective)
    low, high = config.bounds
    if not np.isfinite(high - low).all():
        raise ValueError(
            f"config must have a bounded box to search, got low={config.low}, high={config.high}: "
            "choose a region with config.replace(low=..., high=...)"
        )
    length = number("length", length, positive=True)
    diagonal = float(norm(high - low))
    if length > diagonal * (1 + 1e-12):
        raise ValueError(f"length must be at most the box's diagonal, {diagonal}, got {length}")
    segments = _Segments(low, high, length)
    families = segments.draw(integer("samples", samples, 1), integer("seed", seed, 0))
    # A descent exploits a rule too coarse for the objective, so a finer rule checks its result.
    for nodes in _NODES:
        flatness = _Flatness(objective, segments, nodes)
        starts = []
        for family in families:
            starts += sorted(family, key=flatness)[:_DESCENTS]
        best = min((flatness.descend(start) for start in starts), key=flatness)
        estimate = _Flatness(objective, segments, 2 * nodes)(best)
        error = abs(estimate - flatness(best))
        # Beside a random segment's mean, a far smaller estimate is zero to rounding.
        if error <= _QUADRATURE_TOLERANCE * max(estimate, 1e-12 * flatness(starts[0])):
            break
    start, end = segments.ends(best)
    return NonDeceptionEstimate(estimate, start, end, error)
