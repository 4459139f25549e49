"""Gives new streams to the random generators that are copied along with a user's function."""

from __future__ import annotations

import gc
import io
import pickle
import random
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

import numpy as np

#: NumPy's `Generator` and `RandomState` each draw from a `BitGenerator`.
_SOURCES = (np.random.BitGenerator, random.Random)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def dumps(value: object) -> bytes:
    """Pickles a value, lambdas included, and then the list of the generators in it."""
    import cloudpickle

    found: list[object] = []

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            if issubclass(type(part), _SOURCES):
                found.append(part)
            return super().reducer_override(part)

    buffer = io.BytesIO()
    # The list is full by the time that the pickler reaches it.
    Pickler(buffer).dump((value, found))
    return buffer.getvalue()


def loads(packed: bytes) -> Any:
    """A copy of the value, whose generators are independent of those of any other copy."""
    value, found = pickle.loads(packed)
    _renew(found)
    return value


def renew_all() -> None:
    """Gives a new stream to every generator of this process."""
    _renew(part for part in gc.get_objects() if issubclass(type(part), _SOURCES))


def states() -> dict[str, bytes]:
    """The state of each generator that is a variable of a module, by its dotted name."""
    modules = {name: m for name, m in sys.modules.copy().items() if type(m) is ModuleType}
    return {
        f"{module_name}.{name}": pickle.dumps(value)
        for module_name, module in modules.items()
        for name, value in vars(module).copy().items()
        if type(value) in _GENERATORS
    }


def _renew(sources: Iterable[Any]) -> None:
    for source in sources:
        if isinstance(source, random.Random):
            source.seed()
        else:
            source.state = type(source)().state
