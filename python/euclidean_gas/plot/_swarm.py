"""The swarm over its landscape."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._figures.ground import functions_to_draw
from .._figures.space import Domain, centre, state_at
from .._model.functions import Valid, checked
from .._model.objective import Objective, as_objective
from .._model.trace import Trace
from .._run.plan import Plan
from .._run.swarm import Swarm
from .._util.arrays import flag, integer
from ._canvas import Dims, canvas, chosen_dims, expect, key, label_axes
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
        state, step, config = source.state, _present(source, step), source.config
        objective = source.objective if objective is None else as_objective("objective", objective)
        valid = source.valid if valid is None else checked("valid", valid)
    else:
        expect("source", source, Trace, " or an eg.Swarm")
        k = _kept(source, step)
        state, step = state_at(source, k), int(source.steps[k])
        config = Plan.of(source).config_at(source.config, step)
        objective, valid = functions_to_draw(source, objective, valid)
    domain, density = Domain(config, valid), is_crowd(density, len(state.x))
    marginals, colorbar = flag("marginals", marginals), flag("colorbar", colorbar)
    shown, ax = chosen_dims(dims, config.d), canvas(ax)
    # A start may mark rows dead at any distance, and they must not set the view.
    view = domain.view(state.x if step else state.x[state.alive], shown)
    through = centre(state.x[state.alive], config)
    draw_ground(ax, objective, domain, view, through, colorbar=colorbar)

    walkers = Walkers(ax, shown, objective, density=density, colorbar=colorbar)
    walkers.fit([state])
    walkers.draw(state, velocities)
    draw_box(ax, config, view)
    label_axes(ax, shown, walkers.height)
    ax.set_title(caption(state, step))
    if marginals:
        walkers.draw_marginals(state)
    key(ax)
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
