"""What counts of an object whose class is installed: its name, and what the user put into it.

Most such objects are tools, like a lock, a logger or a progress bar, whose insides differ from one
process to the next. Only their arrays count. Functions, dataclasses and data are looked into.
"""

from __future__ import annotations

import ctypes
import gc
import operator
import random
from collections.abc import Collection, Mapping
from contextlib import suppress
from inspect import get_annotations
from types import FunctionType
from typing import Any

import numpy as np

from . import lookup
from .lookup import is_a
from .paths import GENERATORS

#: The packages whose objects are data, as a spline or a distribution is.
_DATA = {"numpy", "scipy", "sklearn", "torch", "statistics", "string"}
#: What counts of the data that is not simply in an object's attributes, by package and class.
_FIELDS = {
    "builtins.slice": "start stop step",
    "collections.ChainMap": "maps",
    "collections.UserDict": "data",
    "collections.UserList": "data",
    "collections.defaultdict": "default_factory",
    "configparser.RawConfigParser": "_sections _defaults",
    "configparser.SectionProxy": "parser name",
    "enum.Enum": "_name_ _value_",
    "numpy.BitGenerator": "state",
    "numpy.Generator": "bit_generator",
    "numpy.SeedSequence": "entropy spawn_key",
    "pandas.DataFrame": "index columns",
    "pandas.GroupBy": "obj keys",
    "pandas.Series": "index",
    "builtins.SuperLU": "L U perm_r perm_c",
    # Its other attributes hold memory that was never set.
    "scipy.UnivariateSpline": "_eval_args ext",
    "scipy.cKDTree": "data boxsize",
    "xarray.DataArray": "variable _coords",
    "xarray.Dataset": "_variables",
}
_GETTERS = (operator.itemgetter, operator.attrgetter, operator.methodcaller)
_C_FUNCTION: type = ctypes._CFuncPtr  # type: ignore[attr-defined]


def name_of(value: object) -> str:
    """The name of an installed class or compiled function, or else that of the object's class."""
    if is_a(value, type):
        return lookup.public_name(lookup.module_of(value), lookup.class_name(value))
    kind = type(value)
    if is_a(value, _C_FUNCTION):
        return str(lookup.namespace(value).get("__name__", "a compiled function"))
    is_wrapper = lookup.wrapped(value) is not None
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
    if (wrapped := lookup.wrapped(value)) is not None:
        # A rule for derivatives, say, stands beside the function that is wrapped.
        others = {name: part for name, part in held.items() if _is_users_function(part)}
        return others | {"__wrapped__": wrapped}
    if is_a(value, _C_FUNCTION):
        return _behind_pointer(value)
    if is_a(value, (ctypes.c_void_p, ctypes._Pointer)):
        # NumPy and ctypes each keep alive what a pointer was made from.
        kept = value._objects
        return {"contents": held.get("_arr", list(kept.values()) if type(kept) is dict else None)}
    if type(value) is np.ufunc:
        # One from `frompyfunc` calls a Python function.
        return _called_by(value)
    fields = _fields(kind)
    if type(value) is not kind:
        # A user's subclass may have overridden any property.
        return {name: held[name] for name in fields if name in held}
    with suppress(Exception):
        found = {name: getattr(value, name) for name in fields} | _values(value, package)
        if found:
            return found
    is_record = bool(lookup.definitions(kind, "__dataclass_fields__"))
    is_function = callable(value) and package not in ("unittest", "typing")
    if not (package in _DATA or is_record or is_function):
        return {name: part for name, part in held.items() if is_a(part, np.ndarray)}
    # A distribution holds NumPy's global generator, whether or not it ever draws.
    return {
        name: part
        for name, part in held.items()
        if name == "__name__" or not (name.startswith("__") or is_a(part, GENERATORS))
    }


def _fields(kind: type) -> list[str]:
    for base in lookup.bases(kind):
        if listed := _FIELDS.get(f"{lookup.package_of(base)}.{lookup.class_name(base)}"):
            return listed.split()
    return []


def _values(value: Any, package: str) -> dict[str, object]:
    """What an object gives out only through its methods, which are installed and safe to call."""
    if is_a(value, np.random.RandomState):
        return {"state": value.get_state(legacy=False)}
    if type(value) is random.Random:
        return {"state": value.getstate()}
    if is_a(value, _GETTERS):
        return {"arguments": value.__reduce__()[1]}
    if package == "pandas" and hasattr(type(value), "to_numpy"):
        return {"values": value.to_numpy()}
    if package == "torch" and hasattr(value, "detach"):
        return {"values": value.detach().cpu().numpy()}
    if package in ("jax", "jaxlib") and hasattr(value, "__array__"):
        # A key refuses to become an array.
        return {"values": np.asarray(getattr(value, "_base_array", value))}
    if package == "xarray" and getattr(value, "_in_memory", False):
        return {"values": value.values}
    if package == "numba" and isinstance(value, Collection):
        return {"values": dict(value) if isinstance(value, Mapping) else list(value)}
    if package == "numba" and hasattr(value, "_numba_type_"):
        compiled = value._numba_type_
        return {**compiled.jit_methods, **{name: getattr(value, name) for name in compiled.struct}}
    return {}


def _is_users_function(value: object) -> bool:
    return is_a(value, FunctionType) and not lookup.is_installed_file(value.__code__.co_filename)


def _called_by(wrapper: object) -> dict[str, object]:
    """The function that a compiled wrapper holds without showing it."""
    held = [part for part in gc.get_referents(wrapper) if callable(part) and not is_a(part, type)]
    return {"__wrapped__": held[0]} if held else {}


def _behind_pointer(pointer: Any) -> dict[str, object]:
    """The Python function that a ctypes callback calls, or that a numba cfunc was compiled from."""
    kept = pointer._objects
    for thunk in kept.values() if isinstance(kept, dict) else [kept]:
        if lookup.class_name(type(thunk)) == "CThunkObject":
            return _called_by(thunk)
    if "__name__" not in lookup.namespace(pointer):
        # The pointer does not know its cfunc, but the cfunc keeps the pointer.
        for holder in gc.get_referrers(pointer):
            held = holder if type(holder) is dict else lookup.namespace(holder)
            if held.get("ctypes") is pointer and "__wrapped__" in held:
                return {"__wrapped__": held["__wrapped__"]}
    return {}
