"""Replicas over labelled axes, and their places in a store that only ever appends to an axis."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._run.plan import Plan
from .._util.arrays import Ints
from ._files import Archive


@dataclass(frozen=True, eq=False)
class Grid:
    """What a store is told of the replicas that it is to hold. Their last axis changes fastest."""

    plan: Plan
    #: The labels along each axis, and further numbers along one axis each.
    labels: Mapping[str, NDArray[Any]]
    coordinates: Mapping[str, tuple[str, NDArray[Any]]]
    #: How many replicas have each N and d.
    sizes: Mapping[tuple[int, int], int]
    #: The array of each observable.
    observables: Mapping[str, str]
    attributes: Mapping[str, str]
    #: It is kept, and handed back unread.
    description: Archive


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Where the replicas stand in the store's arrays."""

    #: The grid's axes.
    axes: tuple[str, ...]
    #: For each axis, in the store's order of them, the index of the label at each position.
    order: Mapping[str, Ints]

    @classmethod
    def plain(cls, lengths: Mapping[str, int]) -> Self:
        return cls(tuple(lengths), {axis: np.arange(length) for axis, length in lengths.items()})

    def grown(self, lengths: Mapping[str, int], moved: Mapping[str, Ints]) -> Arrangement:
        """For a grid with more labels, or another order. `moved` has the old labels' indices."""
        order = {}
        for axis, old in self.order.items():
            added = np.setdiff1d(np.arange(lengths[axis]), moved[axis])
            order[axis] = np.concatenate([moved[axis][old], added])
        return Arrangement(tuple(lengths), order)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.order.values()))

    @cached_property
    def replicas(self) -> Ints:
        """The replica at each position."""
        lengths = [len(self.order[axis]) for axis in self.axes]
        numbers = np.arange(math.prod(lengths)).reshape(lengths)
        in_stored_axes = numbers.transpose([self.axes.index(axis) for axis in self.order])
        return in_stored_axes[np.ix_(*self.order.values())]

    def positions(self, replicas: Ints) -> tuple[Ints, ...]:
        """Along each of the store's axes."""
        return np.unravel_index(self._flat_positions[replicas], self.shape)

    @cached_property
    def _flat_positions(self) -> Ints:
        positions = np.empty(self.replicas.size, np.int64)
        positions[self.replicas.ravel()] = np.arange(self.replicas.size)
        return positions

    def to_archive(self) -> Archive:
        arrays = {f"order_{k}": order for k, order in enumerate(self.order.values())}
        return arrays | {"axes": np.array(self.axes), "stored_axes": np.array(list(self.order))}

    @classmethod
    def from_archive(cls, arrays: Archive) -> Self:
        stored = enumerate(arrays["stored_axes"].tolist())
        return cls(tuple(arrays["axes"].tolist()), {a: arrays[f"order_{k}"] for k, a in stored})
