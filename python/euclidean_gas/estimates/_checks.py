"""Argument checks and the arithmetic of bounds that may be infinite."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from .._model.config import GasConfig
from .._model.step_trace import StepTrace
from .._util.arrays import Floats, Marks, marks, real_array, shaped


class Walkers(Protocol):
    """A ``State``, a ``Swarm`` or a stage of a step."""

    @property
    def x(self) -> Floats: ...
    @property
    def v(self) -> Floats: ...
    @property
    def alive(self) -> Marks: ...


def require_no_periodic_axis(config: GasConfig, reason: str) -> None:
    """Refuse a configuration with a periodic axis, for the given reason."""
    if config.periodic_axes.any():
        raise ValueError(f"this estimate needs periodic=False, got {config.periodic}: {reason}")


def number(name: str, value: float, *, positive: bool = False, finite: bool = True) -> float:
    """One real number, zero or more unless it must be ``positive``."""
    array = real_array(name, value)
    if array.ndim != 0:
        raise ValueError(f"{name} must be one number, got an array of shape {array.shape}")
    found = float(array)
    has_right_sign = found > 0 if positive else found >= 0
    if not has_right_sign or (finite and math.isinf(found)):
        wanted = "positive" if positive else "zero or more"
        if finite:
            wanted = f"finite and {wanted}"
        raise ValueError(f"{name} must be {wanted}, got {found}")
    return found


def finite_array(name: str, value: ArrayLike) -> Floats:
    """A float64 array with no NaN or infinity."""
    array = real_array(name, value)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, got {array[~np.isfinite(array)][0]}")
    return array


def vectors(name: str, value: ArrayLike, d: int | None = None) -> Floats:
    """Finite vectors along the last axis, of ``d`` coordinates if that is given."""
    array = finite_array(name, value)
    shape = array.shape
    if not shape or (d is not None and shape[-1] != d):
        raise ValueError(f"{name} must have shape (..., {d or 'd'}), got {shape}")
    return array


def matching_vectors(d: int, **named: ArrayLike) -> list[Floats]:
    """Several arrays of vectors whose shapes broadcast together."""
    arrays = [vectors(name, value, d) for name, value in named.items()]
    try:
        np.broadcast_shapes(*(array.shape for array in arrays))
    except ValueError:
        found = ", ".join(f"{name} {a.shape}" for name, a in zip(named, arrays, strict=True))
        raise ValueError(f"the shapes must broadcast together, got {found}") from None
    return arrays


def row_count(name: str, value: ArrayLike) -> int:
    """The length of an array with one entry a walker."""
    shape = real_array(name, value).shape
    if len(shape) != 1 or shape == (0,):
        raise ValueError(f"{name} must have shape (N,) with N at least 1, got {shape}")
    return int(shape[0])


def walkers(name: str, state: Walkers, d: int) -> tuple[Floats, Floats, Marks]:
    """The positions, velocities and marks of a state."""
    try:
        x, v, alive = state.x, state.v, state.alive
    except AttributeError:
        raise TypeError(
            f"{name} must have x, v and alive, as a State or a Swarm has, "
            f"got {type(state).__name__}"
        ) from None
    n = row_count(f"{name}.alive", alive)
    x = finite_array(f"{name}.x", shaped(f"{name}.x", x, (n, d)))
    v = finite_array(f"{name}.v", shaped(f"{name}.v", v, (n, d)))
    return x, v, marks(f"{name}.alive", alive, n)


def checked_step(name: str, step: object, d: int) -> StepTrace:
    """A step of a swarm in `d` dimensions."""
    if not isinstance(step, StepTrace):
        raise TypeError(f"{name} must be an eg.StepTrace, got {type(step).__name__}")
    found = step.field("input.x").shape[1]
    if found != d:
        raise ValueError(f"{name} must have the configuration's d = {d}, got d = {found}")
    return step


def product(*factors: float) -> float:
    """A product in which zero beats infinity: a term with no weight adds nothing to a bound."""
    return 0.0 if 0 in factors else float(math.prod(factors))


def square(value: float) -> float:
    """The square, infinite where ``value ** 2`` would raise OverflowError."""
    return value * value
