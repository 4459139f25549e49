"""The walkers at one moment, and all else that a step changes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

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


@dataclass(frozen=True, eq=False, repr=False)
class Frame(State):
    """An earlier step's input, with the `reward` and `separation` that judge past donors."""

    reward: Floats
    separation: Floats


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A swarm between two steps. With its settings and its seed, it determines the future.

    Attributes
    ----------
    state
        The walkers.
    steps_taken
        The number of whole steps so far.
    best
        The best point measured so far.
    history
        Up to `donor_history` earlier frames, the latest first.
    """

    state: State
    steps_taken: int = 0
    best: Best | None = None
    history: tuple[Frame, ...] = ()

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """From the attributes by name, with dictionaries in place of the nested objects."""
        best = fields["best"]
        history = (Frame(**frame) for frame in fields["history"])
        return cls(
            State(**fields["state"]), fields["steps_taken"], best and Best(**best), (*history,)
        )
