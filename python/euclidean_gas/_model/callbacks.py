"""Wraps users' functions, Python or compiled, in the one form that the engine calls."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from .._util.arrays import Floats, Marks, marks, real_array, shaped

_SIGNATURES = {
    False: "int (int, double *, double *, void *)",
    True: "int (int, int, double *, double *, void *)",
}


def require_callable(name: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"{name} must be callable, got {function!r}")


def function_name(function: object) -> str:
    """A name without an address, which would differ from one process to the next."""
    if isinstance(function, str | None):
        return str(function)
    return str(getattr(function, "__name__", type(function).__name__))


class Callback:
    """A Python function as a map from (N, d) arrays to a checked float64 array.

    It gives a number for each row, or with `vector` a row for each row.
    """

    def __init__(self, name: str, function: Any, *, vector: bool, batched: bool = True) -> None:
        require_callable(name, function)
        self.function: Callable[..., Any] = function
        self._result = f"the result of {name}"
        self._vector = vector
        self._batched = batched

    def __call__(self, x: Floats, *more: Floats) -> Floats:
        shape = x.shape if self._vector else x.shape[:1]
        if self._batched:
            result = real_array(self._result, self.function(x, *more))
            # A model with one output gives a column.
            is_column = not self._vector and result.shape == (*shape, 1)
            return shaped(self._result, result[:, 0] if is_column else result, shape)
        function, out, row_shape = self.function, np.empty(shape), shape[1:]
        # Each result is copied at once, since the function may reuse its buffer.
        for i, point in enumerate(x):
            result = function(point)
            if row_shape:
                ready = type(result) is np.ndarray and result.dtype.kind == "f"
                ready = ready and result.shape == row_shape
            else:
                ready = isinstance(result, float)
            out[i] = result if ready else self._checked(result, row_shape, len(point))
        return out

    def _checked(self, result: object, shape: tuple[int, ...], d: int) -> Floats:
        array = real_array(self._result, result)
        if array.shape != shape and not (array.shape in ((), (1,)) and (d == 1 or not shape)):
            raise ValueError(
                f"{self._result} must have shape {shape} for one point, got {array.shape}"
            )
        return array.reshape(shape)


class Predicate:
    """A Python function as a map from (N, d) arrays to N booleans."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, x: Floats) -> Marks:
        result = self._function(x)
        if type(result) is np.ndarray and result.dtype == np.bool_ and result.shape == (len(x),):
            return np.ascontiguousarray(result)
        name = "the result of valid"
        array = real_array(name, result)
        return marks(name, array[:, 0] if array.shape == (len(x), 1) else array, len(x))


def capsule(name: str, function: Any, *, batched: bool) -> object | None:
    """The capsule that holds a compiled function's address, or `None` for any other object."""
    if hasattr(function, "native_name") and hasattr(function, "ctypes"):
        function = function.ctypes  # a numba cfunc
    is_ctypes = isinstance(function, ctypes._CFuncPtr)  # type: ignore[attr-defined]
    if not (is_ctypes or isinstance(function, tuple)):
        return None
    from scipy import LowLevelCallable

    expected = _SIGNATURES[batched]
    if is_ctypes:
        if not function:
            raise ValueError(f"{name} is a null function pointer")
        if function._flags_ & ctypes._FUNCFLAG_PYTHONAPI:  # type: ignore[attr-defined]
            raise TypeError(f"{name} needs the GIL; load it with ctypes.CDLL or CFUNCTYPE")
        if function.restype is not ctypes.c_int:
            raise TypeError(f"a compiled {name} must return int: its signature is {expected!r}")
        function = LowLevelCallable(function, signature=None if function.argtypes else expected)
    elif not isinstance(function, LowLevelCallable):
        return None
    if _essentials(function.signature) != _essentials(expected):
        raise TypeError(
            f"with batched={batched}, a compiled {name} must have the signature "
            f"{expected!r}, got {function.signature!r}"
        )
    # SciPy's C interface reads the capsule from the tuple's first slot in the same way.
    held: object = tuple.__getitem__(function, 0)
    return held


def _essentials(signature: str) -> str:
    # On Windows, ctypes knows int only by the name of long, which has the same size there.
    if ctypes.c_int is ctypes.c_long:  # type: ignore[comparison-overlap]
        signature = signature.replace("long", "int")
    return signature.replace("const", "").replace("int32_t", "int").replace(" ", "")
