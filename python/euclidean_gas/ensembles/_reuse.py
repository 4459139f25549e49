"""Takes over the replicas that a store holds, if they belong to the ensemble that is asked for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._model.functions import SOURCE_KEY, Description, Functions, could_be, rebuild
from .._resuming import complete, other_fields, other_streams
from .._run.batch import Batch
from .._run.plan import Observable, checked_observables
from .._run.start import Law
from .._util.arrays import Ints
from ..storage import Arrangement, MismatchError, MissingFunctionError
from ._design import Design
from ._outline import Label, Outline, Point, in_words, is_near
from ._store import Stored

ADVICE = "Give another store, or replace this one with overwrite=True"
_FRACTION = re.compile(r"(\d+\.\d+(?:e[-+]\d+)?)")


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
    for point in outline.points:
        # Where a sweep varies a role, what is given stands for its one function of the user's.
        skipped = {r for r in swept if not point.functions.get(r) or rebuild(point.functions[r])}
        if (key := repr(point.functions)) not in known:
            known[key] = complete(
                point.functions, {r: f for r, f in given.items() if r not in skipped}
            )
    functions = tuple(known[repr(point.functions)] for point in outline.points)
    points = (
        replace(p, functions=f.describe()) for p, f in zip(outline.points, functions, strict=True)
    )

    observe = checked_observables(observe)
    own_laws = {k: law for k, law in laws.items() if law is not None}
    if outline.observables and not observe:
        raise MissingFunctionError("observe", ", ".join(map(repr, outline.observables)))
    for name in outline.laws.keys() - own_laws.keys():
        raise MissingFunctionError(name, outline.laws[name])
    texts = {name: outline.laws.get(name, "") for name in own_laws}
    outline = replace(outline, points=tuple(points), observables=tuple(observe), laws=texts)
    return Design(outline, functions, replace(outline.plan, observe=observe), own_laws, together)


def kept_metadata(stored: Mapping[str, Any], given: Mapping[str, Any] | None) -> dict[str, Any]:
    """The user's notes and the command's entry each stay, unless new ones are given."""
    if given is None or given.keys() == {SOURCE_KEY}:
        return {**stored, **(given or {})}
    source = {SOURCE_KEY: stored[SOURCE_KEY]} if SOURCE_KEY in stored else {}
    return source | dict(given)


class TakenOver(NamedTuple):
    """A design, the stored batches with its replicas' numbers, and their places in the store."""

    design: Design
    batches: list[Batch]
    #: For each axis, the index that each stored label has in the design.
    moved: dict[str, Ints]

    def arrangement(self, stored: Stored) -> Arrangement:
        return stored.reader.arrangement.grown(self.design.outline.lengths, self.moved)


def take_over(stored: Stored, design: Design) -> TakenOver:
    """Seeds and values may be added to a stored ensemble. Nothing else may change."""
    old, new = stored.outline, design.outline
    _refuse(stored, _other_plans(old, new))
    moved = {axis: _places(labels, new.sweep[axis]) for axis, labels in old.sweep.items()}
    moved["seed"] = np.array([new.seed_positions.get(seed, -1) for seed in old.seeds])
    _refuse(stored, _left_out(old, moved))
    _refuse(stored, _other_starts(old, new))

    in_old_axes = new.point_grid.transpose([list(new.sweep).index(axis) for axis in old.sweep])
    points = np.ravel(in_old_axes[np.ix_(*(moved[axis] for axis in old.sweep))])
    swept = {setting.partition(".")[0] for setting, _ in new.swept}
    for was, k in zip(old.points, points, strict=True):
        _refuse(stored, _other_settings(was, new.points[k], swept))
    numbers = (points[:, None] * len(new.seeds) + moved["seed"]).ravel()
    batches = [_renumbered(batch, numbers) for batch in stored.batches]
    return TakenOver(_with_stored_values(design, old, moved), batches, moved)


def require_same_streams(stored: Stored) -> None:
    old = stored.outline
    for point in old.points:
        setting = point.config, point.n, point.functions, old.schedule
        _refuse(stored, filter(None, [other_streams(old.stream_version, *setting)]))


def _refuse(stored: Stored, reasons: Iterator[str]) -> None:
    for reason in reasons:
        raise MismatchError(f"{stored.reader.path} holds another ensemble: {reason}", ADVICE)


def _renumbered(batch: Batch, numbers: Ints) -> Batch:
    return replace(
        batch,
        replica=numbers[batch.replica],
        snapshots={int(numbers[k]): snapshot for k, snapshot in batch.snapshots.items()},
        failures={int(numbers[k]): failure for k, failure in batch.failures.items()},
    )


def _places(old: Sequence[Label], new: Sequence[Label]) -> Ints:
    """The index of each old label among the new ones, or -1. It may differ there by rounding."""
    # A value that joins an axis of strings becomes a string.
    if isinstance(old[0], str) or isinstance(new[0], str):
        old, new = list(map(str, old)), list(map(str, new))
    exact = {label: k for k, label in enumerate(new)}
    places = [exact.pop(label, -1) for label in old]
    unclaimed = defaultdict(list)
    for label, k in exact.items():
        unclaimed[_roughly(label)].append(k)
    for position, label in enumerate(old):
        if places[position] < 0:
            near = [
                k for k in unclaimed[_roughly(label)] if _is_alike(_parts(label), _parts(new[k]))
            ]
            if near:
                places[position] = near[0]
                unclaimed[_roughly(label)].remove(near[0])
    return np.array(places)


def _parts(label: Label) -> list[Label]:
    """A label's numbers, and the text between them."""
    if not isinstance(label, str):
        return [label]
    return [float(part) if k % 2 else part for k, part in enumerate(_FRACTION.split(label))]


def _roughly(label: Label) -> tuple[str, ...]:
    return tuple(part if isinstance(part, str) else f"{part:.9g}" for part in _parts(label))


def _is_alike(a: object, b: object) -> bool:
    """Whether plain data differs by no more than rounding."""
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(_is_alike(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_is_alike, a, b))
    return a == b or is_near(a, b)


def _with_stored_values(design: Design, old: Outline, moved: Mapping[str, Ints]) -> Design:
    """The design with each value that came back a rounding away as it is stored, so that all
    replicas at that value have the same bits."""
    new = design.outline
    sweep = {axis: list(labels) for axis, labels in new.sweep.items()}
    #: By axis and index along it, a stored point that has that value.
    holders: dict[tuple[str, int], Point] = {}
    for number, (axis, labels) in enumerate(old.sweep.items()):
        for position, k in enumerate(moved[axis].tolist()):
            if isinstance(sweep[axis][k], str):
                sweep[axis][k] = str(labels[position])
            elif not isinstance(labels[position], str) and labels[position] != sweep[axis][k]:
                sweep[axis][k] = labels[position]
            holders[axis, k] = old.points[np.take(old.point_grid, position, number).flat[0]]

    points, functions = [], []
    for index, point, own in zip(
        np.ndindex(new.shape[:-1]), new.points, design.functions, strict=True
    ):
        place = dict(zip(sweep, index, strict=True))
        config = point.config
        for setting, axis in new.swept:
            if (holder := holders.get((axis, place[axis]))) is None:
                continue
            name = setting.partition(".")[0]
            if name in holder.functions:
                own = _with_stored_arguments(own, setting, holder.functions[name])
            elif holder.setting(name) != point.setting(name):
                config = config.replace(**{name: holder.setting(name)})
        labels_here = {axis: sweep[axis][k] for axis, k in place.items()}
        points.append(Point(labels_here, config, point.n, own.describe()))
        functions.append(own)
    axes = {axis: tuple(labels) for axis, labels in sweep.items()}
    outline = replace(new, sweep=axes, points=tuple(points))
    return replace(design, outline=outline, functions=tuple(functions))


def _with_stored_arguments(own: Functions, setting: str, stored: Description | None) -> Functions:
    """`setting` is a role, or one argument of a ready-made function such as objective.center."""
    role, _, argument = setting.partition(".")
    now = own.describe().get(role)
    if stored is None or now is None or "name" not in stored:
        return own
    arguments = {argument: stored["parameters"][argument]} if argument else stored["parameters"]
    parameters = now["parameters"] | arguments
    if parameters == now["parameters"]:
        return own
    return replace(own, **{role: rebuild(now | {"parameters": parameters})})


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


def _left_out(old: Outline, moved: Mapping[str, Ints]) -> Iterator[str]:
    for axis, labels in old.sweep.items():
        for k in np.flatnonzero(moved[axis] < 0):
            yield f"it also has {in_words({axis: labels[k]})}; to add values, list the old too"
    for k in np.flatnonzero(moved["seed"] < 0).tolist():
        yield f"it also has seed {old.seeds[k]}; to add seeds, list the stored ones too"


def _other_starts(old: Outline, new: Outline) -> Iterator[str]:
    is_varied = old.varied_starts or new.varied_starts
    for k, seed in enumerate(old.seeds if is_varied else old.seeds[:1]):
        its, own = old.start_of(k), new.start_of(new.seed_positions[seed])
        if its.keys() != own.keys() or not all(np.array_equal(its[a], own[a]) for a in its):
            yield f"its seed {seed} has another start"


def _other_settings(old: Point, new: Point, swept: set[str]) -> Iterator[str]:
    """What is `swept` may differ by rounding."""
    for name, was, now in [*other_fields(old.config, new.config), ("n", old.n, new.n)]:
        if was != now and not (name in swept and _is_alike(was, now)):
            yield f"its {name} is {was!r}, not {now!r}"
    for role in {**old.functions, **new.functions}:
        was, now = old.functions.get(role), new.functions.get(role)
        if was is None or now is None:
            if was is not now:
                yield f"it has {'no' if was is None else 'its own'} {role}"
            continue
        is_rounded = role in swept and _is_alike(was | {"text": ""}, now | {"text": ""})
        if not (could_be(was, now) or is_rounded):
            yield f"its {role} is {was['text']}, not {now['text']}"
