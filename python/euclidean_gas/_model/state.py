"""The walkers at one moment, and all else that a step changes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Self

from .. import _core
from .._util.arrays import Floats, Marks
from .._util.pickling import pickled_as


@pickled_as("State")
@dataclass(frozen=True, eq=False)
class State:
    """Positions `x` and velocities `v` of shape (N, d), and marks `alive` of shape (N,)."""

    x: Floats
    v: Floats
    alive: Marks

    def __repr__(self) -> str:
        n, d = self.x.shape
        return f"<State of {n} walkers in d={d}, {self.alive.sum()} alive>"


@pickled_as("Best")
class Best(NamedTuple):
    """The lowest `value` of the objective that was measured: at `x`, on the input of `step`."""

    x: Floats
    value: float
    step: int


@pickled_as("Frame")
@dataclass(frozen=True, eq=False, repr=False)
class Frame(State):
    """An earlier step's input, with the `reward` and `separation` that judge past donors."""

    reward: Floats
    separation: Floats


@pickled_as("Snapshot")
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
    def from_engine(cls, now: _core.Snapshot) -> Self:
        """From the engine's form of it, for the package's own use."""
        history = (
            Frame(frame.state.x, frame.state.v, frame.state.alive, frame.reward, frame.separation)
            for frame in now.history
        )
        return cls(state_of(now.state), now.steps_taken, best_of(now.best), tuple(history))

    def for_engine(self) -> _core.Snapshot:
        """A copy in the engine's form, for the package's own use."""
        return _core.Snapshot(self.state, self.steps_taken, self.best, self.history)


def state_of(state: _core.State) -> State:
    return State(state.x, state.v, state.alive)


def best_of(best: _core.Best | None) -> Best | None:
    return None if best is None else Best(best.x, best.value, best.step)
