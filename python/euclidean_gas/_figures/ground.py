"""What lies behind the walkers: the objective and the valid region, on a slice of space."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np

from .._model.config import GasConfig
from .._model.functions import Valid, checked, is_built_in, rebuild
from .._model.objective import Objective
from .._model.trace import Trace
from .._run.swarm import Swarm
from .._util.arrays import Floats, Marks
from .._util.extras import require
from .space import Domain, View

#: The nodes on each axis of the grid on which a region is found, and how often a cell at its edge
#: is halved after that.
_REGION_NODES = 300
_HALVINGS = 12


class Terrain(NamedTuple):
    """The objective on a grid."""

    #: The nodes along each axis.
    lines: list[Floats]
    #: With the last axis first. It is NaN from a node or two beyond the region on.
    values: Floats

    @property
    def levels(self) -> Floats:
        """Contour levels placed by quantile, so that steep walls do not flatten the wells."""
        finite = self.values[np.isfinite(self.values)]
        shares = np.linspace(0, 1, 13) ** 1.5
        return np.unique(np.quantile(finite, shares)) if finite.size else finite


class Border(NamedTuple):
    """The edge of a region. Along one axis, the second coordinate runs from 0 to 1."""

    #: (K, 2) each. The lines between inside and outside.
    lines: list[Floats]
    #: (K, 2) each. Closed lines around the rest of the box. Those of holes run the other way.
    outside: list[Floats]


def functions_to_draw(
    source: Swarm | Trace, objective: Objective | None, valid: Valid | None
) -> tuple[Objective | None, Valid | None]:
    """The objective and the region that were given, or else the source's own.

    A trace can make only built-in ones again.
    """
    if objective is not None:
        objective = checked("objective", objective)
    if valid is not None:
        valid = checked("valid", valid)
    if isinstance(source, Swarm):
        return objective or source.objective, source.valid if valid is None else valid
    region = source.functions.get("valid")
    if valid is None:
        valid = rebuild(region)
    if objective is None:
        return rebuild(source.functions["objective"]), valid
    if region is not None and valid is None and not is_built_in(objective):
        warnings.warn(
            f"the objective is not drawn, since it may exist only in the region {region['text']}, "
            "which a trace does not hold; give valid= too",
            stacklevel=3,
        )
        return None, None
    return objective, valid


def grid(through: Floats, dims: list[int], lines: list[Floats]) -> Floats:
    """Copies of a point whose coordinates `dims` run along `lines`, with the last one first."""
    return _placed(through, dims, np.stack(np.meshgrid(*lines), axis=-1))


def terrain(
    objective: Objective, domain: Domain, view: View, through: Floats, nodes: int
) -> Terrain:
    """The objective on the slice through a point. It need not exist outside the domain."""
    lines = _lines_in_box(domain, view, nodes)
    points = grid(through, list(view), lines)
    inside = domain.in_region(points)
    values = np.full(inside.shape, np.nan)
    if inside.any():
        values[inside] = objective_values(objective, points[inside], domain.config)
    if len(view) == 2:
        _extend_by_a_node(values, ~inside)
    return Terrain(lines, values)


def border(domain: Domain, view: View, through: Floats) -> Border:
    """The edge of the valid region, on the slice through a point."""
    if domain.valid is None:
        return Border([], [])
    dims = list(view)
    lines = _lines_in_box(domain, view, _REGION_NODES)
    inside = domain.in_region(grid(through, dims, lines))
    if len(dims) == 1:
        lines.append(np.array([0.0, 1.0]))
        inside = np.array([inside, inside])

    def refined(indices: Floats) -> Floats:
        """A vertex lies between two nodes. Bisection moves it onto the edge."""
        before, after = np.floor(indices).astype(int), np.ceil(indices).astype(int)
        near = np.column_stack([lines[0][before[:, 0]], lines[1][before[:, 1]]])
        far = np.column_stack([lines[0][after[:, 0]], lines[1][after[:, 1]]])
        near_is_inside = inside[before[:, 1], before[:, 0]]
        for _ in range(_HALVINGS):
            middle: Floats = near + (far - near) / 2
            is_inside = domain.in_region(_placed(through, dims, middle[:, : len(dims)]))
            like_near = (is_inside == near_is_inside)[:, None]
            near = np.where(like_near, middle, near)
            far = np.where(like_near, far, middle)
        return middle

    def all_refined(parts: list[Floats]) -> list[Floats]:
        ends = np.cumsum([len(part) for part in parts])[:-1]
        return np.split(refined(np.concatenate(parts)), ends) if parts else []

    kinds = {"line_type": "Separate", "fill_type": "OuterOffset"}
    contours = require("contourpy", "plot").contour_generator(z=np.where(inside, 0.0, 1.0), **kinds)
    rings = [
        ring
        for points, offsets in zip(*contours.filled(0.5, 2), strict=True)
        for ring in np.split(points, offsets[1:-1])
    ]
    return Border(all_refined(contours.lines(0.5)), all_refined(rings))


def level_labels(levels: Floats) -> list[str]:
    """With as few digits as tell the levels apart. Rounding noise beside 0 is written as 0."""
    step = 10 ** np.floor(np.log10(np.diff(levels).min()) - 1)
    rounded = np.round(levels / step) * step
    for digits in range(2, 18):
        short = [float(f"{level:.{digits}g}") for level in rounded]
        # Four places write 120 in full, and not as 1.2e+02.
        labels = [f"{level:z.{max(digits, 4)}g}" for level in short]
        if len(set(labels)) == len(labels):
            break
    return labels


def objective_values(objective: Objective, x: Floats, config: GasConfig) -> Floats:
    """A built-in objective without a periodic form is drawn as it is."""
    try:
        return np.asarray(objective(x, config))
    except ValueError:
        if not is_built_in(objective):
            raise
        return np.asarray(objective(x))


def _lines_in_box(domain: Domain, view: View, nodes: int) -> list[Floats]:
    low, high = domain.config.bounds
    # The upper wall of a periodic axis is not in the box.
    high = np.where(domain.config.periodic_axes, np.nextafter(high, low), high)
    ends = [np.clip(ends, low[k], high[k]) for k, ends in view.items()]
    return [np.linspace(start, stop, nodes) for start, stop in ends]


def _placed(through: Floats, dims: list[int], coordinates: Floats) -> Floats:
    points = np.tile(through, (*coordinates.shape[:-1], 1))
    points[..., dims] = coordinates
    return points


def _extend_by_a_node(values: Floats, outside: Marks) -> None:
    """Gives nodes just outside the region a neighbour's value, so shading reaches the edge."""
    padded = np.pad(values, 1, constant_values=np.nan)
    rows, columns = values.shape
    for i, j in [(0, 1), (1, 0), (1, 2), (2, 1), (0, 0), (0, 2), (2, 0), (2, 2)]:
        missing = outside & np.isnan(values)
        values[missing] = padded[i : i + rows, j : j + columns][missing]
