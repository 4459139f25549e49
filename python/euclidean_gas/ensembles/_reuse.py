"""Takes over the replicas that a store holds, if they belong to the ensemble that is asked for."""

from __future__ import annotations

import bisect
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from .._model.functions import SOURCE_KEY, Functions, could_be, is_built_in, rebuild
from .._resuming import complete, other_fields, other_streams
from .._run.batch import Batch
from .._run.plan import Observable, checked_observables
from .._run.start import Law
from .._util.arrays import Ints
from ..storage import MismatchError, MissingFunctionError, Reader
from ._design import Axis, Design
from ._outline import Label, Outline, Point, in_words, is_near
from ._table import Table

ADVICE = "Give another store, or replace this one with overwrite=True"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")


class Stored:
    """What one commit of a store holds. Seeds and values may be added to it, and nothing else."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.outline = Outline.from_archive(reader.description)
        self.batches = reader.batches()

    @cached_property
    def table(self) -> Table:
        return Table.of(self.outline, self.batches, self.reader.path)

    def require_part_of(self, new: Outline) -> None:
        self._refuse(self.difference(new))

    def require_same_streams(self) -> None:
        for point in self.outline.points:
            self._refuse(self.other_streams(point))

    def other_streams(self, point: Point) -> str | None:
        """Why this release would not give the replicas at a point the same bits."""
        version, schedule = self.outline.stream_version, self.outline.schedule
        return other_streams(version, point.config, point.n, point.functions, schedule)

    def difference(self, new: Outline) -> str | None:
        """The first reason why it is no part of the ensemble `new`."""
        return next(self._differences(new), None)

    def places_in(self, new: Outline) -> dict[str, Ints]:
        """For each axis, the index that each stored label has in `new`, or -1."""
        places = {}
        for axis, labels in self.outline.sweep.items():
            # A value that joins an axis of strings becomes a string.
            is_text = isinstance(labels[0], str) or isinstance(new.sweep[axis][0], str)
            was, now = ([*map(str, own)] if is_text else own for own in (labels, new.sweep[axis]))
            index = {label: k for k, label in enumerate(now)}
            places[axis] = np.array([index.get(label, -1) for label in was])
        places["seed"] = np.array([new.seed_positions.get(seed, -1) for seed in self.outline.seeds])
        return places

    def batches_in(self, new: Outline) -> list[Batch]:
        """Its batches, with the numbers that their replicas have in `new`."""
        places = self.places_in(new)
        numbers = (self._points_in(new, places)[:, None] * len(new.seeds) + places["seed"]).ravel()
        return [_renumbered(batch, numbers) for batch in self.batches]

    def _points_in(self, new: Outline, places: Mapping[str, Ints]) -> Ints:
        axes = self.outline.sweep
        in_stored_axes = new.point_grid.transpose([list(new.sweep).index(axis) for axis in axes])
        return np.ravel(in_stored_axes[np.ix_(*(places[axis] for axis in axes))])

    def _differences(self, new: Outline) -> Iterator[str]:
        """Each comparison counts on those before it to have found none."""
        old = self.outline
        yield from _other_plans(old, new)
        places = self.places_in(new)
        for axis, labels in old.sweep.items():
            for k in np.flatnonzero(places[axis] < 0).tolist():
                yield f"it also has {in_words({axis: labels[k]})}; to add values, list the old too"
        for k in np.flatnonzero(places["seed"] < 0).tolist():
            yield f"it also has seed {old.seeds[k]}; to add seeds, list the stored ones too"
        yield from _other_starts(old, new)
        for was, k in zip(old.points, self._points_in(new, places), strict=True):
            yield from _other_settings(was, new.points[k])

    def _refuse(self, reason: str | None) -> None:
        if reason is not None:
            raise MismatchError(f"{self.reader.path} holds another ensemble: {reason}", ADVICE)


def stored_design(
    outline: Outline,
    given: Mapping[str, Any],
    observe: Mapping[str, Observable] | None,
    laws: Mapping[str, Law | None],
    together: bool,
) -> Design:
    """A store's own design, with the `given` functions in place of those that it cannot hold."""
    first = outline.points[0].functions
    swept = {r for r in given if any(p.functions.get(r) != first.get(r) for p in outline.points)}
    known: dict[str, Functions] = {}
    functions, points = [], []
    for point in outline.points:
        if (key := repr(point.functions)) not in known:
            # Where a sweep varies a role, what is given stands for its one function of the user's.
            own = {role for role, about in point.functions.items() if about and not rebuild(about)}
            used = {role: f for role, f in given.items() if role in own or role not in swept}
            known[key] = complete(point.functions, used)
        functions.append(known[key])
        points.append(replace(point, functions=known[key].describe()))

    observe = checked_observables(observe)
    own_laws = {k: law for k, law in laws.items() if law is not None}
    if outline.observables and not observe:
        raise MissingFunctionError("observe", ", ".join(map(repr, outline.observables)))
    for name in outline.laws.keys() - own_laws.keys():
        raise MissingFunctionError(name, outline.laws[name])
    texts = {name: outline.laws.get(name, "") for name in own_laws}
    outline = replace(outline, points=tuple(points), observables=tuple(observe), laws=texts)
    plan = replace(outline.plan, observe=observe)
    return Design(outline, tuple(functions), plan, own_laws, together)


def kept_metadata(stored: Mapping[str, Any], given: Mapping[str, Any] | None) -> dict[str, Any]:
    """The user's notes and the command's entry each stay, unless new ones are given."""
    if given is None or given.keys() == {SOURCE_KEY}:
        return {**stored, **(given or {})}
    source = {SOURCE_KEY: stored[SOURCE_KEY]} if SOURCE_KEY in stored else {}
    return source | dict(given)


def with_stored_numbers(axes: Mapping[str, Axis], old: Outline) -> dict[str, Axis]:
    """The sweep with each number that came back a rounding away as it is stored, so that all
    replicas at that value have the same bits."""
    return {name: _axis_as_stored(name, axis, old) for name, axis in axes.items()}


def _axis_as_stored(name: str, axis: Axis, old: Outline) -> Axis:
    labels, settings = old.sweep.get(name, ()), set(chain(*axis.values()))
    values = [p.functions.get(s) or p.setting(s) for p in old.points for s in settings]
    known = sorted(set(_numbers_in([labels, values])))

    def as_text(label: Label) -> str:
        return _NUMBER.sub(lambda found: repr(float(_nearest(known, float(found[0])))), str(label))

    stored = {as_text(label): label for label in labels}
    changed = {}
    for label, own in axis.items():
        if as_text(label) in stored:
            changed[stored[as_text(label)]] = _nearest(known, own)
        else:
            changed[label] = own
    # Two values of one call stay apart, however near they are.
    return changed if len(changed) == len(axis) else axis


def _numbers_in(data: object) -> Iterator[float]:
    if isinstance(data, str):
        yield from map(float, _NUMBER.findall(data))
    elif isinstance(data, int | float) and not math.isnan(data):
        yield data
    elif isinstance(data, Mapping | list | tuple):
        for part in data.values() if isinstance(data, Mapping) else data:
            yield from _numbers_in(part)


def _nearest(known: Sequence[float], value: Any) -> Any:
    """A setting with each of its numbers replaced by a `known` one that is a rounding away."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: _nearest(known, part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_nearest(known, part) for part in value]
    if is_built_in(value):
        return type(value)(**_nearest(known, value.parameters))
    if isinstance(value, int | float):
        k = bisect.bisect_left(known, value)
        neighbours = known[max(k - 1, 0) : k + 1]
        if value not in neighbours:
            return next((number for number in neighbours if is_near(number, value)), value)
    return value


def _renumbered(batch: Batch, numbers: Ints) -> Batch:
    return replace(
        batch,
        replica=numbers[batch.replica],
        snapshots={int(numbers[k]): snapshot for k, snapshot in batch.snapshots.items()},
        failures={int(numbers[k]): failure for k, failure in batch.failures.items()},
    )


def _other_plans(old: Outline, new: Outline) -> Iterator[str]:
    for name in ("steps", "record", "every"):
        if getattr(old, name) != getattr(new, name):
            yield f"its {name} is {getattr(old, name)!r}, not {getattr(new, name)!r}"
    verbs = {"sweep": "sweeps", "observables": "observes", "laws": "draws", "schedule": "schedules"}
    for name, verb in verbs.items():
        was, now = list(getattr(old, name)), list(getattr(new, name))
        if set(was) != set(now):
            yield f"it {verb} {was}, not {now}"
    for name, values in old.schedule.items():
        if not np.array_equal(values, new.schedule[name]):
            yield f"it has another schedule of {name}"


def _other_starts(old: Outline, new: Outline) -> Iterator[str]:
    is_varied = old.varied_starts or new.varied_starts
    for k, seed in enumerate(old.seeds if is_varied else old.seeds[:1]):
        its, own = old.start_of(k), new.start_of(new.seed_positions[seed])
        if its.keys() != own.keys() or not all(np.array_equal(its[a], own[a]) for a in its):
            yield f"its seed {seed} has another start"


def _other_settings(old: Point, new: Point) -> Iterator[str]:
    for name, stored, given in other_fields(old.config, new.config):
        yield f"its {name} is {stored!r}, not {given!r}"
    if old.n != new.n:
        yield f"its n is {old.n}, not {new.n}"
    for role in old.functions | new.functions:
        was, now = old.functions.get(role), new.functions.get(role)
        if was and now and not could_be(was, now):
            yield f"its {role} is {was['text']}, not {now['text']}"
        elif bool(was) != bool(now):
            yield f"it has {'its own' if was else 'no'} {role}"
