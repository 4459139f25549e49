"""SciPy's forms of constraint, as one table of values for a batch of points."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint
from scipy.sparse import issparse

from .._util.arrays import Floats, Marks, real_array

_Form: TypeAlias = LinearConstraint | NonlinearConstraint | Bounds | Mapping[str, Any]
GivenConstraints: TypeAlias = _Form | Iterable[_Form] | None

_FORMS = (LinearConstraint, NonlinearConstraint, Bounds, Mapping)
#: The upper limit for each ``type`` of a constraint that is given as a dictionary.
_UPPER_LIMITS = {"eq": 0.0, "ineq": np.inf}


@dataclass(frozen=True)
class _Constraint:
    """``low <= function(x, *args) <= high``, in each component."""

    name: str
    function: Callable[..., object]
    args: tuple[object, ...]
    low: ArrayLike
    high: ArrayLike
    keep_feasible: ArrayLike
    #: Whether `function` takes many points, as columns.
    vectorized: bool
    #: The number of components, once a call has shown it.
    size: int = 0

    def sized(self, first: Floats) -> Self:
        """Calls it at one point, of shape (1, d). Booleans that can never fail are refused."""
        argument = first.T if self.vectorized else first[0]
        answer = self.function(argument.copy(), *self.args)
        sized = replace(self, size=real_array(f"the result of {self.name}", answer).size)
        low, high = sized.for_each("lb", self.low), sized.for_each("ub", self.high)
        never_fails = np.array(_booleans(answer), dtype=bool) & (low <= 0) & (high >= 1)
        if never_fails.any():
            k = never_fails.argmax()
            raise TypeError(
                f"{self.name} returns a boolean, and can never fail: False counts as 0 and True as "
                f"1, which are both within its limits ({low[k]:g}, {high[k]:g}). Return a number "
                "that says by how much it holds, such as x[0] - 1 in place of x[0] > 1"
            )
        return sized

    def evaluate(self, points: Floats) -> Floats:
        """A row of components for each point. The function gets arrays of its own."""
        name, n = f"the result of {self.name}", len(points)
        if not self.vectorized:
            rows = [self.function(point, *self.args) for point in points.copy()]
            return real_array(name, rows).reshape(n, -1)
        columns = real_array(name, self.function(points.T.copy(), *self.args))
        if n > 1 and (columns.ndim not in (1, 2) or columns.shape[-1] != n):
            raise ValueError(f"{name} must have shape (M, {n}) for {n} points, got {columns.shape}")
        return columns.reshape(-1, n).T

    def for_each(self, field: str, value: ArrayLike) -> Floats:
        """One of its settings, with an entry for each component."""
        entries = real_array(f"{field} of {self.name}", value).ravel()
        if entries.size not in (1, self.size):
            raise ValueError(
                f"{field} of {self.name} must have 1 or {self.size} entries, as its result "
                f"has, got {entries.size}"
            )
        return np.broadcast_to(entries, self.size)


def _booleans(answer: object) -> list[bool]:
    """Whether each entry is a boolean. An array made of a list would hide those among numbers."""
    if isinstance(answer, list | tuple):
        return [mark for entry in answer for mark in _booleans(entry)]
    entries = np.asarray(answer)
    return [entries.dtype == bool] * entries.size


def _read(name: str, given: object, d: int, vectorized: bool) -> _Constraint:
    if not isinstance(given, _FORMS):
        raise TypeError(
            f"{name} must be a LinearConstraint, a NonlinearConstraint, a Bounds or a dictionary "
            f"with 'type' and 'fun', got {given!r}"
        )
    if isinstance(given, Mapping):
        high = _UPPER_LIMITS.get(str(given.get("type")).lower())
        function = given.get("fun")
        if high is None or not callable(function):
            raise ValueError(
                f"{name} must have the 'type' 'eq' or 'ineq' and a function as 'fun', got {given!r}"
            )
        return _Constraint(name, function, tuple(given.get("args", ())), 0, high, False, vectorized)
    limits = np.array(given.lb), np.array(given.ub), np.array(given.keep_feasible)
    if isinstance(given, NonlinearConstraint):
        return _Constraint(name, given.fun, (), *limits, vectorized)
    if isinstance(given, Bounds):
        return _Constraint(name, np.asarray, (), *limits, False)
    matrix: Any = given.A if issparse(given.A) else real_array(f"A of {name}", given.A)
    if matrix.shape[1] != d:
        raise ValueError(f"A of {name} must have {d} columns, got shape {matrix.shape}")
    # A product with a whole batch would round in a way that depends on the batch.
    return _Constraint(name, matrix.dot, (), *limits, False)


def listed(constraints: object) -> list[object]:
    """The argument `constraints`, which may be one, several or None."""
    if constraints is None:
        return []
    if isinstance(constraints, Iterable) and not isinstance(constraints, Mapping | str):
        return list(constraints)
    return [constraints]


class Constraints:
    """At least one constraint."""

    def __init__(self, parts: list[_Constraint]) -> None:
        self._parts = parts
        self._low = np.concatenate([part.for_each("lb", part.low) for part in parts])
        self._high = np.concatenate([part.for_each("ub", part.high) for part in parts])
        keep = np.concatenate(
            [part.for_each("keep_feasible", part.keep_feasible) for part in parts]
        )
        # As in SciPy, it has no effect on an equality.
        self._kept = (keep != 0) & (self._low < self._high)
        #: Whether there are points at which the function must not be called.
        self.guards = bool(self._kept.any())

    @classmethod
    def read(cls, given: list[object], first: Floats, *, vectorized: bool) -> Self:
        """From SciPy's forms. `first` is one point, of shape (1, d), which shows their sizes."""
        d = first.shape[1]
        parts = [_read(f"constraints[{k}]", one, d, vectorized) for k, one in enumerate(given)]
        return cls([part.sized(first) for part in parts])

    @classmethod
    def from_fields(cls, fields: list[dict[str, Any]]) -> Self:
        return cls([_Constraint(**part) for part in fields])

    def fields(self) -> list[dict[str, object]]:
        """Plain values and the user's functions, for a pickle that names no private class."""
        return [dict(vars(part)) for part in self._parts]

    @property
    def limits(self) -> list[list[float]]:
        """The lowest and the highest value allowed for each component."""
        limits: list[list[float]] = np.column_stack([self._low, self._high]).tolist()
        return limits

    def evaluate(self, points: Floats) -> Floats:
        """A C-ordered row of all components for each point."""
        table = np.empty((len(points), len(self._low)))
        start = 0
        for part in self._parts:
            rows, size = part.evaluate(points), part.size
            if rows.shape[1] != size:
                raise ValueError(
                    f"the result of {part.name} must always have {size} entries, "
                    f"got {rows.shape[1]}"
                )
            table[:, start : start + size] = rows
            start += size
        return table

    def allows(self, table: Floats) -> Marks:
        """Whether each row of `table` meets the constraints that have ``keep_feasible``."""
        inside = (self._low <= table) & (table <= self._high)
        return np.asarray(inside[:, self._kept].all(axis=1))

    def split(self, components: Floats) -> list[Floats]:
        """An array for each constraint."""
        return np.split(components, np.cumsum([part.size for part in self._parts])[:-1])
