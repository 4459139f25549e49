"""Observables of single walkers and of steps. A plain function of a `State` is one too.

>>> import euclidean_gas as eg
>>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=50, seed=7)
>>> right = eg.observables.Mean(lambda x, v: x[:, 0] > 0)
>>> parent = eg.observables.Step(lambda step: step.parent)
>>> trace = swarm.run(20, observe={"right": right, "parent": parent})
>>> trace.observed["right"].shape, trace.observed["parent"].shape
((21,), (21, 50))
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ._model.callbacks import require_callable
from ._model.step_trace import StepTrace
from ._util.arrays import Floats

__all__ = ["Mean", "Step"]


@dataclass(frozen=True)
class Mean:
    """The mean over the alive walkers of a function of their positions and velocities.

    In an ensemble one call serves many replicas, which makes it far quicker than a function of a
    `State`. So the function must treat each row by itself, and is refused if it does not.

    Parameters
    ----------
    function
        Maps `x` and `v` of shape (rows, d) to a number, or to an array, for each row.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> config, bowl = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
    >>> observe = {"speed": eg.observables.Mean(lambda x, v: abs(v))}
    >>> eg.ensemble(config, bowl, n=8, steps=5, seeds=3, observe=observe).observed["speed"].shape
    (3, 6, 2)
    """

    function: Callable[[Floats, Floats], ArrayLike]

    def __post_init__(self) -> None:
        require_callable("the function of Mean", self.function)


@dataclass(frozen=True)
class Step:
    """A function of the `StepTrace` of each kept step, at any level of recording.

    It is NaN at the start, and where a run breaks off between two kept steps.

    Parameters
    ----------
    function
        Maps a `StepTrace` to a number, or to an array of a fixed shape.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=1, seed=7)
    >>> swarm.run(2, observe={"donor": eg.observables.Step(lambda step: step.donor[0])}).observed
    {'donor': array([nan,  0.,  0.])}
    """

    function: Callable[[StepTrace], ArrayLike]

    def __post_init__(self) -> None:
        require_callable("the function of Step", self.function)
