"""What counts of an object whose class is installed: its name, and what the user put into it.

Most such objects are tools, like a lock, a logger or a progress bar, whose insides differ from one
process to the next. Only functions, dataclasses and holders of numbers are looked into.
"""

from __future__ import annotations

import ctypes
import gc
import operator
import random
from collections import defaultdict
from contextlib import suppress
from enum import Enum
from inspect import get_annotations
from types import FunctionType
from typing import Any

import numpy as np

from . import lookup
from .lookup import is_a
from .paths import GENERATORS

#: The packages whose objects hold the numbers of a model, as a spline or a distribution does.
_NUMERICAL = ("numpy", "scipy", "sklearn", "torch")
_GETTERS = (operator.itemgetter, operator.attrgetter, operator.methodcaller)
_C_FUNCTION: type = ctypes._CFuncPtr  # type: ignore[attr-defined]


def name_of(value: object) -> str:
    """The name of an installed class or compiled function, or else that of the object's class."""
    if is_a(value, type):
        return lookup.public_name(lookup.module_of(value), lookup.class_name(value))
    kind = type(value)
    if is_a(value, _C_FUNCTION):
        return str(lookup.namespace(value).get("__name__", "a compiled function"))
    is_wrapper = "__wrapped__" in lookup.namespace(value)
    if is_wrapper or not (lookup.is_compiled(kind) and lookup.definitions(kind, "__name__")):
        return name_of(kind)
    name, module = str(getattr(value, "__name__", "")), getattr(value, "__module__", None)
    # Only later releases of NumPy give a ufunc a module.
    has_module = isinstance(module, str) and kind is not np.ufunc
    return lookup.public_name(str(module), name) if has_module else name


def contents(value: Any, kind: type) -> dict[str, object]:
    """The parts of an object that count, by name. `kind` is its nearest installed class."""
    package, held = lookup.package_of(kind), lookup.attributes(value)
    if package == lookup.PACKAGE:
        if type(value) is not kind:
            # What a subclass adds counts where its code names it.
            declared = {name for base in lookup.bases(kind) for name in get_annotations(base)}
            held = {name: part for name, part in held.items() if name in declared}
        return {name: part for name, part in held.items() if not name.startswith("_")}
    if "__wrapped__" in held:
        # A rule for derivatives, say, stands beside the function that is wrapped.
        others = {name: part for name, part in held.items() if _is_users_function(part)}
        return others | {"__wrapped__": held["__wrapped__"]}
    if is_a(value, Enum):
        return {"name": held.get("_name_"), "value": held.get("_value_")}
    if package == "collections" and held.keys() & {"data", "maps"}:
        return {"data": held.get("data", held.get("maps"))}
    if is_a(value, _C_FUNCTION):
        return _behind_pointer(value)
    if is_a(value, (ctypes.c_void_p, ctypes._Pointer)):
        # NumPy and ctypes each keep alive what a pointer was made from.
        kept = value._objects
        return {"contents": held.get("_arr", list(kept.values()) if type(kept) is dict else None)}
    if type(value) is not kind:
        return {}
    # The class is installed, so its methods are safe to call.
    with suppress(Exception):
        if (found := _by_asking(value, package)) is not None:
            return found
    is_record = bool(lookup.definitions(kind, "__dataclass_fields__"))
    is_function = callable(value) and package not in ("unittest", "typing")
    if package in _NUMERICAL or is_record or is_function:
        # A distribution holds NumPy's global generator, whether or not it ever draws.
        return {
            name: part
            for name, part in held.items()
            if name == "__name__" or not (name.startswith("__") or is_a(part, GENERATORS))
        }
    return {}


def _by_asking(value: Any, package: str) -> dict[str, object] | None:
    if is_a(value, np.random.Generator):
        return {"state": value.bit_generator.state}
    if is_a(value, np.random.RandomState):
        return {"state": value.get_state(legacy=False)}
    if is_a(value, np.random.BitGenerator):
        return {"state": value.state}
    if type(value) is random.Random:
        return {"state": value.getstate()}
    if is_a(value, (slice, *_GETTERS)):
        return {"arguments": value.__reduce__()[1]}
    if is_a(value, defaultdict):
        return {"default_factory": value.default_factory}
    if package == "pandas" and hasattr(value, "to_numpy"):
        axes = {name: getattr(value, name) for name in ("index", "columns") if hasattr(value, name)}
        return {"values": value.to_numpy()} | axes
    if package == "torch" and hasattr(value, "detach"):
        return {"values": value.detach().cpu().numpy()}
    if package in ("jax", "jaxlib") and hasattr(value, "__array__"):
        # A key refuses to become an array.
        return {"values": np.asarray(getattr(value, "_base_array", value))}
    if package == "xarray" and getattr(value, "_in_memory", False):
        return {"values": value.values}
    return None


def _is_users_function(value: object) -> bool:
    return is_a(value, FunctionType) and not lookup.is_installed_file(value.__code__.co_filename)


def _behind_pointer(pointer: Any) -> dict[str, object]:
    """The Python function that a ctypes callback calls, or that a numba cfunc was compiled from."""
    kept = pointer._objects
    for thunk in kept.values() if isinstance(kept, dict) else [kept]:
        if lookup.class_name(type(thunk)) == "CThunkObject":
            called = [p for p in gc.get_referents(thunk) if callable(p) and not is_a(p, type)]
            return {"__wrapped__": called[0]} if called else {}
    if "__name__" not in lookup.namespace(pointer):
        # The pointer does not know its cfunc, but the cfunc keeps the pointer.
        for holder in gc.get_referrers(pointer):
            held = holder if type(holder) is dict else lookup.namespace(holder)
            if held.get("ctypes") is pointer and "__wrapped__" in held:
                return {"__wrapped__": held["__wrapped__"]}
    return {}
