"""Walkers as dots, crosses and arrows, or as a density with its marginals."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._figures.colours import BLUE, RED
from .._figures.ground import objective_values
from .._figures.thinning import sample_rows
from .._figures.words import counted
from .._model.config import GasConfig
from .._model.objective import Objective
from .._model.state import State
from .._util.arrays import Floats, flag
from .._util.extras import require
from ._canvas import MARGINAL, arrange_colour_bars, colour_bar, colour_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.quiver import Quiver

MOST_ARROWS = 2000
MOST_DOTS = 2000
#: Even one walker in a cell shows against the grey of the landscape.
_DENSITY_COLOURS = ("#a9d8f5", "#3d9bd6", "#0b5394", "#081d48")


def dot_area(n: int) -> float:
    """The area of a marker in points², which shrinks as the walkers crowd."""
    return float(np.clip(250 / np.sqrt(max(n, 1)), 0.3, 42))


def dots(ax: Axes, points: Floats, n: int, **style: Any) -> None:
    """Marks (K, 2) points, out of `n`, in one colour. A million take well under a second."""
    plain = {"marker": "o", "linestyle": "", "markeredgewidth": 0, "rasterized": n > 5000}
    ax.plot(*points.T, **{"markersize": dot_area(n) ** 0.5, **plain, **style})


def crosses(ax: Axes, points: Floats, n: int, colour: str = RED) -> None:
    """Marks dead walkers, if there are any."""
    if len(points):
        width = 1.2 if n <= 2000 else 0.6
        dots(ax, points, n, marker="x", markeredgewidth=width, color=colour, label="dead")


def arrows(ax: Axes, start: Floats, change: Floats, **style: Any) -> Quiver | None:
    """Draws an arrow from each of (K, 2) points, in the units of the data."""
    shape: dict[str, Any] = {"units": "inches", "width": 0.014, "headwidth": 5, "headlength": 7}
    scale: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "headaxislength": 6}
    return ax.quiver(*start.T, *change.T, **shape | scale | style) if len(start) else None


def is_crowd(density: bool | None, n: int) -> bool:
    """Whether `n` walkers are drawn as a density."""
    return n > MOST_DOTS if density is None else flag("density", density)


def caption(state: State, step: int) -> str:
    n, alive = len(state.alive), int(state.alive.sum())
    count = counted(n, "walker") if alive == n else f"{alive:,} of {n:,} alive"
    return f"{count} after step {step:,}" if step else f"{count} at the start"


class Walkers:
    """Draws states on some axes, all on the scale that `fit` chose."""

    def __init__(
        self,
        ax: Axes,
        dims: list[int],
        objective: Objective | None,
        config: GasConfig,
        *,
        density: bool,
        colorbar: bool,
    ) -> None:
        self._ax, self._dims, self._config = ax, dims, config
        self._is_crowd, self._colorbar = density, colorbar
        #: Along one axis, walkers stand on this objective.
        self._objective = objective if len(dims) == 1 else None
        #: What the vertical axis shows, in a figure along one axis of space.
        self.height = f"$v_{{{dims[0]}}}$" if objective is None else "objective"
        #: The axes of the density, and its colours.
        self._density_ax = ax
        self._scale: dict[str, Any] = {}

    def fit(self, states: Iterable[State]) -> None:
        """Makes room for the heights and the densities of some states."""
        peak = 0.0
        for state in states:
            if state.alive.any():
                points = self._points(state)[state.alive]
                self._ax.update_datalim(points, updatex=False)
                if self._is_crowd:
                    peak = max(peak, self._histogram(points)[0].max())
        if not peak:
            return
        if self._objective is not None:
            self._density_ax = self._ax.inset_axes((0, 0, 1, 1), sharex=self._ax, facecolor="none")
            self._density_ax.set(ylim=(0, 1.05 * peak), ylabel="density of walkers")
            self._density_ax.xaxis.set_visible(False)
            self._density_ax.yaxis.tick_right()
            self._density_ax.yaxis.set_label_position("right")
            return
        # The root keeps the tails in sight beside a sharp peak.
        norm = require("matplotlib.colors", "plot").PowerNorm(0.5, 0, peak)
        self._scale = {"cmap": colour_map(_DENSITY_COLOURS), "norm": norm}
        if self._colorbar:
            marks = require("matplotlib.cm", "plot").ScalarMappable(**self._scale)
            colour_bar(self._ax, marks, "density of walkers")

    def draw(self, state: State, velocities: float = 0.0) -> None:
        ax = self._ax
        alive = state.alive
        n = len(state.alive)
        points = self._points(state)
        if velocities:
            rows = np.flatnonzero(alive)[sample_rows(int(alive.sum()), MOST_ARROWS)]
            coasting = velocities * state.v[rows][:, self._dims]
            coasting = np.pad(coasting, [(0, 0), (0, 2 - len(self._dims))])
            arrows(ax, points[rows], coasting, color=BLUE, alpha=0.55, width=0.01, zorder=2)
        if not (self._is_crowd and alive.any()):
            opacity = float(np.clip(3e3 / n, 0.05, 0.9))
            dots(ax, points[alive], n, color=BLUE, alpha=opacity, gid="alive")
        elif self._objective is not None:
            values, (edges,) = self._histogram(points[alive])
            self._density_ax.stairs(values, edges, fill=True, color=BLUE, alpha=0.45, gid="density")
        else:
            values, (across, up) = self._histogram(points[alive])
            occupied = np.ma.masked_equal(values.T, 0)
            mesh = ax.pcolormesh(across, up, occupied, rasterized=True, zorder=1, **self._scale)
            mesh.set_gid("density")
        crosses(ax, points[~alive], n)

    def draw_marginals(self, state: State) -> None:
        """Adds a histogram above the axes, and one beside them unless they show the objective."""
        ax, points = self._ax, self._points(state)[state.alive]
        panels = {"vertical": ax.inset_axes((0, 1.02, 1, 0.16), sharex=ax, label=MARGINAL)}
        if self._objective is None:
            panels["horizontal"] = ax.inset_axes((1.02, 0, 0.16, 1), sharey=ax, label=MARGINAL)
        for k, (orientation, panel) in enumerate(panels.items()):
            panel.set_axis_off()
            if len(points):
                edges = _edges(points[:, k], 1.5 * len(points) ** 0.4)
                values, _ = np.histogram(points[:, k], edges, density=True)
                style: dict[str, Any] = {"color": BLUE, "alpha": 0.6, "orientation": orientation}
                panel.stairs(values, edges, fill=True, **style)
        ax.set_title(ax.get_title(), y=1.19)
        arrange_colour_bars(ax)

    def _points(self, state: State) -> Floats:
        """(N, 2) Where each row is drawn."""
        x = state.x[:, self._dims]
        if len(self._dims) == 2:
            return x
        if self._objective is None:
            return np.column_stack([x, state.v[:, self._dims]])
        # The objective need not exist at a dead row, which is drawn at the lowest height so far.
        lowest = self._ax.dataLim.ymin
        heights = np.full(len(x), lowest if np.isfinite(lowest) else 0.0)
        if state.alive.any():
            heights[state.alive] = objective_values(
                self._objective, state.x[state.alive], self._config
            )
        return np.column_stack([x, heights])

    def _histogram(self, points: Floats) -> tuple[Floats, list[Floats]]:
        """The probability density of some points, and the edges of its cells."""
        spread = points if self._objective is None else points[:, :1]
        cells = np.clip(1.2 * len(points) ** 0.4, 10, 200)
        edges = [_edges(values, cells) for values in spread.T]
        return np.histogramdd(spread, edges, density=True)[0], edges


def _edges(values: Floats, cells: float) -> Floats:
    """Cells over the range of some values."""
    least, most = values.min(), values.max()
    if most - least <= 1e-9 * abs(most):
        # All are in one place, which gets one cell that is wide enough to see.
        half = max(0.01, 1e-9 * abs(most))
        return np.array([least - half, most + half])
    return np.linspace(least, most, 1 + int(np.ceil(cells)))
