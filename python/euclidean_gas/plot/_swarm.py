"""The swarm over its landscape."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._figures import centre, contour_levels, sample_rows, terrain
from .._model.config import GasConfig
from .._model.functions import rebuild
from .._model.objective import Objective, as_objective
from .._model.state import State
from .._model.trace import Trace
from .._run.swarm import Swarm
from .._util.arrays import Floats, integer, shaped
from ._canvas import (
    BLUE,
    GREY,
    Dims,
    arrows,
    canvas,
    chosen_dims,
    crosses,
    dots,
    draw_box,
    expect,
    key,
    label_axes,
    limits,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ARROWS = 2000


def swarm(
    source: Swarm | Trace,
    objective: Objective | None = None,
    *,
    step: int | None = None,
    dims: Dims = None,
    velocities: float = 0.0,
    ax: Axes | None = None,
) -> Axes:
    """Draws the walkers and the box over the objective.

    Above two dimensions the landscape is the slice through the walkers' mean. Along one axis,
    each walker stands at the height of its objective, or at its velocity if there is no objective.

    Parameters
    ----------
    source
        A swarm, or a trace with states.
    objective
        The landscape. By default it is the source's own, which a trace knows if it is built in.
    step
        Which of a trace's `steps` to draw. A negative one counts from the last, the default.
    velocities
        If positive, arrows show how far walkers would coast in this time. At most 2,000 get one.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.DoubleWell(), n=100, seed=7)
    >>> trace = gas.run(50, record="states", every=10)
    >>> eg.plot.swarm(trace, step=20, velocities=0.5).get_title()
    '100 walkers after step 20'
    """
    state, step, own = _moment(source, step)
    objective = own if objective is None else as_objective("objective", objective)
    config, alive, n = source.config, state.alive, len(state.alive)
    shown, ax = chosen_dims(dims, config.d), canvas(ax)
    # A start may mark rows dead at any distance, and they must not set the view.
    view = limits(state.x if step else state.x[alive], config, shown)
    if objective is not None:
        _draw_terrain(ax, objective, config, view, centre(state.x[alive], config))

    points, coasting = state.x[:, shown], velocities * state.v[:, shown]
    if len(shown) == 1:
        heights = state.v[:, shown[0]] if objective is None else _heights(objective, state, ax)
        points, coasting = np.column_stack([points, heights]), np.pad(coasting, [(0, 0), (0, 1)])
    if velocities:
        rows = np.flatnonzero(alive)[sample_rows(int(alive.sum()), MOST_ARROWS)]
        arrows(ax, points[rows], coasting[rows], color=BLUE, alpha=0.55, width=0.01, zorder=2)
    dots(ax, points[alive], n, color=BLUE, alpha=float(np.clip(3e4 / n, 0.05, 0.9)), gid="alive")
    crosses(ax, points[~alive], n)
    draw_box(ax, config, view)
    label_axes(ax, shown, f"$v_{{{shown[0]}}}$" if objective is None else "objective")
    when = f"after step {step:,}" if step else "at the start"
    count = f"{n:,} walker{'s' * (n != 1)}" if alive.all() else f"{alive.sum():,} of {n:,} alive"
    ax.set_title(f"{count} {when}")
    key(ax)
    return ax


def landscape(
    objective: Objective,
    config: GasConfig,
    *,
    through: ArrayLike | None = None,
    dims: Dims = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws the objective inside the box, as a background for another figure.

    Parameters
    ----------
    through : (d,)
        A point on the slice to draw. The default is the point of the box nearest to the origin.
        On an unbounded axis the view reaches 2 beyond it.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> eg.plot.landscape(eg.objectives.DoubleWell(), eg.GasConfig.euclidean(d=1)).get_ylabel()
    'objective'
    """
    expect("config", config, GasConfig)
    objective, shown = as_objective("objective", objective), chosen_dims(dims, config.d)
    given = np.zeros(config.d) if through is None else shaped("through", through, (config.d,))
    point, (low, high) = np.clip(given, *config.bounds), config.bounds
    ends = np.where(np.isfinite([low, high]), [low, high], [point - 2, point + 2])
    view, ax = limits(ends, config, shown), canvas(ax)
    _draw_terrain(ax, objective, config, view, point)
    draw_box(ax, config, view)
    label_axes(ax, shown, "objective")
    return ax


def _moment(source: Swarm | Trace, step: int | None) -> tuple[State, int, Objective | None]:
    """The state to draw, its step, and the source's objective."""
    if isinstance(source, Swarm):
        if step not in (None, source.steps_taken):
            raise ValueError(
                f"step must be {source.steps_taken} for this swarm, got {step!r}; "
                'earlier states are in the trace of a run with record="states"'
            )
        return source.state, source.steps_taken, source.objective
    expect("source", source, Trace, " or an eg.Swarm")
    steps = source.steps
    step = -1 if step is None else integer("step", step, -len(steps))
    if step < 0:
        step = int(steps[step])
    if step not in steps:
        kept = np.array2string(steps, threshold=8, separator=", ")
        raise ValueError(f"step must be one of those that were kept, {kept}; got {step}")
    k, own = int(np.searchsorted(steps, step)), rebuild(source.functions["objective"])
    return State(source.x[k], source.v[k], source.alive[k]), step, own


def _heights(objective: Objective, state: State, ax: Axes) -> Floats:
    """The objective of each alive row. It need not be defined at a dead one, which lies low."""
    heights = np.full(len(state.alive), ax.dataLim.ymin)
    if state.alive.any():
        heights[state.alive] = objective(state.x[state.alive])
    return heights


def _draw_terrain(
    ax: Axes,
    objective: Objective,
    config: GasConfig,
    view: dict[int, tuple[float, float]],
    through: Floats,
) -> None:
    lines, values = terrain(objective, config, view, through, 600 if len(view) == 1 else 150)
    if len(view) == 1:
        ax.plot(*lines, values, color=GREY, zorder=0, gid="landscape")
        return
    if len(levels := contour_levels(values)) > 1:
        shades = np.linspace([1.0, 1.0, 1.0], [0.72, 0.76, 0.8], len(levels) - 1).tolist()
        bands = ax.contourf(*lines, values, levels, colors=shades, zorder=0)
        bands.set_gid("landscape")
        ax.contour(bands, colors=GREY, linewidths=0.3, linestyles="solid", zorder=0)
