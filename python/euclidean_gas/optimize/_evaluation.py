"""Calls the user's function in the layout that it takes, and checks what it returns."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from .._model.callbacks import capsule
from .._model.objective import Objective, as_objective
from .._util.arrays import Floats, flag, real_array

Layout: TypeAlias = Literal["point", "rows", "columns"]
_VALUE = "the result of fun"


def batch_values(name: str, values: object, n: int) -> list[float]:
    """One number for each of `n` points, from a vector, a row or a column."""
    array = real_array(name, values)
    if array.size != n or (array.ndim > 1 and n not in array.shape):
        raise ValueError(
            f"{name} must have shape ({n},), a number for each point, got {array.shape}"
        )
    numbers: list[float] = array.ravel().tolist()
    return numbers


def one_value(value: object) -> float:
    if isinstance(value, np.floating | int):
        return float(value)
    array = real_array(_VALUE, value)
    if array.size != 1:
        raise ValueError(
            f"{_VALUE} must be one number for one point, got shape {array.shape}; "
            "a function of many points needs batched=True or vectorized=True"
        )
    return float(array.item())


def batch_gradients(
    name: str, gradients: object, n: int, d: int, *, columns: bool = False
) -> Floats:
    """A C-ordered row of derivatives for each of `n` points. One may come in any shape."""
    array, shape = real_array(name, gradients), (d, n) if columns else (n, d)
    is_vector = 1 in shape and array.size == n * d and n * d in (array.shape or (1,))
    if not (is_vector or array.shape == shape):
        raise ValueError(
            f"{name} must have {d} derivatives for each point, in shape {shape}, got {array.shape}"
        )
    return np.ascontiguousarray(array.reshape(shape).T) if columns else array.reshape(shape)


def _split(pair: object) -> tuple[object, object]:
    if not (isinstance(pair, tuple | list) and len(pair) == 2):
        raise TypeError(f"with jac=True, fun must return (value, gradient), got {pair!r}")
    return pair[0], pair[1]


@dataclass(frozen=True)
class Problem:
    """The user's functions. They get arrays of their own, which they may change or keep."""

    fun: Callable[..., object]
    #: A function, or whether `fun` returns the gradient too.
    jac: Callable[..., object] | bool
    args: tuple[object, ...]
    layout: Layout

    def evaluate(self, points: Floats, values: list[float]) -> None:
        """Appends the values at `points` as they come, so that an interrupt loses none."""
        if self.layout != "point":
            batch = self.fun(self._arranged(points), *self.args)
            batch = _split(batch)[0] if self.jac is True else batch
            values += batch_values(_VALUE, batch, len(points))
            return
        fun, args, paired = self.fun, self.args, self.jac is True
        # Indexing is quicker than iterating over a short array.
        for i in range(len(points)):
            value = fun(points[i], *args)
            if paired:
                value = _split(value)[0]
            values.append(value if isinstance(value, float) else one_value(value))

    def with_gradients(self, points: Floats, values: list[float]) -> Floats:
        """Appends the values at `points`, and returns the gradients where those are finite."""
        if self.layout != "point":
            return self._call_with_gradients(points, values)
        return np.concatenate([self._call_with_gradients(point[None], values) for point in points])

    def _call_with_gradients(self, points: Floats, values: list[float]) -> Floats:
        n, d = points.shape
        if callable(self.jac):
            self.evaluate(points.copy(), values)
            if not any(map(math.isfinite, values[-n:])):
                return np.full((n, d), np.nan)
            name = "the result of jac"
            gradients = self.jac(self._arranged(points), *self.args)
        else:
            batch, gradients = _split(self.fun(self._arranged(points), *self.args))
            values += batch_values(_VALUE, batch, n) if n > 1 else [one_value(batch)]
            name = "the gradient that fun returns"
        return batch_gradients(name, gradients, n, d, columns=self.layout == "columns")

    def _arranged(self, points: Floats) -> Floats:
        if self.layout == "columns":
            return np.ascontiguousarray(points.T)
        return points if self.layout == "rows" else points[0]


def problem(fun: Any, jac: Any, args: Any, *, batched: bool, vectorized: bool) -> Problem:
    """Sorts out the ways in which `minimize` takes a function and its gradient."""
    batched, vectorized = flag("batched", batched), flag("vectorized", vectorized)
    if batched and vectorized:
        raise ValueError("give batched=True for (N, d) or vectorized=True for (d, N), not both")
    if args is None:
        args = ()
    args = tuple(args) if np.iterable(args) else (args,)
    if isinstance(jac, str) and jac.lower() in ("2-point", "3-point"):
        jac = False
    if isinstance(fun, type) and issubclass(fun, Objective):
        as_objective("fun", fun)  # raises the error for a class in place of an instance
    if capsule("fun", fun, batched=batched) or capsule("jac", jac, batched=batched):
        if vectorized or jac is True:
            raise ValueError("a compiled function takes neither vectorized=True nor jac=True")
        fun, jac = Objective(fun, jac or None, batched), None
    if not callable(fun):
        raise TypeError(f"fun must be callable, got {fun!r}")
    if not (jac is None or callable(jac) or isinstance(jac, bool | np.bool_)):
        raise TypeError(f"jac must be a function, True or None (for differences), got {jac!r}")
    if isinstance(fun, Objective):
        if args:
            raise ValueError(f"an Objective or a compiled function takes no args, got {args!r}")
        return _from_objective(fun, jac)
    layout: Layout = "rows" if batched else "columns" if vectorized else "point"
    return Problem(fun, jac if callable(jac) else bool(jac), args, layout)


def _from_objective(objective: Objective, jac: object) -> Problem:
    value, gradient, batched = objective.given or (None, None, True)
    # An objective's own numeric gradient would step outside the bounds.
    exact = objective.has_gradient and not isinstance(gradient, str)
    if callable(jac) and jac != objective.gradient:
        raise ValueError("give the gradient of an Objective to eg.Objective, not as jac")
    if jac and not exact:
        raise ValueError("jac was asked for, but the Objective has no exact gradient")
    jac = objective.gradient if exact and (jac is None or jac) else False
    if value is None or batched or capsule("fun", value, batched=False):
        return Problem(partial(_native_values, objective), jac, (), "rows")
    return Problem(value, jac, (), "point")


def _native_values(objective: Objective, points: Floats) -> Floats:
    return objective.engine.evaluate(points, False)
