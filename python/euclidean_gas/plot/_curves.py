"""Figures of the summary, observables and averages."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .._figures.colours import INK, PALETTE
from .._figures.curves import Curve, Curves, Limits, Quantity, Runs, groups, quantities
from .._figures.words import entry_name, point_label
from .._model.schema import column
from .._model.trace import Trace
from .._util.arrays import shaped
from .._util.extras import require
from ..ensembles import Average, Ensemble
from ._arguments import canvas, index
from ._canvas import legend, literal
from ._ticks import label_ticks, tick_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Dim: TypeAlias = int | tuple[int, ...] | None

#: A sweep has the report's colours. When they run out, they go round again with the next of these.
_DASHES = ("solid", "dashed", "dotted", "dashdot")
_BAND_STYLE: dict[str, Any] = {"alpha": 0.22, "linewidth": 0}


class _Chart(NamedTuple):
    #: Each curve with its label, which is the user's text. A point of a sweep may have no curve.
    curves: list[tuple[str, Curve | None]]
    across: str
    up: str
    #: Whether it has a point with an error bar for each value of a sweep.
    is_sweep: bool = False
    #: The text at each whole number across, if the values of the sweep are no numbers.
    ticks: tuple[str, ...] = ()


def summary(
    source: Runs | Average,
    name: str | Average = "input_mean_objective",
    *,
    dim: int | tuple[int, ...] | None = None,
    burn_in: int | None = None,
    limits: tuple[float, float] | None = None,
    label: str | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draws a figure of the summary, an observable or an average against the step.

    An ensemble gets its mean with a band of ±2 standard errors, once for each point of its sweep.
    A band covers at most nine tenths of the way to a limit of the quantity, such as 0 for a count.

    Parameters
    ----------
    source
        A trace or an ensemble. An `Average` alone is drawn against the index of its last axis.
    name
        A key of the source's ``summary``, ``observed`` or ``schedule``. An ensemble also takes
        ``"survival"``, or an `Average` of its own. One without an axis of steps, such as a time
        average or the extinction rate, is drawn against the sweep's last axis.
    dim
        The entry to take of a quantity that is an array, such as the mean position. It is the first
        by default, but an `Average` without an axis of steps needs it.
    burn_in
        For a trace. If given, the time average after so many steps is drawn too, with its band.
    limits
        The least and the most that the quantity can be. They are known for a `name` in words.
    label
        The legend's entry, which precedes a sweep's own labels.
    **style
        Properties of the line, such as ``color``.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=100, seed=7)
    >>> trace = gas.run(50, observe={"right": lambda state: (state.x[:, 0] > 0).mean()})
    >>> eg.plot.summary(trace, "cloned").get_ylabel(), eg.plot.summary(trace, "right").get_ylabel()
    ('Walkers cloned', 'right')
    """
    if isinstance(source, Average):
        chart = _of_lone_average(source)
    elif isinstance(name, Average):
        chart = _of_average(source, name, dim)
    else:
        chart = _of_name(source, name, dim)
    level = None if burn_in is None else _time_average(source, name, dim, burn_in)
    given = None if limits is None else _checked_limits(limits)

    ax = canvas(ax)
    # A property may have a short name too, such as "ls".
    line = require("matplotlib.lines", "plot").Line2D
    style = require("matplotlib.cbook", "plot").normalize_kwargs(style, line)
    for k, (point, own) in enumerate(chart.curves):
        if own is None:
            continue
        text = ", ".join(filter(None, [label, literal(point)])) or None
        look: dict[str, Any] = {"label": text}
        if point:
            turn, colour = divmod(k, len(PALETTE))
            look |= {"color": PALETTE[colour], "linestyle": _DASHES[turn % len(_DASHES)]}
        _draw(ax, _limited(own, given, ax), look | style, is_sweep=chart.is_sweep)
    if level is not None:
        on_top: dict[str, Any] = {"color": INK, "zorder": 3}
        ax.plot(level.step, level.value, linewidth=1, label="time average", **on_top)
        low, high = _limited(level, given, ax).band()
        ax.fill_between(level.step, low, high, **on_top | _BAND_STYLE)
    ax.set(xlabel=chart.across, ylabel=chart.up)
    is_whole = all(own.step.dtype.kind == "i" for _, own in chart.curves if own is not None)
    if chart.ticks:
        label_ticks(ax, chart.ticks)
    elif is_whole and ax.get_xscale() == "linear":
        ax.locator_params(axis="x", integer=True)
    legend(ax)
    return ax


def _draw(ax: Axes, own: Curve, style: dict[str, Any], *, is_sweep: bool) -> None:
    own = own.broken_at_seams()
    marked: dict[str, Any] = {"marker": "o"} if is_sweep or len(own.step) == 1 else {}
    (line,) = ax.plot(own.step, own.value, **marked | style)
    if is_sweep:
        ax.vlines(own.step, *own.band(), color=line.get_color())
    elif own.stderr is not None:
        ax.fill_between(own.step, *own.band(), color=line.get_color(), **_BAND_STYLE)


def _checked_limits(limits: object) -> Limits:
    low, high = shaped("limits", limits, (2,))
    if not low < high:
        raise ValueError(f"limits must be the least and then the most, got {limits!r}")
    return low, high


def _limited(own: Curve, given: Limits | None, ax: Axes) -> Curve:
    low, high = given or own.limits
    if ax.get_yscale() == "log":
        low = max(low, 0)
    return replace(own, limits=(low, high))


def _entry_index(dim: Dim, shape: tuple[int, ...]) -> tuple[int, ...]:
    """`dim` as an index into a step's value. A number counts through the entries in order."""
    if 0 in shape:
        raise ValueError(f"there is nothing to draw of an array of shape {shape}")
    if dim is None or not shape:
        return (0,) * len(shape)
    if not np.iterable(dim):
        flat = index("dim", dim, math.prod(shape))
        return tuple(map(int, np.unravel_index(flat, shape)))
    if np.shape(dim) != (len(shape),):
        raise ValueError(f"dim must be an index into an array of shape {shape}, got {dim!r}")
    return tuple(index("dim", k, length) for k, length in zip(dim, shape, strict=True))


def _quantity(source: Runs, name: object) -> Quantity:
    known = quantities(source)
    for quantity in known:
        if isinstance(name, str) and quantity.name == name:
            return quantity
    raise ValueError(f"name must be one of {', '.join(q.name for q in known)}; got {name!r}")


def _of_name(source: Runs, name: str, dim: Dim) -> _Chart:
    points = list(groups(source))
    quantity = _quantity(source, name)
    curves = Curves(points, quantity)
    where = _entry_index(dim, curves.shape)
    if column(name).is_position:
        title = f"{quantity.title} $x_{{{where[0]}}}$"
    else:
        title = entry_name(literal(quantity.title), where)
    return _Chart(list(curves.entry(where)), "step", title)


def _time_average(source: object, name: object, dim: Dim, burn_in: int) -> Curve:
    """A level line over the steps after the burn-in."""
    if not isinstance(source, Trace):
        raise TypeError(f"burn_in applies to a trace, got {source!r}")
    quantity = _quantity(source, name)
    mean = source.time_average(quantity.name, burn_in)
    where = _entry_index(dim, np.shape(mean.value))
    ((_, series),) = Curves([("", source)], quantity).entry(where)
    assert series is not None
    ends = source.planned.start + np.array([burn_in, len(source)])
    value, stderr = (np.full(2, np.asarray(part)[where]) for part in (mean.value, mean.stderr))
    return replace(series, step=ends, value=value, stderr=stderr)


def _of_lone_average(average: Average) -> _Chart:
    value, stderr = np.atleast_1d(average.value, average.stderr)
    entries = np.arange(value.shape[-1])
    curves: list[tuple[str, Curve | None]] = [
        (entry_name("", row), Curve(entries, value[row], stderr[row]))
        for row in np.ndindex(value.shape[:-1])
    ]
    return _Chart(curves, "index", "mean")


def _of_average(source: Runs, average: Average, dim: Dim) -> _Chart:
    if not isinstance(source, Ensemble):
        raise TypeError(f"an Average is drawn with its eg.Ensemble, got {source!r}")
    value, stderr = np.asarray(average.value), np.asarray(average.stderr)
    axes = dict(source.sweep)
    steps_by_count = {len(steps): steps for steps in (source.kept_steps, source.summary["step"])}
    point_shape = value.shape[len(axes) :]
    # An axis that `dim` picks from is none of steps, even if it happens to be as long.
    is_picked = bool(axes) and dim is not None and len(point_shape) == max(1, np.size(dim))
    has_steps = bool(point_shape) and point_shape[0] in steps_by_count and not is_picked
    is_sweep = bool(axes) and not has_steps and (not point_shape or dim is not None)
    if value.shape[: len(axes)] != source.shape[:-1] or not (has_steps or is_sweep):
        raise ValueError(
            f"the Average must have the sweep's shape {source.shape[:-1]}, and may go on with an "
            f"axis of {' or '.join(map(str, steps_by_count))} steps, or with axes that dim picks "
            f"from; got {value.shape}"
        )
    ticks: tuple[str, ...] = ()
    if has_steps:
        across, places = "step", steps_by_count[point_shape[0]]
        where = _entry_index(dim, point_shape[1:])
    else:
        across, labels = axes.popitem()
        places = np.asarray(labels)
        where = _entry_index(dim, point_shape)
        if any(isinstance(label, str) for label in labels):
            across, ticks = tick_labels(across, [str(label) for label in labels])
            places = np.arange(len(ticks))
    curves: list[tuple[str, Curve | None]] = []
    for row in np.ndindex(value.shape[: len(axes)]):
        label = point_label({name: axes[name][k] for name, k in zip(axes, row, strict=True)})
        whole = Curve(places, value[row], stderr[row])
        curves.append((label, whole.part(slice(None), *where)))
    return _Chart(curves, literal(across), "mean", is_sweep, ticks)
