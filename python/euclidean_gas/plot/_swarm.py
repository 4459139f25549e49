"""The swarm over its landscape."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._figures.ground import functions_to_draw
from .._figures.space import Domain, centre, config_at, state_at
from .._model.functions import Valid
from .._model.objective import Objective
from .._model.trace import Trace
from .._run.swarm import Swarm
from .._util.arrays import flag, integer
from ._arguments import Dims, canvas, chosen_dims, expect
from ._canvas import label_axes, legend_below
from ._ground import draw_box, draw_ground
from ._walkers import Walkers, caption, is_crowd

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def swarm(
    source: Swarm | Trace,
    objective: Objective | None = None,
    *,
    valid: Valid | None = None,
    step: int | None = None,
    dims: Dims = None,
    velocities: float = 0.0,
    density: bool | None = None,
    marginals: bool = False,
    colorbar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draws the walkers, the box and the valid region over the objective.

    Above two dimensions the landscape and the region are the slice through the walkers' mean.
    Along one axis, each walker stands at the height of its objective, or at its velocity if there
    is no objective.

    Parameters
    ----------
    source
        A swarm, or a trace with states.
    objective, valid
        The landscape and the region. By default they are the source's own, which a trace knows if
        they are built in.
    step
        Which of a trace's `steps` to draw. A negative one counts from the last, the default.
    velocities
        If positive, arrows show how far walkers would coast in this time. At most 2,000 get one.
    density
        Whether to draw the alive walkers as a density. By default more than 2,000 walkers are.
    marginals
        Whether to add the alive walkers' histogram along each axis.
    colorbar
        Whether bars give the values of the landscape and the density.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.DoubleWell(), n=100, seed=7)
    >>> trace = gas.run(50, record="states", every=10)
    >>> eg.plot.swarm(trace, step=20, velocities=0.5).get_title()
    '100 walkers after step 20'
    """
    if isinstance(source, Swarm):
        step = _present(source, step)
        state, config = source.state, source.config
    else:
        expect("source", source, Trace, " or an eg.Swarm")
        k = _kept(source, step)
        step = int(source.steps[k])
        state, config = state_at(source, k), config_at(source, step)
    objective, valid = functions_to_draw(source, objective, valid)
    density = is_crowd(density, len(state.x))
    marginals = flag("marginals", marginals)
    colorbar = flag("colorbar", colorbar)
    shown = chosen_dims(dims, config.d)

    ax = canvas(ax)
    domain = Domain(config, valid)
    # A start may mark rows dead at any distance, and they must not set the view.
    view = domain.view(state.x if step else state.x[state.alive], shown)
    draw_ground(ax, objective, domain, view, centre(state, config), colorbar=colorbar)
    walkers = Walkers(ax, shown, objective, config, density=density, colorbar=colorbar)
    walkers.fit([state])
    walkers.draw(state, velocities)
    draw_box(ax, config, view)
    label_axes(ax, shown, walkers.height)
    ax.set_title(caption(state, step))
    if marginals:
        walkers.draw_marginals(state)
    legend_below(ax)
    return ax


def _present(source: Swarm, step: int | None) -> int:
    if step not in (None, source.steps_taken):
        raise ValueError(
            f"step must be {source.steps_taken} for this swarm, got {step!r}; "
            'earlier states are in the trace of a run with record="states"'
        )
    return source.steps_taken


def _kept(source: Trace, step: int | None) -> int:
    """The index of a step among those that were kept."""
    steps = source.steps
    step = -1 if step is None else integer("step", step, -len(steps))
    if step < 0:
        return len(steps) + step
    if step not in steps:
        kept = np.array2string(steps, threshold=8, separator=", ")
        raise ValueError(f"step must be one of those that were kept, {kept}; got {step}")
    return int(np.searchsorted(steps, step))
