"""What happened in one step."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._core import STAGES
from .._figures.colours import GREY, INK, ORANGE, PALETTE, RED
from .._figures.space import Domain, donor_positions
from .._figures.words import counted
from .._model.circles import nearest_image
from .._model.config import GasConfig
from .._model.step_trace import StepTrace
from .._util.arrays import Floats, Ints
from .._util.extras import require
from ._arguments import Dims, canvas, chosen_dims, expect, index
from ._canvas import COLOUR_BAR, insets, label_axes, legend, legend_below
from ._ground import draw_box
from ._walkers import arrows, crosses, dot_area, dots

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_EDGES = 2000
_HINT = ', from swarm.step() or trace[k] of a run with record="full"'


def cloning_graph(
    step: StepTrace, *, config: GasConfig | None = None, dims: Dims = None, ax: Axes | None = None
) -> Axes:
    """Draws an arrow from each walker that cloned to its donor, coloured by component.

    The walkers stand where the step found them. Along one axis their height is their fitness.
    Where collisions have no components, recipients of one donor share a colour. An arrow to a
    past donor ends where its recipient landed. At most 2,000 arrows are drawn, those of the
    largest groups, and the title then says so.

    Parameters
    ----------
    config
        The swarm's. With it the box is drawn, and arrows go the shorter way round a periodic axis.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=40, seed=7)
    >>> eg.plot.cloning_graph(gas.step()).get_title()
    'Step 1: ... edges in ... components'
    """
    expect("step", step, StepTrace, _HINT)
    before = step.stages["input"]
    n, d = before.x.shape
    box = _box(config, d)
    shown = chosen_dims(dims, d)
    ax = canvas(ax)
    components = int(step.component.max()) + 1
    rows, group = _edges(step, step.component if components else step.donor)
    present = step.donor_frame[rows] == 0
    points, ends = before.x[:, shown], donor_positions(step, rows)[:, shown]
    if len(shown) == 1:
        points = np.column_stack([points, step.fitness])
        ends = np.column_stack([ends, step.fitness[np.where(present, step.donor[rows], rows)]])

    colours = np.array(PALETTE)[group % len(PALETTE)]
    dots(ax, points[before.alive], n, color=GREY, alpha=0.6, zorder=1.5)
    members = np.concatenate([rows, step.donor[rows][present]])
    alive = before.alive[members]
    tints = np.concatenate([colours, colours[present]])
    across, up = points[members[alive]].T
    ax.scatter(across, up, dot_area(n), tints[alive].tolist(), linewidths=0, zorder=2)
    crosses(ax, points[~before.alive], n)
    if config is not None:
        draw_box(ax, config, Domain(config).view(before.x, shown))
    _draw_edges(ax, points[rows], ends, colours, box, shown)
    label_axes(ax, shown, "fitness")
    total = int(step.accepted.sum())
    title = f"Step {step.step:,}: {counted(total, 'edge')}"
    if components:
        title += f" in {counted(components, 'component')}"
    if len(rows) < total:
        title += f"\n{len(rows):,} of them are drawn"
    ax.set_title(title)
    legend_below(ax)
    return ax


def _box(config: GasConfig | None, d: int) -> GasConfig:
    """`config`, or one with no periodic axis."""
    if config is None:
        return GasConfig(d)
    expect("config", config, GasConfig)
    if config.d != d:
        raise ValueError(f"config must have the step's d = {d}, got {config.d}")
    return config


def _edges(step: StepTrace, groups: Ints) -> tuple[Ints, Ints]:
    """The recipients to draw, and the rank in size of the group of each."""
    rows = np.flatnonzero(step.accepted)
    _, group, sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))[group]
    order = np.argsort(rank, kind="stable")[:MOST_EDGES]
    return rows[order], rank[order]


def _draw_edges(
    ax: Axes, start: Floats, end: Floats, colours: NDArray[np.str_], box: GasConfig, dims: list[int]
) -> None:
    """Draws arrows between (K, 2) points, the shorter way round a periodic axis."""
    low, period = np.zeros(2), np.full(2, np.inf)
    low[: len(dims)] = box.bounds[0][dims]
    period[: len(dims)] = box.periods[dims]
    end = nearest_image(end, start, period)
    rows, shifts = _seam_copies(end, low, period)
    style = {"color": colours[rows], "alpha": 0.85, "zorder": 3, "gid": "edges"}
    quiver = arrows(ax, start[rows] + shifts, (end - start)[rows], **style)
    wraps = np.isfinite(period)
    if quiver is not None and wraps.any():
        view = np.array([ax.get_xlim(), ax.get_ylim()]).T
        corners = np.where(wraps, [low, low + period], view)
        transforms = require("matplotlib.transforms", "plot")
        quiver.set_clip_box(transforms.TransformedBbox(transforms.Bbox(corners), ax.transData))


def _seam_copies(end: Floats, low: Floats, period: Floats) -> tuple[Ints, Floats]:
    """The copies of some segments that lie in the box. One that leaves by a seam comes back in.

    Returns the segment that each is a copy of, and its shift. The segments themselves come first.
    """
    turns = np.floor((end - np.where(np.isfinite(period), low, 0)) / period)
    back = -turns * np.where(np.isfinite(period), period, 0)
    copies, shifts = [], []
    for crossed in map(np.array, itertools.product([False, True], repeat=2)):
        rows = np.flatnonzero((np.abs(back[:, crossed]) > 0).all(axis=1))
        copies.append(rows)
        shifts.append(np.where(crossed, back[rows], 0))
    return np.concatenate(copies), np.concatenate(shifts)


def walker_path(
    step: StepTrace,
    walker: int,
    *,
    config: GasConfig | None = None,
    dims: Dims = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws one walker's path through the stages of a step, and the forces of its two kicks.

    Stages too close to tell apart share a numbered stop. Along one axis the path is drawn against
    the velocity. A jump to a donor that would dwarf the rest comes in from outside the view.
    The two forces share a scale, which is not that of the axes.

    Parameters
    ----------
    config
        The swarm's. With it, a path that crosses a periodic seam goes on beyond it.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=40, seed=7)
    >>> eg.plot.walker_path(gas.step(), 3).get_title()
    'Walker 3 in step 1: ...'
    """
    expect("step", step, StepTrace, _HINT)
    n, d = step.stages["input"].x.shape
    period = _box(config, d).periods
    walker = index("walker", walker, n)
    shown = chosen_dims(dims, d)
    ax = canvas(ax)
    x = np.array([stage.x[walker] for stage in step.stages.values()])
    v = np.array([stage.v[walker] for stage in step.stages.values()])
    for k in reversed(range(len(x) - 1)):
        x[k] = nearest_image(x[k], x[k + 1], period)
    x, v = x[:, shown], v[:, shown]
    path = x if len(shown) == 2 else np.hstack([x, v])
    jump = np.abs(x[1] - x[0]).max()
    motion = np.ptp(x[1:], axis=0).max()
    far = motion > 0 and jump > 3 * motion
    seen = path[1:] if far else path
    ax.plot(*path.T, color=GREY, zorder=1, gid="path")
    if len(shown) == 2:
        seen = np.concatenate([seen, _draw_forces(ax, step, walker, shown, path, seen)])
    on_screen = path / _frame(ax, seen, square=len(shown) == 2)

    firsts = [0]
    for k in range(1, len(path)):
        if np.hypot(*(on_screen[k] - on_screen[firsts[-1]])) > 0.04:
            firsts.append(k)
    for number, stages in enumerate(np.split(np.arange(len(path)), firsts[1:]), 1):
        stop = path[stages[0]]
        fatal = step.death_stage[walker] in stages
        text = ", ".join(STAGES[k] for k in stages) + (" (died)" if fatal else "")
        if far and number == 1:
            text += f" at ({stop[0]:.3g}, {stop[1]:.3g})"
        _stop(ax, stop, number, text, RED if fatal else INK)
    label_axes(ax, shown, f"$v_{{{shown[0]}}}$")
    outcome = f"cloned from {step.donor[walker]}" if step.accepted[walker] else "did not clone"
    ax.set_title(f"Walker {walker} in step {step.step:,}: {outcome}")
    beside = (1.25 if insets(ax, COLOUR_BAR) else 1, 1)
    legend(ax, loc="upper left", bbox_to_anchor=beside, frameon=False, labelspacing=0.9)
    return ax


def _stop(ax: Axes, point: Floats, number: int, text: str, colour: str) -> None:
    rim = {"markeredgecolor": colour, "markeredgewidth": 1}
    dots(ax, point[None], 1, markersize=14, color="white", **rim)
    dots(ax, point[None], 1, markersize=7.5, marker=f"${number}$", color=colour, label=text)


def _draw_forces(
    ax: Axes, step: StepTrace, walker: int, dims: list[int], path: Floats, seen: Floats
) -> Floats:
    """Draws each force where it was evaluated, and returns the tips."""
    forces = step.forces[:, walker][:, dims]
    places = path[[STAGES.index("B1"), STAGES.index("B2")]]
    if not (strongest := np.abs(forces).max()):
        return places
    drawn = forces / strongest * 0.4 * (np.ptp(seen, axis=0).max() or 1.0)
    arrows(ax, places, drawn, color=ORANGE, width=0.022, zorder=1.5, gid="forces")
    ax.plot([], [], color=ORANGE, label="force")
    tips: Floats = places + drawn
    return tips


def _frame(ax: Axes, points: Floats, *, square: bool) -> Floats:
    """Sets the view around some points, and returns its width and height."""
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    widths = np.ptp(points, axis=0)
    if square:
        widths[:] = widths.max()
        ax.set_aspect("equal")
    half = 0.6 * np.where(widths > 0, widths, 1.0)
    xlim, ylim = np.column_stack([middle - half, middle + half])
    ax.set(xlim=xlim, ylim=ylim)
    ax.locator_params(nbins=5)
    return 2 * half
