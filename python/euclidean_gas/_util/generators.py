"""Tells the random generators that are a function's noise, and gives them new streams."""

from __future__ import annotations

import gc
import io
import marshal
import pickle
import random
import sys
from collections.abc import Callable, Iterable
from types import CodeType, ModuleType
from typing import Any, TypeAlias, TypeVar

import numpy as np

_Result = TypeVar("_Result")
#: A `Generator` keeps all its state in a `BitGenerator`. A `RandomState` may hold a spare normal.
Source: TypeAlias = np.random.BitGenerator | np.random.RandomState | random.Random
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def dumps(value: object) -> bytes:
    """Pickles a value, lambdas included, and then the list of the generators in it."""
    import cloudpickle

    found: list[object] = []

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            if type(part) is CodeType:
                # Some releases of cloudpickle drop the file's name, which a traceback needs.
                return marshal.loads, (marshal.dumps(part),)
            if _is_source(part):
                found.append(part)
            return super().reducer_override(part)

    buffer = io.BytesIO()
    # The list is full by the time that the pickler reaches it.
    Pickler(buffer).dump((value, found))
    return buffer.getvalue()


def loads(packed: bytes) -> tuple[Any, list[Source]]:
    """A copy of the value, and the generators in it."""
    value, found = pickle.loads(packed)
    return value, found


def in_this_process() -> list[Source]:
    """Every generator, however it is held."""
    return list(filter(_is_source, gc.get_objects()))


def states() -> dict[str, bytes]:
    """The state of each generator that is a variable of a module, by its dotted name."""
    modules = {name: m for name, m in sys.modules.copy().items() if type(m) is ModuleType}
    return {
        f"{module_name}.{name}": pickle.dumps(value)
        for module_name, module in modules.items()
        for name, value in vars(module).copy().items()
        if type(value) in _GENERATORS
    }


class Watch:
    """Gives a new stream to each generator that still advances when a call is repeated.

    Any other keeps its stream, since it may be what the landscape is made from.
    """

    def __init__(self, sources: Iterable[Source]) -> None:
        #: Those that have not moved so far, and their states, by id.
        self._sources = {id(source): source for source in sources}
        self._states = {key: _state(source) for key, source in self._sources.items()}
        self.has_renewed = False

    def call(self, function: Callable[[], _Result]) -> _Result:
        """A result that owes nothing to noise which another copy of the generators would repeat.

        The call is repeated only when a generator first moves, which may be in a rare event.
        """
        result = function()
        moved = self._moved()
        if not moved:
            return result
        result = function()
        noise = self._moved()
        for source in moved + noise:
            self._sources.pop(id(source), None)
        if not noise:
            return result
        for source in noise:
            _renew(source)
        self.has_renewed = True
        return self.call(function)

    def _moved(self) -> list[Source]:
        """The generators whose state changed since this was last asked."""
        moved = []
        for key, source in self._sources.items():
            state = _state(source)
            if state != self._states[key]:
                self._states[key] = state
                moved.append(source)
        return moved


def _is_source(part: object) -> bool:
    kind = type(part)
    return issubclass(kind, Source) and not issubclass(kind, random.SystemRandom)


def _state(source: Source) -> object:
    if isinstance(source, random.Random):
        return source.getstate()
    if isinstance(source, np.random.RandomState):
        return pickle.dumps(source.get_state(legacy=False))
    return pickle.dumps(source.state)


def _renew(source: Source) -> None:
    if isinstance(source, random.Random):
        source.seed()
    elif isinstance(source, np.random.RandomState):
        kind = getattr(np.random, source.get_state(legacy=False)["bit_generator"])
        source.set_state(np.random.RandomState(kind()).get_state(legacy=False))
    else:
        source.state = type(source)().state
