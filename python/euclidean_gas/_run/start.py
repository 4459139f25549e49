"""The walkers that a swarm begins with: given, or drawn from a law."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._model.state import State
from .._util.arrays import Floats, integer, marks, real_array, shaped

#: Draws the rows of `n` walkers: ``law(rng, n)``.
Law: TypeAlias = Callable[["np.random.Generator", int], ArrayLike]


@dataclass(frozen=True, eq=False)
class Start:
    """The start that `Swarm` is given. `x`, `v` and `alive` are each an array, a `Law` or None."""

    n: int | None
    x: ArrayLike | Law | None = None
    v: ArrayLike | Law | None = None
    alive: ArrayLike | Law | None = None

    def __post_init__(self) -> None:
        if callable(self.x) and self.n is None:
            raise TypeError("x is a function that draws positions, so give n, their number, too")
        if not callable(self.x) and (self.n is None) == (self.x is None):
            raise TypeError("give either n, the number of walkers, or their positions x")
        if self.n is not None:
            vars(self)["n"] = integer("n", self.n, 1)

    @property
    def is_uniform(self) -> bool:
        """Whether the engine draws all of it."""
        return self.x is None and self.v is None and self.alive is None

    @property
    def is_confined(self) -> bool:
        """Whether walkers outside the domain begin dead, which is no mistake if they were drawn."""
        return callable(self.x)

    def size(self, d: int) -> int:
        """The number of walkers."""
        return len(positions(self.x, d)) if self.n is None else self.n

    def state(self, d: int, seed: int, uniform: Callable[[int], Floats]) -> State:
        """The walkers of one seed. `uniform` gives the engine's own positions for it."""
        rng = None

        def drawn(part: ArrayLike | Law, n: int) -> ArrayLike:
            nonlocal rng
            if not callable(part):
                return part
            rng = rng or np.random.default_rng(seed)
            return part(rng, n)

        if self.n is None:
            x = positions(self.x, d)
        elif self.x is None:
            x = uniform(self.n)
        else:
            x = shaped("x", drawn(self.x, self.n), (self.n, d))
        n = len(x)
        v = np.zeros((n, d)) if self.v is None else shaped("v", drawn(self.v, n), (n, d))
        if self.alive is None:
            return State(x, v, np.ones(n, np.bool_))
        return State(x, v, marks("alive", drawn(self.alive, n), n))


def positions(x: object, d: int) -> Floats:
    """`x` as an (N, d) array. At d = 1, rows may come as plain numbers."""
    array = real_array("x", x)
    if array.shape[1:] != (d,) and not (d == 1 and array.ndim == 1):
        raise ValueError(f"x must have shape (N, {d}), got {array.shape}")
    return array.reshape(-1, d)
