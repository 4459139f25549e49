"""What an ensemble is to run: the checked seeds, starts and points of the sweep."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._model.config import GasConfig
from .._model.objective import Objective, as_objective
from .._run.loop import Plan
from .._run.swarm import Swarm
from .._util.arrays import Floats, integer, real_array

MAX_REPLICAS = 1_000_000

#: What a value of the sweep is known by.
Label: TypeAlias = int | float | str
Force: TypeAlias = Callable[[Floats, Floats], ArrayLike]

ROLES = ("objective", "potential", "extra_force")
_OTHER_SETTINGS = ("n", "objective", "potential")
#: The dimensions of a starting array that holds one start for each seed.
_PER_SEED = {"x": 3, "v": 3, "alive": 2}
#: Names that the results use for themselves.
_RESERVED = ("dim", "status", "replicas")


@dataclass(frozen=True)
class Point:
    """One combination of the sweep's values."""

    labels: dict[str, Label]
    config: GasConfig
    #: None if the start gives the positions.
    n: int | None
    objective: Objective
    potential: Objective | None
    extra_force: Force | None

    @property
    def functions(self) -> dict[str, Any]:
        return {role: getattr(self, role) for role in ROLES}

    def swarm(self, seed: int, start: Mapping[str, Floats], threads: int = 1) -> Swarm:
        options: dict[str, Any] = {**self.functions, **start}
        return Swarm(self.config, n=self.n, seed=seed, threads=threads, **options)

    def walkers(self, start: Mapping[str, Floats]) -> int:
        return self.n or len(start["x"])


@dataclass(frozen=True)
class Design:
    """Every point of a sweep, to be run with every seed."""

    config: GasConfig
    sweep: dict[str, tuple[Label, ...]]
    points: tuple[Point, ...]
    seeds: tuple[int, ...]
    #: Those of `x`, `v` and `alive` that were given.
    starts: dict[str, Floats]
    plan: Plan

    @classmethod
    def checked(
        cls, base: dict[str, Any], sweep: Any, seeds: Any, starts: dict[str, Any], plan: Plan
    ) -> Design:
        """`base` has the fields of a `Point` but its labels. A mistake at any point is raised."""
        if not isinstance(base["config"], GasConfig):
            raise TypeError(f"config must be an eg.GasConfig, got {base['config']!r}")
        seeds, axes = checked_seeds(seeds), _axes(sweep)
        if (count := len(seeds) * math.prod(map(len, axes.values()))) > MAX_REPLICAS:
            raise ValueError(
                f"seeds and sweep must make at most {MAX_REPLICAS:,} replicas, got {count:,}"
            )
        starts = {name: real_array(name, a) for name, a in starts.items() if a is not None}
        for name in (varied := per_seed(starts)):
            if len(starts[name]) != len(seeds):
                raise ValueError(
                    f"{name} of shape {starts[name].shape} must have one start for each of the "
                    f"{len(seeds)} seeds"
                )
        grid = (dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values()))
        points = tuple(_point(base, axes, labels) for labels in grid)
        labels = {name: tuple(axis) for name, axis in axes.items()}
        for point, k in itertools.product(points, range(len(seeds) if varied else 1)):
            with _located(point.labels | ({"seed": seeds[k]} if varied else {})):
                swarm = point.swarm(seeds[k], start_of(starts, k))
        if taken := axes.keys() & {*_RESERVED, *swarm.run(0, progress=False).summary}:
            raise ValueError(f"sweep cannot have an axis named {taken.pop()!r}, as the results do")
        return cls(base["config"], labels, points, seeds, starts, plan)


def per_seed(starts: Mapping[str, Floats]) -> list[str]:
    """The starting arrays that hold one start for each seed."""
    return [name for name, array in starts.items() if array.ndim == _PER_SEED[name]]


def start_of(starts: Mapping[str, Floats], k: int) -> dict[str, Floats]:
    """The starting arrays of the `k`-th seed."""
    return {**starts, **{name: starts[name][k] for name in per_seed(starts)}}


def checked_seeds(seeds: Any) -> tuple[int, ...]:
    """The seeds, from themselves or from their number."""
    if isinstance(seeds, str | bytes) or not np.iterable(seeds):
        seeds = range(integer("seeds", seeds, 1))
    given = _listed("seeds", seeds)
    checked = tuple(integer("each of seeds", seed, 0, bits=128) for seed in given)
    _require_distinct("seeds", checked)
    return checked


def label(value: Any) -> Label:
    """A number or a string stands for itself, and anything else is written out."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, Mapping):
        return describe(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(str(label(entry)) for entry in value)}]"
    return getattr(value, "__name__", None) or repr(value)


def describe(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={label(value)}" for name, value in settings.items())


def _listed(name: str, values: Iterable[Any]) -> list[Any]:
    listed = list(itertools.islice(values, MAX_REPLICAS + 1))
    if not 1 <= len(listed) <= MAX_REPLICAS:
        found = "more" if listed else "none"
        raise ValueError(f"{name} must have from 1 to {MAX_REPLICAS:,} values, got {found}")
    return listed


def _require_distinct(name: str, values: Iterable[Label], advice: str = "") -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f"{name} must have distinct values, got {value!r} twice{advice}")
        seen.add(value)


def _axes(sweep: Any) -> dict[str, dict[Label, dict[str, Any]]]:
    """For each axis and each of its labels, the settings that it stands for."""
    if not isinstance(sweep, Mapping | None):
        raise TypeError(f'sweep must be a dictionary such as {{"h": [0.02, 0.04]}}, got {sweep!r}')
    axes = {name: _axis(name, values) for name, values in (sweep or {}).items()}
    owners: dict[str, str] = {}
    for name, axis in axes.items():
        for setting in itertools.chain(*axis.values()):
            if owners.setdefault(setting, name) != name:
                raise ValueError(
                    f"sweep must set {setting} on one axis, got {owners[setting]!r} and {name!r}"
                )
    return axes


def _axis(name: Any, given: Any) -> dict[Label, dict[str, Any]]:
    where = f"sweep[{name!r}]"
    if not (isinstance(name, str) and name.isidentifier()):
        raise ValueError(f"an axis must be named with letters, digits and _, got {name!r}")
    if name in ("seed", "seeds"):
        raise ValueError(f"sweep cannot have an axis named {name!r}; give the seeds as seeds")
    if isinstance(given, str | bytes) or not np.iterable(given):
        raise TypeError(f"{where} must be a list of values, got {given!r}")
    values = _listed(where, given.values() if isinstance(given, Mapping) else given)
    labels = [label(value) for value in (given if isinstance(given, Mapping) else values)]
    _require_distinct(where, labels, "; a dictionary gives each value a label of your choice")
    if any(isinstance(entry, str) for entry in labels):
        labels = [str(entry) for entry in labels]
    settings = [dict(value) if isinstance(value, Mapping) else {name: value} for value in values]
    return dict(zip(labels, settings, strict=True))


def _point(
    base: dict[str, Any], axes: dict[str, dict[Label, dict[str, Any]]], labels: dict[str, Label]
) -> Point:
    changes = {key: value for name in axes for key, value in axes[name][labels[name]].items()}
    fields = base | {name: changes.pop(name) for name in _OTHER_SETTINGS if name in changes}
    with _located(labels):
        fields["config"] = base["config"].replace(**changes)
        fields["objective"] = as_objective("objective", fields["objective"])
        if fields["potential"] is not None:
            fields["potential"] = as_objective("potential", fields["potential"])
        if fields["n"] is not None:
            fields["n"] = integer("n", fields["n"], 1)
    return Point(labels, **fields)


@contextmanager
def _located(labels: Mapping[str, Label]) -> Iterator[None]:
    """Adds to a mistake's message the replica in which it was found."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if not labels:
            raise
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"at {describe(labels)}: {error}") from None
