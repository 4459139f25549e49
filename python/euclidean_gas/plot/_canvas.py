"""The labels, legends and colour bars that the figures share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from .._util.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.colorbar import Colorbar
    from matplotlib.colors import Colormap
    from matplotlib.transforms import Bbox

#: The labels by which the small axes around a figure are found again.
COLOUR_BAR, MARGINAL = "colour bar", "marginal"


def label_axes(ax: Axes, dims: list[int], height: str) -> None:
    """Names the axes. In a figure along one axis of space, the other shows `height`."""
    names = [f"$x_{{{k}}}$" for k in dims]
    ax.set(xlabel=names[0], ylabel=names[1] if len(dims) == 2 else height)


def keep_shape(ax: Axes, widths: Sequence[float]) -> None:
    """Gives both axes one scale, unless that would leave a sliver."""
    if max(widths) < 4 * min(widths):
        ax.set_aspect("equal")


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
