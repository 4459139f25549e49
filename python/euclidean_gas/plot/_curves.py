"""The summary against the step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._figures import BAND, TITLES, Runs, curve, groups
from ._canvas import canvas, index, legend, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def summary(
    source: Runs,
    name: str = "input_mean_objective",
    *,
    dim: int = 0,
    label: str | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draws a figure of the summary against the step.

    An ensemble gets its mean with a band of ±2 standard errors, once for each point of its sweep.

    Parameters
    ----------
    name
        A key of ``source.summary``, or ``"survival"`` for an ensemble.
    dim
        The axis to take of ``"output_position_mean"``.
    label
        The legend's entry, which precedes a sweep's own labels.
    **style
        Properties of the line, such as ``color``.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> gas = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=100, seed=7)
    >>> eg.plot.summary(gas.run(50), "cloned").get_ylabel()
    'Walkers cloned'
    """
    points = groups(source)
    dim = index("dim", dim, min(group.config.d for _, group in points))
    curves = [(point, curve(group, name, dim)) for point, group in points]
    ax = canvas(ax)
    for point, (step, value, stderr, _) in curves:
        entry = ", ".join(filter(None, [label, literal(point)])) or None
        lone: dict[str, Any] = {"marker": "o"} if len(step) == 1 else {}
        (line,) = ax.plot(step, value, label=entry, **lone | style)
        if stderr is not None:
            edges = value - BAND * stderr, value + BAND * stderr
            ax.fill_between(step, *edges, color=line.get_color(), alpha=0.22, linewidth=0)
    axis = f" $x_{{{dim}}}$" if name == "output_position_mean" else ""
    ax.set(xlabel="step", ylabel=TITLES[name] + axis)
    if ax.get_xscale() == "linear":
        ax.locator_params(axis="x", integer=True)
    legend(ax)
    return ax
