"""The walkers at one moment, and the best point seen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from .._util.arrays import Floats, Marks


@dataclass(frozen=True, eq=False)
class State:
    """Positions `x` and velocities `v` of shape (N, d), and marks `alive` of shape (N,)."""

    x: Floats
    v: Floats
    alive: Marks

    def __repr__(self) -> str:
        n, d = self.x.shape
        return f"<State of {n} walkers in d={d}, {self.alive.sum()} alive>"


class Best(NamedTuple):
    """The lowest `value` of the objective that was measured: at `x`, on the input of `step`."""

    x: Floats
    value: float
    step: int
