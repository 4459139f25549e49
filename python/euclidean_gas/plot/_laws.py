"""The laws of the next step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from .._figures.colours import BLUE, GREY, INK, ORANGE
from .._figures.curves import Curve
from .._figures.ground import border, grid
from .._figures.space import Domain, centre, span
from .._util.arrays import Floats, shaped
from .._util.extras import require
from ..laws import WalkerLaws
from ._arguments import Dims, canvas, chosen_dims, expect, index
from ._canvas import colour_bar, colour_map, keep_shape, label_axes, legend_below
from ._ground import draw_border, draw_box
from ._walkers import crosses, dot_area, dots

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Colormap

#: The least probability of death that the colours tell from 0.
FAINTEST = 1e-6


def cloning_field(
    laws: WalkerLaws, walker: int | None = None, *, dims: Dims = None, ax: Axes | None = None
) -> Axes:
    """Colours each alive walker by the probability that `walker` clones, should it draw that donor.

    Without `walker`, each is coloured by its own probability of cloning. Along one axis the
    probability is the height, with bars of ±2 standard errors. Past donors are not drawn.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=5, seed=7)
    >>> eg.plot.cloning_field(eg.WalkerLaws(gas), 3).get_title()
    'The cloning field of walker 3'
    """
    expect("laws", laws, WalkerLaws)
    shown = chosen_dims(dims, laws.config.d)
    state = laws.state
    n = len(state.x)
    others = state.alive.copy()
    if walker is None:
        field = laws.clone_probability
        title = "The cloning probabilities"
        what = "probability of cloning"
    else:
        walker = index("walker", walker, n)
        field = laws.cloning_field(walker)
        title = f"The cloning field of walker {walker}"
        what = "probability of accepting this donor"
        others[walker] = False
    value, stderr = (np.ravel(part)[:n] for part in (field.value, field.stderr))
    points = state.x[:, shown]
    ax = canvas(ax)
    if len(shown) == 1:
        points = np.column_stack([points, value])
        bars = Curve(points[others, 0], value[others], stderr[others], limits=(0, 1))
        ax.vlines(bars.step, *bars.band(), color=BLUE, lw=1)
        dots(ax, points[others], n, color=BLUE, gid="walkers")
        ax.set_ylim(-0.05, 1.05)
    else:
        colour_bar(ax, _tint(ax, points[others], value[others], n, vmin=0, vmax=1), what)
    crosses(ax, points[~state.alive], n)
    if walker is not None:
        _star(ax, points[walker], f"walker {walker}")
    label_axes(ax, shown, what)
    ax.set_title(title)
    legend_below(ax)
    return ax


def cloning_mixture(
    laws: WalkerLaws, walker: int, *, dims: Dims = None, ax: Axes | None = None
) -> Axes:
    """Draws the law of a walker's position after cloning, on the axes shown.

    A star marks the point mass of staying, and the density is that of the Gaussians around the
    donors. Gaussians too narrow to see are drawn as their weights.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=5, seed=7)
    >>> eg.plot.cloning_mixture(eg.WalkerLaws(gas), 3).get_title()
    'Walker 3 after cloning'
    """
    expect("laws", laws, WalkerLaws)
    shown = chosen_dims(dims, laws.config.d)
    n = len(laws.state.x)
    law = laws.cloned_position(index("walker", walker, n))
    ax = canvas(ax)
    is_donor = law.weights > 0
    weights, centers = law.weights[is_donor], law.centers[is_donor][:, shown]
    origin = law.origin[shown]
    reach = np.vstack([centers - 3 * law.width, centers + 3 * law.width, origin])
    period = laws.config.periods[shown]
    low, high = np.array(laws.config.bounds)[:, shown]
    wraps = np.isfinite(period) & ((reach < low) | (reach > high)).any(axis=0)
    ends = np.where(wraps, [low, high], np.transpose([span(values) for values in reach.T]))
    edges = list(np.linspace(ends[0], ends[1], 801 if len(shown) == 1 else 201).T)
    cell = max(line[1] - line[0] for line in edges)
    smooth = weights.size > 0 and law.width > cell / 2

    if len(shown) == 1:
        if smooth:
            density = _density(edges, period, centers, weights, law.width)
            ax.stairs(density, edges[0], fill=True, color=BLUE, alpha=0.35, gid="density")
        else:
            ax.vlines(centers, 0, weights, color=BLUE, gid="weights")
        centers, origin = np.pad(centers, [(0, 0), (0, 1)]), np.append(origin, 0)
    elif smooth:
        density = _density(edges, period, centers, weights, law.width)
        image = ax.pcolorfast(edges[0], edges[1], density, cmap=_fading("Blues"), vmin=0)
        image.set_gid("density")
        keep_shape(ax, [line[-1] - line[0] for line in edges])
        colour_bar(ax, image, "density")
    elif weights.size:
        colour_bar(ax, _tint(ax, centers, weights, n, vmin=0), "probability")
    if smooth and len(centers) <= 500:
        size = dot_area(n) ** 0.5 / 2
        dots(ax, centers, n, color=INK, markersize=size, label="donors", clip_on=False)
    _star(ax, origin, f"stays, with probability {law.persistence:.2g}")
    label_axes(ax, shown, "density" if smooth else "probability")
    ax.set_title(f"Walker {walker} after cloning")
    legend_below(ax)
    return ax


def death_field(
    laws: WalkerLaws, *, v: ArrayLike | None = None, dims: Dims = None, ax: Axes | None = None
) -> Axes:
    """Shades the probability that the motion from each point ends in death.

    Each alive walker is coloured, on the same logarithmic scale, by its probability of death over
    the whole step. That includes its chance to clone away. Above two dimensions the field is the
    slice through the walkers' mean. Along one axis it is drawn against the velocity. Of valid
    regions it takes only those that `WalkerLaws.death_field` does.

    Parameters
    ----------
    v : (d,)
        The velocity after cloning that the field assumes. The default is zero.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=1), eg.objectives.Quadratic(), n=5, seed=7)
    >>> eg.plot.death_field(eg.WalkerLaws(gas)).get_ylabel()
    '$v_{0}$'
    """
    expect("laws", laws, WalkerLaws)
    config, state = laws.config, laws.state
    domain = Domain(config, laws.valid)
    shown = chosen_dims(dims, config.d)
    n, alive = len(state.x), state.alive
    v = np.zeros(config.d) if v is None else shaped("v", np.atleast_1d(v), (config.d,))
    # The view takes in the dead near the box, and not those that a start left far away.
    start, stop = np.array([*domain.view(state.x[alive], shown).values()]).T
    near = (np.abs(state.x[:, shown] - (start + stop) / 2) <= stop - start).all(axis=1)
    view = domain.view(state.x[near], shown)
    through = centre(state, config)
    lines = [np.linspace(low, high, 240) for low, high in view.values()]
    x = grid(through, shown, lines)
    points = state.x[:, shown]
    if len(shown) == 1:
        speeds = state.v[:, shown[0]]
        lines.append(np.linspace(*span(speeds, -config.velocity_cap, config.velocity_cap), 120))
        v = grid(v, shown, lines[1:])[:, None]
        points = np.column_stack([points, speeds])
    field = laws.death_field(x, v).value
    chances = laws.death_probability.value

    ax = canvas(ax)
    least = np.clip(min(field.min(), chances[alive].min()), FAINTEST, 0.1)
    norm = require("matplotlib.colors", "plot").LogNorm(least, 1)
    scale = {"norm": norm, "cmap": _fading("OrRd")}
    mesh = ax.pcolormesh(*lines, field.clip(least), rasterized=True, gid="field", **scale)
    _tint(ax, points[alive], chances[alive].clip(least), n, **scale)
    crosses(ax, points[~alive], n, INK)
    colour_bar(ax, mesh, "probability of death", extend="min" if least == FAINTEST else "neither")
    draw_border(ax, border(domain, view, through), view)
    draw_box(ax, config, view)
    label_axes(ax, shown, f"$v_{{{shown[0]}}}$")
    ax.set_title("The death field")
    legend_below(ax)
    return ax


def _density(
    edges: list[Floats], period: Floats, centers: Floats, weights: Floats, width: float
) -> Floats:
    """The mean density of round Gaussians in each cell. They factor over the axes."""
    total = np.zeros([len(line) - 1 for line in reversed(edges)])
    for part in np.array_split(np.arange(len(weights)), 1 + len(weights) // 2000):
        across, *up = (
            _masses(line, length, means, width) / np.diff(line)
            for line, length, means in zip(edges, period, centers[part].T, strict=True)
        )
        weighted = up[0].T * weights[part] if up else weights[part]
        total += weighted @ across
    return total


def _masses(edges: Floats, period: float, means: Floats, width: float) -> Floats:
    """The mass of each of some Gaussians in each cell of an axis, around which they may wrap."""
    shifts = np.zeros(1)
    if np.isfinite(period):
        # A Gaussian that is wider than its circle is uniform on it.
        width = min(width, period)
        turns = np.ceil(6 * width / period)
        shifts = period * np.arange(-turns, turns + 1)
    below = sum(ndtr((edges + shift - means[:, None]) / width) for shift in shifts)
    return np.diff(below)


def _fading(name: str) -> Colormap:
    """A colour map that starts at white, so that the lowest values blend into the page."""
    colours = require("matplotlib", "plot").colormaps[name](np.linspace(0, 0.8, 9))
    colours[0] = 1
    return colour_map(colours)


def _tint(ax: Axes, points: Floats, values: Floats, n: int, **scale: Any) -> ScalarMappable:
    rim = {"edgecolors": GREY if n > 300 else INK, "linewidths": 0.5 if n <= 3000 else 0}
    style: dict[str, Any] = rim | {"zorder": 3, "rasterized": n > 5000, "gid": "walkers"} | scale
    return ax.scatter(points[:, 0], points[:, 1], 1.3 * dot_area(n), values, **style)


def _star(ax: Axes, point: Floats, label: str) -> None:
    rim = {"markeredgecolor": "white", "markeredgewidth": 0.8, "clip_on": False, "zorder": 4}
    dots(ax, point[None], 1, marker="*", markersize=16, color=ORANGE, label=label, **rim)
