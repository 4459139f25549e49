"""What an ensemble is to run: its outline with the functions, checked."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np

from .. import _core
from .._model.callbacks import function_name
from .._model.config import checked_config
from .._model.functions import ROLES, Functions, as_called
from .._model.ready_made import ReadyMade
from .._model.schema import SUMMARY
from .._model.state import Snapshot
from .._run.plan import Plan
from .._run.start import Law, Start
from .._run.swarm import Swarm
from .._util.arrays import Floats, flag, integer, real_array
from ..storage import PRIVATE
from ._outline import Label, Outline, Point, in_words, label, per_seed, start_of

#: For each label of an axis, the settings that it stands for. A sweep may be given in this form.
Axis: TypeAlias = dict[Label, dict[str, Any]]

MAX_REPLICAS = 1_000_000
#: About the numbers that a step touches in replicas that share their calls to Python. Fewer would
#: leave the threads too little work between calls, and more would not stay in the cache.
_SHARED_NUMBERS = 100_000

#: Names that the results and their store use for themselves.
RESERVED = ("seed", "dim", "status", "replicas", "kept_step", "planned_step", PRIVATE, *SUMMARY)


@dataclass(frozen=True, eq=False)
class Design:
    """An outline, and the code that it describes."""

    outline: Outline
    #: For each point.
    functions: tuple[Functions, ...]
    plan: Plan
    laws: Mapping[str, Law]
    #: Whether batched functions may get the rows of many replicas.
    together: bool = False

    @classmethod
    def checked(
        cls,
        config: object,
        settings: Mapping[str, Any],
        starts: Mapping[str, Any],
        sweep: object,
        seeds: object,
        plan: Plan,
        metadata: Mapping[str, Any],
        together: bool = False,
    ) -> Self:
        """`settings` has `n` and the functions by role. A mistake at any point is raised."""
        config = checked_config(config)
        seeds = checked_seeds(seeds)
        axes = sweep_axes(sweep)
        if (count := len(seeds) * math.prod(map(len, axes.values()))) > MAX_REPLICAS:
            raise ValueError(
                f"seeds and sweep must make at most {MAX_REPLICAS:,} replicas, got {count:,}"
            )
        _require_free_names(axes, plan)
        laws = {name: part for name, part in starts.items() if callable(part)}
        given = [name for name in starts if starts[name] is not None and name not in laws]
        arrays = {name: real_array(name, starts[name]) for name in given}
        for name in per_seed(arrays):
            if len(arrays[name]) != len(seeds):
                raise ValueError(
                    f"{name} of shape {arrays[name].shape} must have one start for each of the "
                    f"{len(seeds)} seeds"
                )

        points, functions = [], []
        known: dict[tuple[int, ...], Functions] = {}
        for row in itertools.product(*axes.values()):
            labels = dict(zip(axes, row, strict=True))
            changes = {k: v for name in axes for k, v in axes[name][labels[name]].items()}
            own = {name: changes.pop(name, usual) for name, usual in settings.items()}
            with _located(labels):
                for role in ROLES:
                    own[role] = _with_swept_arguments(role, own[role], changes)
                own_config, n = config.replace(**changes), own.pop("n")
                plan.require_valid(own_config)
                if (key := tuple(id(own[role]) for role in ROLES)) not in known:
                    known[key] = Functions(**own)
                size = Start(n, **start_of(arrays, 0) | laws).size(own_config.d)
            points.append(Point(labels, own_config, size, known[key].describe()))
            functions.append(known[key])

        axis_of = {setting: name for name in axes for setting in chain(*axes[name].values())}
        outline = Outline(
            config=config,
            sweep={name: tuple(axis) for name, axis in axes.items()},
            points=tuple(points),
            seeds=seeds,
            steps=plan.last,
            record=plan.record,
            every=plan.every,
            version=_core.__version__,
            stream_version=_core.STREAM_VERSION,
            metadata=metadata,
            starts=arrays,
            laws={name: function_name(law) for name, law in laws.items()},
            schedule=plan.schedule,
            observables=tuple(plan.observe),
            swept=tuple(axis_of.items()),
        )
        design = cls(outline, tuple(functions), plan, laws, flag("together", together))
        design._try_starts()
        return design

    def _try_starts(self) -> None:
        """Makes a swarm at each point, and for each start that was given."""
        outline = self.outline
        seeds = outline.seeds if outline.varied_starts else outline.seeds[:1]
        for index, point in enumerate(outline.points):
            n = None if "x" in outline.starts else point.n
            for k, seed in enumerate(seeds):
                start: dict[str, Any] = {**outline.start_of(k), **self.laws}
                with _located(point.labels | ({"seed": seed} if outline.varied_starts else {})):
                    Swarm(point.config, n=n, seed=seed, **self._roles(index), **start)

    def _roles(self, point: int) -> dict[str, Any]:
        """A point's functions for a swarm of its own, which calls them in the ensemble's shapes."""
        return self._called[self.functions[point]].by_role()

    @cached_property
    def _called(self) -> dict[Functions, Functions]:
        return as_called(self.functions, self.together, self.shared_rows)

    @cached_property
    def shared_rows(self) -> int:
        """The most rows that a Python function gets at once. A point's seeds make equal parts."""
        seeds, most = len(self.outline.seeds), 1
        for point, functions in zip(self.outline.points, self.functions, strict=True):
            replicas = 1
            if self.runs_python and (self.together or not functions.runs_python):
                fitting = max(1, _SHARED_NUMBERS // (point.n * (point.config.d + 4)))
                replicas = math.ceil(seeds / math.ceil(seeds / fitting))
            most = max(most, replicas * point.n)
        return most

    @cached_property
    def runs_python(self) -> bool:
        """Whether running a replica calls any Python code."""
        return bool(self.plan.observe) or any(f.runs_python for f in set(self.functions))

    @property
    def has_uniform_starts(self) -> bool:
        return not (self.outline.starts or self.laws)

    @property
    def has_one_start_a_point(self) -> bool:
        return "x" in self.outline.starts and not (self.laws or self.outline.varied_starts)

    def start(self, replica: int) -> _core.Snapshot:
        """The walkers that a replica begins with."""
        index, k = divmod(replica, len(self.outline.seeds))
        point = self.outline.points[index]
        seed = self.outline.seeds[k]
        parts = self.outline.start_of(k)

        def uniform(n: int) -> Floats:
            return Swarm(point.config, n=n, seed=seed, **self._roles(index)).x

        start = Start(None if "x" in parts else point.n, **parts, **self.laws)
        return Snapshot(start.state(point.config.d, seed, uniform)).for_engine()


def _with_swept_arguments(role: str, function: Any, changes: dict[str, Any]) -> Any:
    """A ready-made function with the settings like ``objective.center``, taken from `changes`."""
    names = [name for name in changes if str(name).startswith(f"{role}.")]
    if not names:
        return function
    arguments = {name.partition(".")[2]: changes.pop(name) for name in names}
    if not isinstance(function, ReadyMade):
        raise TypeError(f"{names[0]} needs a ready-made {role}, got {function!r}")
    for name in arguments.keys() - function.parameters.keys():
        known = ", ".join(function.parameters) or "none"
        raise TypeError(f"the {role} {function.name} has no argument {name!r}; it has {known}")
    return type(function)(**function.parameters | arguments)


def _require_free_names(axes: Mapping[str, Axis], plan: Plan) -> None:
    for name, axis in axes.items():
        if name in plan.observe:
            raise ValueError(f"the observable {name!r} has the name of a sweep's axis; rename it")
        if name in RESERVED or name.startswith(("schedule_", "observed_")):
            raise ValueError(f"sweep cannot have an axis named {name!r}, as the results do")
        for field in plan.schedule.keys() & set(chain(*axis.values())):
            raise ValueError(f"{field} is both swept and scheduled; give it in one of the two")


def checked_seeds(seeds: Any) -> Sequence[int]:
    """The seeds, from themselves or from their number."""
    if isinstance(seeds, str | bytes) or not np.iterable(seeds):
        seeds = range(integer("seeds", seeds, 1))
    if isinstance(seeds, range) and 0 < seeds.stop <= MAX_REPLICAS and seeds == range(seeds.stop):
        return range(seeds.stop)
    given = _listed("seeds", seeds)
    checked = tuple(integer("each of seeds", seed, 0, bits=128) for seed in given)
    _require_distinct("seeds", checked)
    return checked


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


def sweep_axes(sweep: object) -> dict[str, Axis]:
    if not isinstance(sweep, Mapping | None):
        raise TypeError(f'sweep must be a dictionary such as {{"h": [0.02, 0.04]}}, got {sweep!r}')
    axes = {name: _axis(name, values) for name, values in (sweep or {}).items()}
    owners: dict[str, str] = {}
    for name, axis in axes.items():
        for setting in chain(*axis.values()):
            if owners.setdefault(setting, name) != name:
                raise ValueError(
                    f"sweep must set {setting} on one axis, got {owners[setting]!r} and {name!r}"
                )
    return axes


def _axis(name: object, given: Any) -> Axis:
    where = f"sweep[{name!r}]"
    if not (isinstance(name, str) and name.isidentifier()):
        raise ValueError(f"an axis must be named with letters, digits and _, got {name!r}")
    if name in ("seed", "seeds"):
        raise ValueError(f"sweep cannot have an axis named {name!r}; give the seeds as seeds")
    if isinstance(given, str | bytes) or not np.iterable(given):
        raise TypeError(f"{where} must be a list of values, got {given!r}")
    values = _listed(where, given.values() if isinstance(given, Mapping) else given)
    labels = [label(value) for value in (given if isinstance(given, Mapping) else values)]
    advice = "; a dictionary gives each value a label of your choice"
    _require_distinct(where, labels, advice)
    if any(isinstance(entry, str) for entry in labels):
        labels = [str(entry) for entry in labels]
        _require_distinct(where, labels, advice)
    settings = [dict(value) if isinstance(value, Mapping) else {name: value} for value in values]
    return dict(zip(labels, settings, strict=True))


@contextmanager
def _located(labels: Mapping[str, Label]) -> Iterator[None]:
    """Adds to a mistake's message the replica in which it was found."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if not labels:
            raise
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"at {in_words(labels)}: {error}") from None
