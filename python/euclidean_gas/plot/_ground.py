"""The landscape, the valid region and the walls."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._figures.colours import GREY, INK, OUTSIDE
from .._figures.ground import Border, border, level_labels, terrain
from .._figures.space import Domain, View
from .._model.config import GasConfig
from .._model.functions import Valid, checked
from .._model.objective import Objective, as_objective
from .._util.arrays import Floats, flag, shaped
from .._util.extras import require
from ._arguments import Dims, canvas, chosen_dims, expect
from ._canvas import colour_bar, keep_shape, label_axes, legend_below

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Transform

_NODES = {1: 600, 2: 150}
_LIGHTEST, _DARKEST = (1.0, 1.0, 1.0), (0.66, 0.71, 0.76)


def landscape(
    objective: Objective,
    config: GasConfig,
    *,
    valid: Valid | None = None,
    through: ArrayLike | None = None,
    dims: Dims = None,
    colorbar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draws the objective inside the box, alone or as a background for another figure.

    Parameters
    ----------
    valid
        A valid region to outline. The objective is evaluated only inside it.
    through : (d,)
        A point on the slice to draw. The default is the point of the box nearest to the origin.
        On an unbounded axis the view reaches 2 beyond it.
    colorbar
        Whether a bar gives the values of the shades.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> eg.plot.landscape(eg.objectives.DoubleWell(), eg.GasConfig.euclidean(d=1)).get_ylabel()
    'objective'
    """
    expect("config", config, GasConfig)
    objective = as_objective("objective", objective)
    shown = chosen_dims(dims, config.d)
    domain = Domain(config, None if valid is None else checked("valid", valid))
    given = np.zeros(config.d) if through is None else shaped("through", through, (config.d,))
    point = np.clip(given, *config.bounds)
    colorbar = flag("colorbar", colorbar)
    ends = np.array([point - 2, point + 2])
    for k in shown:
        extent = domain.extent(k)
        ends[:, k] = np.where(np.isfinite(extent), extent, ends[:, k])
    view = domain.view(ends, shown)
    ax = canvas(ax)
    draw_ground(ax, objective, domain, view, point, colorbar=colorbar)
    draw_box(ax, config, view)
    label_axes(ax, shown, "objective")
    legend_below(ax)
    return ax


def draw_ground(
    ax: Axes,
    objective: Objective | None,
    domain: Domain,
    view: View,
    through: Floats,
    *,
    colorbar: bool,
) -> None:
    """Draws the objective and the region, on the slice through a point."""
    if objective is not None:
        ground = terrain(objective, domain, view, through, _NODES[len(view)])
        if len(view) == 1:
            ax.plot(*ground.lines, ground.values, color=GREY, zorder=0.5, gid="landscape")
        elif len(levels := ground.levels) > 1:
            shades = np.linspace(_LIGHTEST, _DARKEST, len(levels) - 1).tolist()
            bands = ax.contourf(*ground.lines, ground.values, levels, colors=shades, zorder=0)
            bands.set_gid("landscape")
            ax.contour(bands, colors=GREY, linewidths=0.3, linestyles="solid", zorder=0)
            if colorbar:
                ticks = levels[::2] if len(levels) > 7 else levels
                bar = colour_bar(ax, bands, "objective")
                bar.set_ticks(list(ticks), labels=level_labels(ticks))
    edge = border(domain, view, through)
    if edge.outside:
        path = require("matplotlib.path", "plot").Path
        rings = path.make_compound_path(*(path(ring, closed=True) for ring in edge.outside))
        style = {"color": OUTSIDE, "linewidth": 0, "zorder": 0.2, "label": "outside the region"}
        patch = require("matplotlib.patches", "plot").PathPatch
        ax.add_artist(patch(rings, transform=_coordinates(ax, view), **style))
    draw_border(ax, edge, view)


def draw_border(ax: Axes, edge: Border, view: View) -> None:
    if edge.lines:
        style = {"color": INK, "linewidth": 1, "zorder": 1.5, "gid": "region"}
        collection = require("matplotlib.collections", "plot").LineCollection
        lines = collection(edge.lines, transform=_coordinates(ax, view), **style)
        ax.add_collection(lines, autolim=False)


def _coordinates(ax: Axes, view: View) -> Transform:
    """Along one axis of space, heights run from 0 at the bottom to 1 at the top."""
    return ax.transData if len(view) == 2 else ax.get_xaxis_transform()


def draw_box(ax: Axes, config: GasConfig, view: View) -> None:
    """Sets the view, and draws the walls that are in it. Those of a periodic axis are dashed."""
    low, high = config.bounds
    # Only the first periodic axis gets an entry in the legend.
    label: str | None = "periodic"
    drawers: list[Callable[..., object]] = [ax.vlines, ax.hlines]
    for k, draw in zip(view, drawers, strict=False):
        style: dict[str, object] = {"color": INK, "linewidth": 1, "gid": "wall"}
        if config.periodic_axes[k]:
            style |= {"linestyles": "dashed", "gid": "seam", "label": label}
            label = None
        start, stop = view[k]
        walls = [wall for wall in (low[k], high[k]) if start <= wall <= stop]
        ends = np.array([0, 1])
        if len(view) == 2:
            (other,) = view.keys() - {k}
            ends = np.clip([low[other], high[other]], *view[other])
        draw(walls, *ends, transform=_coordinates(ax, view), **style)
    across, *up = view.values()
    ax.set_xlim(across)
    if up:
        ax.set_ylim(up[0])
        keep_shape(ax, [float(np.ptp(ends)) for ends in view.values()])
