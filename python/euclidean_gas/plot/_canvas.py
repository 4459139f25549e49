"""The axes, marks, legends and colour bars that the figures share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._figures.colours import PALETTE
from .._util.arrays import Floats, integer
from .._util.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.colorbar import Colorbar
    from matplotlib.colors import Colormap
    from matplotlib.quiver import Quiver
    from matplotlib.transforms import Bbox

Dims: TypeAlias = int | Sequence[int] | None

BLUE, ORANGE = PALETTE[:2]
INK, GREY, RED = "#1f2933", "#9aa5b1", "#b2182b"
#: The labels by which the small axes around a figure are found again.
COLOUR_BAR, MARGINAL = "colour bar", "marginal"


def canvas(ax: Axes | None) -> Axes:
    """`ax`, or the axes of a new figure."""
    if ax is None:
        fresh: Axes = require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
        return fresh
    kind: type[Axes] = require("matplotlib.axes", "plot").Axes
    if not isinstance(ax, kind):
        raise TypeError(f"ax must be one matplotlib Axes or None, got {ax!r}")
    return ax


def expect(name: str, value: object, kind: type, hint: str = "") -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be an eg.{kind.__name__}{hint}, got {value!r}")


def index(name: str, value: object, count: int) -> int:
    """`value` as an integer below `count`."""
    if (number := integer(name, value, 0)) >= count:
        raise ValueError(f"{name} must be from 0 to {count - 1}, got {number}")
    return number


def chosen_dims(dims: Dims, d: int) -> list[int]:
    """One or two different axes of space."""
    if dims is None:
        return [0, 1][:d]
    chosen = [index("dims", k, d) for k in (dims if np.iterable(dims) else [dims])]
    if len(chosen) not in (1, 2) or len(set(chosen)) < len(chosen):
        raise ValueError(f"dims must be one axis or two different ones, got {dims!r}")
    return chosen


def label_axes(ax: Axes, dims: list[int], height: str) -> None:
    """Names the axes. In a figure along one axis of space, the other shows `height`."""
    names = [f"$x_{{{k}}}$" for k in dims]
    ax.set(xlabel=names[0], ylabel=names[1] if len(dims) == 2 else height)


def keep_shape(ax: Axes, widths: Sequence[float]) -> None:
    """Gives both axes one scale, unless that would leave a sliver."""
    if max(widths) < 4 * min(widths):
        ax.set_aspect("equal")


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


def legend(ax: Axes, **options: Any) -> None:
    """Shows the labelled marks, if there are any."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(**{"fontsize": "small", **options})


def legend_below(ax: Axes) -> None:
    """Under the axes, its marks cannot be taken for walkers."""
    offset = require("matplotlib.transforms", "plot").offset_copy
    below = offset(ax.transAxes, ax.figure, y=-32, units="points")
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    legend(ax, ncols=3, frameon=False, handletextpad=0.5, columnspacing=1, **place)


def colour_bar(ax: Axes, marks: ScalarMappable, label: str, **options: Any) -> Colorbar:
    # An inset keeps the bar as tall as the axes, whatever their aspect.
    inset = ax.inset_axes((1.03, 0, 0.04, 1), label=COLOUR_BAR)
    arrange_colour_bars(ax)
    return ax.figure.colorbar(marks, cax=inset, label=label, **options)


def colour_map(colours: ArrayLike) -> Colormap:
    """Shades from each of some colours to the next."""
    kind = require("matplotlib.colors", "plot").LinearSegmentedColormap
    shades: Colormap = kind.from_list("shades", colours)
    return shades


def insets(ax: Axes, label: str) -> list[Axes]:
    return [child for child in vars(ax)["child_axes"] if child.get_label() == label]


def arrange_colour_bars(ax: Axes) -> None:
    """Stacks the bars at the right of the axes, beyond a marginal if there is one."""
    bars = insets(ax, COLOUR_BAR)
    gap = 0.08
    left = 1.21 if len(insets(ax, MARGINAL)) == 2 else 1.03
    for k, bar in enumerate(bars):
        share = (1 + gap) / len(bars)
        bar.set_axes_locator(partial(_locate, ax, (left, k * share, 0.04, share - gap)))


def _locate(ax: Axes, bounds: tuple[float, ...], *_: object) -> Bbox:
    """A rectangle in the coordinates of the axes, in those of their figure."""
    box: Bbox = require("matplotlib.transforms", "plot").Bbox.from_bounds(*bounds)
    return box.transformed(ax.transAxes - ax.figure.transSubfigure)


def literal(text: str) -> str:
    """Text that matplotlib will not read as a formula, or leave out of a legend."""
    escaped = text.replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped
