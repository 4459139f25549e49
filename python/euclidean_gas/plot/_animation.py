"""A run as a GIF."""

from __future__ import annotations

import os
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._figures.colours import RED
from .._figures.ground import functions_to_draw
from .._figures.space import Domain, View, centre, config_at, state_at, widest_config
from .._figures.thinning import evenly
from .._model.functions import Valid
from .._model.objective import Objective
from .._model.state import State
from .._model.trace import Trace
from .._util.arrays import Floats, flag, integer, shaped
from .._util.extras import require
from .._util.paths import expanded
from ._arguments import Dims, chosen_dims, expect
from ._canvas import label_axes, legend_below
from ._ground import draw_box, draw_ground
from ._walkers import Walkers, caption, is_crowd

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from PIL.Image import Image

_DPI = 100
_NEARLY_WHITE = 250
#: The frames from which the colours are chosen.
_SAMPLED = 5
#: A GIF has 256 colours, of which one marks the pixels that a frame leaves as they were.
_COLOURS, _REDS = 255, 6
#: A GIF counts time in hundredths of a second, and browsers slow a frame of only one.
_MOST_FPS = 50
_LEAST_FPS = 0.01
#: The width and the height of a frame, in pixels.
_LEAST_SIZE, _MOST_SIZE = 200, 2000


def animate(
    trace: Trace,
    output: str | os.PathLike[str],
    objective: Objective | None = None,
    *,
    valid: Valid | None = None,
    dims: Dims = None,
    density: bool | None = None,
    colorbar: bool = True,
    fps: float = 12,
    frames: int = 200,
    size: tuple[int, int] = (560, 480),
) -> Path:
    """Writes a run as a GIF, with a frame for each state that was kept, and returns its path.

    Each frame is a figure of `swarm`. All have one view and one scale of colours.

    Parameters
    ----------
    trace
        A trace with states. A stored one is read a state at a time.
    output
        The file to write, whose name ends in ``.gif``.
    objective, valid, dims, density, colorbar
        As in `swarm`.
    fps
        The frames in a second, at most 50.
    frames
        The most frames. Of more states, evenly spaced ones are taken, with the first and the last.
    size
        The width and the height, from 200 to 2,000 pixels.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.DoubleWell(), n=100, seed=7)
    >>> eg.plot.animate(gas.run(20, record="states", every=5), "run.gif").name
    'run.gif'
    """
    expect("trace", trace, Trace, ', from a run with record="states"')
    if (path := expanded(output)).suffix.lower() != ".gif":
        raise ValueError(f"output must end in .gif, got {os.fspath(output)!r}")
    if not _LEAST_FPS <= shaped("fps", fps, ()) <= _MOST_FPS:
        raise ValueError(f"fps must be from {_LEAST_FPS} to {_MOST_FPS}, got {fps}")
    pixels = shaped("size", size, (2,))
    if not ((pixels >= _LEAST_SIZE) & (pixels <= _MOST_SIZE)).all():
        raise ValueError(f"size must be from {_LEAST_SIZE} to {_MOST_SIZE} pixels, got {size}")
    shown = chosen_dims(dims, trace.config.d)
    density = is_crowd(density, trace.n)
    kept = evenly(len(trace.x), integer("frames", frames, 2)).tolist()
    colorbar = flag("colorbar", colorbar)
    objective, valid = functions_to_draw(trace, objective, valid)

    figure = require("matplotlib.figure", "plot").Figure(pixels / _DPI, _DPI, layout="constrained")
    ax = figure.subplots()
    domain = Domain(widest_config(trace), valid)
    view = domain.view(np.vstack([_corners(state_at(trace, k)) for k in kept]), shown)
    through = centre(state_at(trace, -1), domain.config)
    draw_ground(ax, objective, domain, view, through, colorbar=colorbar)
    walkers = Walkers(ax, shown, objective, domain.config, density=density, colorbar=colorbar)
    walkers.fit(state_at(trace, k) for k in kept)
    label_axes(ax, shown, walkers.height)

    gif = _gif(_Frames(ax, trace, walkers, view).render, kept, fps)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gif)
    return path


class _Frames:
    """Renders the background once, and each state over a copy of it."""

    def __init__(self, ax: Axes, trace: Trace, walkers: Walkers, view: View) -> None:
        self._ax, self._trace, self._walkers, self._view = ax, trace, walkers, view
        self._canvas = require("matplotlib.backends.backend_agg", "plot").FigureCanvasAgg(ax.figure)
        self._of_background = set(_artists(ax))
        ax.autoscale_view()
        ax.set_autoscale_on(False)
        # The layout must leave room for the walls' legend and for the title.
        draw_box(ax, trace.config, view)
        legend_below(ax)
        ax.set_title("walkers", y=1, alpha=0)
        for wall in self._added():
            wall.remove()
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(ax.figure.bbox)

    def render(self, k: int) -> Image:
        """The `k`-th kept state."""
        ax = self._ax
        state = state_at(self._trace, k)
        step = int(self._trace.steps[k])
        self._canvas.restore_region(self._background)
        self._walkers.draw(state)
        draw_box(ax, config_at(self._trace, step), self._view)
        for artist in sorted(self._added(), key=lambda artist: artist.zorder):
            ax.draw_artist(artist)
            artist.remove()
        ax.draw_artist(ax.set_title(caption(state, step), y=1, alpha=1))
        pixels = np.asarray(self._canvas.buffer_rgba())
        image: Image = require("PIL.Image", "plot").fromarray(pixels)
        return image.convert("RGB")

    def _added(self) -> list[Artist]:
        return [artist for artist in _artists(self._ax) if artist not in self._of_background]


def _corners(state: State) -> Floats:
    """The least and the greatest coordinates of the alive rows."""
    x = state.x[state.alive]
    return np.array([x.min(axis=0), x.max(axis=0)]) if len(x) else x


def _artists(ax: Axes) -> list[Artist]:
    return [
        artist
        for axes in (ax, *vars(ax)["child_axes"])
        for artist in (*axes.lines, *axes.collections, *axes.patches)
    ]


def _gif(render: Callable[[int], Image], kept: list[int], fps: float) -> bytes:
    """The frames share their colours, so the background is stored once and does not flicker."""
    pillow = require("PIL.Image", "plot")
    sample = np.vstack([np.asarray(render(kept[k])) for k in evenly(len(kept), _SAMPLED)])
    palette = pillow.fromarray(sample).quantize(_COLOURS - _REDS)
    # Pillow 10.0 fills the palette up to 256 colours.
    colours = np.reshape(palette.getpalette(), (-1, 3))[: _COLOURS - _REDS]
    colours[colours.min(axis=1) >= _NEARLY_WHITE] = 255
    # Walkers may die only in frames that the sample misses.
    reds = np.linspace(list(bytes.fromhex(RED[1:])), 255, _REDS, endpoint=False, dtype=int)
    palette.putpalette(np.vstack([colours, reds]).ravel().tolist())
    images = (render(k).quantize(palette=palette, dither=pillow.Dither.NONE) for k in kept)
    milliseconds = 10 * round(100 / fps)
    file = BytesIO()
    next(images).save(
        file, "GIF", save_all=True, append_images=images, loop=0, duration=milliseconds
    )
    return file.getvalue()
