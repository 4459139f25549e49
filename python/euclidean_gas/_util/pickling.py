"""Pickles that name their classes as users do, so that no move of a private file can break them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, SupportsIndex, TypeVar

_Class = TypeVar("_Class", bound=type)
_PACKAGE = "euclidean_gas"

#: It goes up whenever the state of a class changes. Releases 0.1.0 and 0.2.0 had 1 and 2.
PICKLE_FORMAT = 3


def unpickle(name: str, version: int, *fields: object) -> object:
    """What `pickle` calls to make the public class `name` of a pickle in format `version`.

    Use `pickle.load` to open one.

    Raises
    ------
    ValueError
        If a later release wrote the pickle.
    """
    if version > PICKLE_FORMAT:
        raise ValueError(
            f"this pickle has format {version}, and this release reads formats up to "
            f"{PICKLE_FORMAT}; upgrade euclidean-gas"
        )
    kind = public_class(name)
    return kind.__new__(kind, *fields)


unpickle.__module__ = _PACKAGE


def public_class(name: str) -> Any:
    """The class that users know as ``eg.Swarm`` or ``eg.ensembles.Point``, without the ``eg``."""
    found = sys.modules[_PACKAGE]
    for part in name.split("."):
        found = getattr(found, part)
    return found


def pickled_as(name: str) -> Callable[[_Class], _Class]:
    """Has a class pickled under its public name. Its state must hold only public classes too."""

    def decorate(kind: _Class) -> _Class:
        def reduce(self: object, protocol: SupportsIndex) -> tuple[object, ...]:
            usual = object.__reduce_ex__(self, 2)
            assert isinstance(usual, tuple)
            if type(self) is not kind:
                return usual
            _, (_, *fields), *state = usual
            return unpickle, (name, PICKLE_FORMAT, *fields), *state

        kind.__reduce_ex__ = reduce  # type: ignore[method-assign, assignment]
        return kind

    return decorate
