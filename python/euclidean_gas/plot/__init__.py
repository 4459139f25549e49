"""Figures, drawn with matplotlib. All but `animate` take `ax`, or make new axes, and return them.

`dims` picks the axes of space to show: a pair, by default the first two, or one number for a
figure along that axis alone, which is what d = 1 gets.

>>> import euclidean_gas as eg
>>> gas = eg.Swarm(eg.GasConfig.euclidean(d=3), eg.objectives.DoubleWell(), n=100, seed=7)
>>> eg.plot.swarm(gas, dims=(0, 2)).get_ylabel()
'$x_{2}$'
"""

from __future__ import annotations

from ._animation import animate
from ._curves import summary
from ._ground import landscape
from ._laws import cloning_field, cloning_mixture, death_field
from ._step import cloning_graph, walker_path
from ._swarm import swarm

__all__ = [
    "animate",
    "cloning_field",
    "cloning_graph",
    "cloning_mixture",
    "death_field",
    "landscape",
    "summary",
    "swarm",
    "walker_path",
]
