"""Turns what users pass into the numbers and arrays that the engine takes."""

from __future__ import annotations

import operator
import os
from numbers import Number, Real
from typing import Any, SupportsIndex, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Marks: TypeAlias = NDArray[np.bool_]
_Array = TypeVar("_Array", bound=NDArray[Any])


def real_array(name: str, value: object) -> Floats:
    """`value` as a C-ordered float64 array, without a copy if it is one."""
    if type(value) is np.ndarray and value.dtype == np.float64:
        flags = value.flags
        if flags.c_contiguous and flags.aligned:
            return value
    if hasattr(value, "mask") and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries; fill them first")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    holds_numbers = array.dtype == object and all(isinstance(entry, Number) for entry in array.flat)
    if not (holds_numbers or np.can_cast(array.dtype, np.float64, "same_kind")):
        found = _first_not_real(value)
        raise TypeError(f"{name} must hold real numbers, got {found!r} ({type(found).__name__})")
    array = np.asarray(array, np.float64, order="C")
    return array if array.flags.aligned else array.copy()


def _first_not_real(value: object) -> object:
    # In an array of its own choice, NumPy would have made text of the numbers beside a text.
    entries = np.asarray(value, object).flat
    return next((entry for entry in entries if not isinstance(entry, Real | np.bool_)), value)


def shaped(name: str, value: object, shape: tuple[int, ...]) -> Floats:
    """`value` as a float64 array of this shape. At d = 1, rows may come as plain numbers."""
    array = real_array(name, value)
    is_column = array.ndim == 1 and shape == (len(array), 1)
    if array.shape != shape and not is_column:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    return array.reshape(shape)


def points_of(name: str, value: object) -> Floats:
    """`value` as an array with coordinates along its last axis."""
    points = np.atleast_1d(real_array(name, value))
    if points.shape[-1] == 0:
        raise ValueError(f"{name} must have at least one coordinate, got shape {points.shape}")
    return points


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def marks(name: str, value: object, shape: int | tuple[int, ...]) -> Marks:
    """`value` as booleans: so many, or an array of this shape."""
    array = shaped(name, value, shape if isinstance(shape, tuple) else (shape,))
    wrong = array[(array != 0) & (array != 1)]
    if wrong.size:
        raise ValueError(f"{name} must hold True or False in each place, got {wrong[0]:g}")
    return array.astype(np.bool_)


def indices(name: str, value: object, n: int) -> Ints:
    """`value` as `n` integers."""
    array = shaped(name, value, (n,))
    wrong = array[(array != np.rint(array)) | (np.abs(array) > 2**53)]
    if wrong.size:
        raise ValueError(f"{name} must hold integers, got {wrong[0]:g}")
    return array.astype(np.int64)


def integer(name: str, value: object, low: int, bits: int = 63) -> int:
    """`value` as an integer from `low` up to, but without, 2**bits."""
    try:
        if isinstance(value, bool):
            raise TypeError
        number = operator.index(cast(SupportsIndex, value))
    except TypeError:
        raise TypeError(f"{name} must be an integer, got {value!r}") from None
    if not low <= number < 2**bits:
        limit = f"at least {low}" if number < low else f"below 2**{bits}"
        raise ValueError(f"{name} must be {limit}, got {number}")
    return number


def seed_or_random(seed: object) -> int:
    """A seed of up to 128 bits. For `None` it comes from the operating system."""
    return int.from_bytes(os.urandom(16)) if seed is None else integer("seed", seed, 0, bits=128)


def starts_of(counts: Ints) -> Ints:
    """Where each of some consecutive runs of these lengths begins."""
    return np.cumsum(counts) - counts


def ranges(starts: Ints, counts: Ints) -> Ints:
    """``arange(start, start + count)`` for each pair, joined."""
    joined = np.repeat(starts - starts_of(counts), counts)
    joined += np.arange(len(joined))
    return joined


def groups_of(keys: Ints) -> list[tuple[int, Ints]]:
    """Each value among the keys, with the places at which it stands, in order."""
    order = np.argsort(keys, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    return [(int(keys[places[0]]), places) for places in parts if len(places)]


def corner(shape: tuple[int, ...]) -> Any:
    """The slices that select the leading part of this shape from a larger array."""
    return tuple(map(slice, shape))


def read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array
