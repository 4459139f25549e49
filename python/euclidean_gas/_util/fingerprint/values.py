"""Hashes of plain values: numbers, strings, arrays, and containers of nothing else."""

from __future__ import annotations

import array
import ctypes
import gc
import re
from collections import deque
from contextlib import suppress
from hashlib import sha256
from itertools import chain
from pathlib import PurePath
from types import CodeType, MappingProxyType, NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .code import digest, outline_hash
from .lookup import class_name, is_a, namespace, package_of

_SEQUENCES = (list, tuple, deque)
SETS = (set, frozenset)
#: The standard library's modules whose objects are values, and say all in their ``repr``.
_SELF_DESCRIBING = ("datetime", "decimal", "fractions")
_DEEPEST = 16
_CHUNK = 1 << 16


def shown(value: object) -> str | None:
    """A number as text, which is also its hash. All else may be secret or large, and is None."""
    kind = type(value)
    if kind is float or kind is bool or kind is complex or kind is NoneType:
        return repr(value)
    if type(value) is int:
        return repr(value) if value.bit_length() <= 64 else None
    if is_a(value, (np.number, np.bool_)) and package_of(kind) == "numpy":
        is_usual = kind in (np.float64, np.int64, np.complex128, np.bool_)
        return repr(value.item()) if is_usual else f"{class_name(kind)}({value})"
    return None


def items(value: object) -> list[tuple[object, object]] | None:
    """The pairs of a dictionary."""
    if type(value) is MappingProxyType:
        (value,) = gc.get_referents(value)
    return list(dict.items(value)) if is_a(value, dict) else None


def elements(value: object) -> list[object] | None:
    """The members of a sequence, a set, or an array of objects."""
    if is_a(value, np.ndarray):
        data = np.asarray(value)
        return list(data.ravel().tolist()) if data.dtype.hasobject else None
    for kind in (*_SEQUENCES, *SETS):
        if is_a(value, kind):
            return list(kind.__iter__(value))  # type: ignore[arg-type]
    return None


class Hasher:
    """Hashes plain values, each large one only once."""

    def __init__(self) -> None:
        #: By id. Each entry holds on to its value, so that no other gets that id.
        self._known: dict[int, tuple[object, str]] = {}
        self._containers: dict[int, tuple[object, str | None]] = {}

    def single(self, value: object) -> str | None:
        """The hash of a number, a string, an array or the like, and otherwise None."""
        if (text := shown(value)) is not None:
            return text
        if type(value) is str and len(value) < 100:
            return digest(value)
        if id(value) not in self._known:
            found = _single(value)
            if found is None:
                return None
            self._known[id(value)] = value, found
        return self._known[id(value)][1]

    def whole(self, value: object, depth: int = 0) -> str | None:
        """The hash of a single value or of a container of plain ones, and otherwise None."""
        if _is_container(value):
            return self.members(value, depth)
        # A subclass may have attributes and methods that count too.
        return None if namespace(value) else self.single(value)

    def members(self, container: object, depth: int = 0) -> str | None:
        """The hash of a container's members, if they are all plain."""
        if depth == _DEEPEST:
            return None
        if id(container) not in self._containers:
            self._containers[id(container)] = container, self._container(container, depth + 1)
        return self._containers[id(container)][1]

    def _container(self, value: object, depth: int) -> str | None:
        pairs = items(value)
        hashes = []
        for part in chain(*pairs) if pairs else elements(value) or ():
            found = shown(part) or self.whole(part, depth)
            if found is None:
                return None
            hashes.append(found)
        if pairs is not None:
            return digest("dict", sorted(zip(hashes[::2], hashes[1::2], strict=True)))
        return digest("set", sorted(hashes)) if is_a(value, SETS) else digest("sequence", hashes)


def _is_container(value: object) -> bool:
    return any(type(value) is kind for kind in (*_SEQUENCES, *SETS, dict))


def _single(value: object) -> str | None:
    kind = type(value)
    package = package_of(kind)
    if is_a(value, np.memmap):
        return digest("a file")
    if is_a(value, (np.ndarray, np.generic)):
        data = np.asarray(value)
        if data.dtype.hasobject:
            return None
        mask = namespace(value).get("_mask")
        return digest(_array(data), _array(mask) if is_a(mask, np.ndarray) else None)
    if is_a(value, str):
        return digest(str.__str__(value))
    if is_a(value, int):
        return digest(int.__format__(value, "x"))
    if is_a(value, float):
        return float.__repr__(value)
    if kind is bytes or kind is bytearray or kind is array.array:
        return digest(class_name(kind), sha256(value).hexdigest())  # type: ignore[arg-type]
    if package == "pathlib" and isinstance(value, PurePath):
        return digest(value.as_posix())
    if type(value) is CodeType:
        return outline_hash(value)
    if type(value) is re.Pattern:
        return digest(value.pattern, value.flags)
    if kind is range or package in _SELF_DESCRIBING or is_a(value, np.dtype):
        return digest(repr(value))
    if is_a(value, (ctypes._SimpleCData, ctypes.Array, ctypes.Structure)):
        return _c_data(value)
    return None


def _c_data(value: Any) -> str | None:
    """Numbers that ctypes holds. An address differs from one process to the next."""
    with suppress(TypeError, ValueError, NotImplementedError), memoryview(value) as view:
        if not set(re.sub(r":\w+:", "", view.format)) & set("PzZ&OX"):
            return digest(sha256(view.tobytes()).hexdigest())
    return None


def _array(data: NDArray[Any]) -> str:
    """It takes a piece at a time, so that no layout is ever copied whole."""
    if data.dtype.names:
        # Between the fields there may be bytes that were never set.
        return digest([(name, _array(data[name])) for name in data.dtype.names])
    kind = data.dtype.newbyteorder("<")
    if kind.char in "gG":
        kind = np.dtype("<c16")
    hashed = sha256()
    if data.size and data.itemsize:
        pieces = np.nditer(
            data,
            ["external_loop", "buffered"],
            op_dtypes=[kind],
            casting="unsafe",
            order="C",
            buffersize=_CHUNK,
        )
        for piece in pieces:
            hashed.update(np.asarray(piece).tobytes())
    return digest(kind.str, data.shape, hashed.hexdigest())
