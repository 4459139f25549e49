"""How the alive sets of two swarms overlap."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from numpy.typing import ArrayLike

from .._util.arrays import integer, marks
from ._checks import row_count


@dataclass(frozen=True, kw_only=True)
class AliveCounts:
    """The counts on which the bounds for a change of status depend.

    Attributes
    ----------
    n : int
        N, the rows of each swarm.
    first, second : int
        k₁ and k₂, the rows alive in each.
    stable : int
        k_stable, the rows alive in both.

    Examples
    --------
    >>> import euclidean_gas as eg
    >>> counts = eg.estimates.AliveCounts.between([True, True, False], [True, False, True])
    >>> counts
    AliveCounts(n=3, first=2, second=2, stable=1)
    >>> counts.changes
    2
    """

    n: int
    first: int
    second: int
    stable: int

    def __post_init__(self) -> None:
        for name, least in ("n", 1), ("first", 0), ("second", 0), ("stable", 0):
            object.__setattr__(self, name, integer(name, getattr(self, name), least))
        if max(self.first, self.second) > self.n:
            raise ValueError(
                f"first and second must be at most n={self.n}, got {self.first} and {self.second}"
            )
        least = max(0, self.first + self.second - self.n)
        most = min(self.first, self.second)
        if not least <= self.stable <= most:
            raise ValueError(
                f"stable must be from {least} to {most} when {self.first} and {self.second} of "
                f"{self.n} rows are alive, got {self.stable}"
            )

    @classmethod
    def between(cls, first: ArrayLike, second: ArrayLike) -> Self:
        """Count from the ``alive`` arrays of two swarms."""
        n = row_count("first", first)
        first, second = marks("first", first, n), marks("second", second, n)
        both = first & second
        return cls(n=n, first=int(first.sum()), second=int(second.sum()), stable=int(both.sum()))

    @property
    def changes(self) -> int:
        """n_c, the rows alive in just one of the swarms."""
        return self.first + self.second - 2 * self.stable

    @property
    def fewest(self) -> int:
        """k_min, the smaller alive count, or 1 if a swarm is extinct."""
        return max(1, min(self.first, self.second))


def checked_counts(counts: AliveCounts) -> AliveCounts:
    """The argument ``counts``, once its type is known."""
    if not isinstance(counts, AliveCounts):
        raise TypeError(f"counts must be an AliveCounts, got {type(counts).__name__}")
    return counts
