"""What an ensemble consists of, as plain data: all that its results and its store remember."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._model.config import GasConfig
from .._model.functions import Description
from .._model.trace import Level
from .._run.plan import Plan
from .._util.arrays import Floats, Ints
from .._util.pickling import pickled_as
from ..storage import as_bytes

#: What a value of the sweep is known by.
Label: TypeAlias = int | float | str

#: The dimensions of a starting array that holds one start for each seed.
_PER_SEED = {"x": 3, "v": 3, "alive": 2}
#: The fields of an outline that JSON holds as they are.
_PLAIN = ("steps", "record", "every", "version", "stream_version", "metadata", "laws")


@pickled_as("ensembles.Point")
@dataclass(frozen=True)
class Point:
    """One combination of the sweep's values.

    Attributes
    ----------
    labels
        Its place on each axis of the sweep.
    config, n, functions
        As in the `Trace` of each of its replicas.
    """

    labels: dict[str, Label]
    config: GasConfig
    n: int
    functions: dict[str, Description | None]

    @property
    def size(self) -> tuple[int, int]:
        """N and d."""
        return self.n, self.config.d

    def setting(self, name: str) -> object:
        """The value of ``n``, of a field, or of an argument such as ``objective.center``.

        It is None for a function.
        """
        role, _, argument = name.partition(".")
        if argument:
            return (self.functions.get(role) or {}).get("parameters", {}).get(argument)
        return self.n if name == "n" else getattr(self.config, name, None)


@dataclass(frozen=True, eq=False)
class Outline:
    """Every point of a sweep with every seed. In a replica's number the seed changes fastest."""

    config: GasConfig
    sweep: dict[str, tuple[Label, ...]]
    points: tuple[Point, ...]
    seeds: Sequence[int]
    steps: int
    record: Level
    every: int
    version: str
    stream_version: int
    metadata: Mapping[str, Any]
    #: Those of `x`, `v` and `alive` that are arrays, and the name of the law of each that is drawn.
    starts: Mapping[str, Floats]
    laws: Mapping[str, str]
    schedule: Mapping[str, Floats]
    observables: tuple[str, ...]
    #: Each setting that the sweep changes, with the axis that does.
    swept: tuple[tuple[str, str], ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return (*map(len, self.sweep.values()), len(self.seeds))

    @property
    def lengths(self) -> dict[str, int]:
        """That of each axis, by name."""
        return dict(zip([*self.sweep, "seed"], self.shape, strict=True))

    def __len__(self) -> int:
        return len(self.points) * len(self.seeds)

    @cached_property
    def plan(self) -> Plan:
        """The plan of each replica, without the observables' functions."""
        return Plan(0, self.steps, self.record, self.every, self.schedule)

    @cached_property
    def sizes(self) -> tuple[list[tuple[int, int]], Ints]:
        """The different sizes of the points, and each point's index among them."""
        numbers = {size: k for k, size in enumerate(dict.fromkeys(p.size for p in self.points))}
        return list(numbers), np.array([numbers[point.size] for point in self.points])

    @cached_property
    def point_grid(self) -> Ints:
        """Each point's index, over the axes of the sweep."""
        return np.arange(len(self.points)).reshape(self.shape[:-1])

    @cached_property
    def seed_positions(self) -> dict[int, int]:
        return {seed: k for k, seed in enumerate(self.seeds)}

    @cached_property
    def varied_starts(self) -> list[str]:
        """The starting arrays that hold one start for each seed."""
        return per_seed(self.starts)

    @property
    def has_one_start(self) -> bool:
        """Whether all replicas begin with the same walkers."""
        return "x" in self.starts and not self.laws and not self.varied_starts

    def start_of(self, k: int) -> dict[str, Floats]:
        """The starting arrays of the `k`-th seed."""
        return start_of(self.starts, k)

    def is_arranged_as(self, other: Outline) -> bool:
        """Whether the same replicas would be shown in the same order, with the same notes."""

        def arrangement(outline: Outline) -> tuple[object, ...]:
            return [*outline.sweep.items()], [*outline.seeds], outline.observables, outline.metadata

        return arrangement(self) == arrangement(other)

    def to_archive(self) -> dict[str, NDArray[Any]]:
        arrays = {f"start_{name}": array for name, array in self.starts.items()}
        arrays |= {f"schedule_{name}": array for name, array in self.schedule.items()}
        plain = {name: getattr(self, name) for name in (*_PLAIN, "sweep", "observables", "swept")}
        plain["config"] = self.config.to_dict()
        plain["points"] = [vars(p) | {"config": p.config.to_dict()} for p in self.points]
        plain["seeds"] = len(self.seeds) if isinstance(self.seeds, range) else self.seeds
        return arrays | {"outline": as_bytes(plain)}

    @classmethod
    def from_archive(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        def named(prefix: str) -> dict[str, Floats]:
            return {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}

        plain = json.loads(arrays["outline"].tobytes())
        points = (Point(**p | {"config": GasConfig(**p["config"])}) for p in plain["points"])
        seeds = plain["seeds"]
        return cls(
            **{name: plain[name] for name in _PLAIN},
            sweep={name: tuple(labels) for name, labels in plain["sweep"].items()},
            observables=tuple(plain["observables"]),
            swept=tuple(map(tuple, plain.get("swept", ()))),
            config=GasConfig(**plain["config"]),
            points=tuple(points),
            seeds=range(seeds) if isinstance(seeds, int) else tuple(seeds),
            starts=named("start_"),
            schedule=named("schedule_"),
        )


def per_seed(starts: Mapping[str, Floats]) -> list[str]:
    return [name for name, array in starts.items() if array.ndim == _PER_SEED[name]]


def start_of(starts: Mapping[str, Floats], k: int) -> dict[str, Floats]:
    return {**starts, **{name: starts[name][k] for name in per_seed(starts)}}


def label(value: object) -> Label:
    """A number or a string stands for itself, and anything else is written out."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, Mapping):
        return in_words(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(str(label(entry)) for entry in value)}]"
    return getattr(value, "__name__", None) or repr(value)


def in_words(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={label(value)}" for name, value in settings.items())


def is_near(a: object, b: object) -> bool:
    """Whether two numbers differ by no more than rounding, as those of np.linspace do from what
    people type."""
    if not (isinstance(a, int | float) and isinstance(b, int | float)):
        return False
    has_fraction = isinstance(a, float) or isinstance(b, float)
    return has_fraction and math.isclose(a, b, rel_tol=1e-12)
