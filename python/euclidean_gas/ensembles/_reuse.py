"""Takes over the replicas that a store holds, if they belong to the ensemble that is asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._model.functions import Description, Functions, could_be, rebuild
from .._run.plan import checked_observables
from .._util.arrays import Ints
from ..storage._comparing import complete, other_fields, other_streams
from ..storage._errors import MismatchError, MissingFunctionError
from ._batch import VOID
from ._design import Design
from ._outline import Label, Outline, in_words
from ._store import Stored
from ._table import Table

ADVICE = "Give another store, or replace this one with overwrite=True"


def stored_design(
    outline: Outline, given: Mapping[str, Any], observe: Any, laws: Mapping[str, Any]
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
    laws = {k: law for k, law in laws.items() if law is not None}
    if outline.observables and not observe:
        raise MissingFunctionError("observe", ", ".join(map(repr, outline.observables)))
    for name in outline.laws.keys() - laws.keys():
        raise MissingFunctionError(name, outline.laws[name])
    texts = {name: outline.laws.get(name, "") for name in laws}
    outline = replace(outline, points=tuple(points), observables=tuple(observe), laws=texts)
    return Design(outline, functions, replace(outline.plan, observe=observe), laws)


def take_over(stored: Stored, outline: Outline, path: Path) -> tuple[Table, Ints]:
    """A table for `outline` with the stored replicas in it, and each replica's identity.

    Seeds and values may be added to a stored ensemble. Nothing else may change.
    """
    old = stored.table
    points = {_key(point.labels, old.outline, outline): k for k, point in enumerate(outline.points)}
    for reason in _differences(old, outline, points):
        raise MismatchError(f"{path} holds another ensemble: {reason}", ADVICE)
    _require_labels_in_place(stored, outline, path)
    rows = [points[_key(point.labels, old.outline, outline)] for point in old.outline.points]
    columns = [outline.seed_positions[seed] for seed in old.outline.seeds]
    numbers = (np.array(rows)[:, None] * len(outline.seeds) + columns).ravel()

    table = Table(outline, old.path)
    for batch in old.batches:
        renumbered = np.where(batch.replica == VOID, VOID, numbers[batch.replica])
        table.add(replace(batch, replica=renumbered, failures={}))
    table.paused = {int(numbers[k]): snapshot for k, snapshot in old.paused.items()}
    table.failures = {int(numbers[k]): failure for k, failure in old.failures.items()}
    identities = np.full(len(outline), -1)
    identities[numbers] = stored.identities
    identities[identities < 0] = np.arange(len(numbers), len(outline))
    return table, identities


def _require_labels_in_place(stored: Stored, outline: Outline, path: Path) -> None:
    """Variables that the user added to the store would end up under other labels."""
    additions = stored.additions(path)
    old, new = ({**each.sweep, "seed": each.seeds} for each in (stored.table.outline, outline))
    for axis, labels in old.items():
        if (names := additions.over(axis)) and list(labels) != list(new[axis][: len(labels)]):
            raise MismatchError(
                f"{path} has your variable {names[0]!r} over {axis}, whose labels would move",
                "List the stored values first, and in their stored order",
            )


def _key(labels: Mapping[str, Label], *outlines: Outline) -> frozenset[tuple[str, Label]]:
    """A point's labels, in any order. A value that joins an axis of strings becomes a string."""

    def plain(name: str, value: Label) -> Label:
        texts = any(isinstance(o.sweep.get(name, [0])[0], str) for o in outlines)
        return str(value) if texts else value

    return frozenset((name, plain(name, value)) for name, value in labels.items())


def _differences(table: Table, new: Outline, points: Mapping[Any, int]) -> Iterator[str]:
    old = table.outline
    for name in ("steps", "record", "every"):
        if getattr(old, name) != getattr(new, name):
            yield f"its {name} is {getattr(old, name)!r}, not {getattr(new, name)!r}"
    for verb, name in {
        "sweeps": "sweep",
        "observes": "observables",
        "draws": "laws",
        "schedules": "schedule",
    }.items():
        if {*getattr(old, name)} != {*getattr(new, name)}:
            yield f"it {verb} {[*getattr(old, name)]}, not {[*getattr(new, name)]}"
    for name, values in old.schedule.items():
        if not np.array_equal(values, new.schedule[name]):
            yield f"it has another schedule of {name}"
    changes = not (table.finished.all() and new.is_arranged_as(old))
    for stored in old.points:
        if (k := points.get(_key(stored.labels, old, new))) is None:
            yield f"it also has {in_words(stored.labels)}; to add values, list the old too"
            continue
        setting = stored.config, stored.n, stored.functions, old.schedule
        if changes and (reason := other_streams(old.stream_version, *setting)):
            yield reason
        point = new.points[k]
        for name, was, now in [
            *other_fields(stored.config, point.config),
            ("n", stored.n, point.n),
        ]:
            if was != now:
                yield f"its {name} is {was!r}, not {now!r}"
        yield from _other_functions(stored.functions, point.functions)
    for k, seed in enumerate(old.seeds):
        if seed not in new.seed_positions:
            yield f"it also has seed {seed}; to add seeds, list the stored ones too"
        elif k == 0 or old.varied_starts or new.varied_starts:
            its, own = old.start_of(k), new.start_of(new.seed_positions[seed])
            if {*its} != {*own} or not all(np.array_equal(its[a], own[a]) for a in its):
                yield f"its seed {seed} has another start"


def _other_functions(
    old: Mapping[str, Description | None], new: Mapping[str, Description | None]
) -> Iterator[str]:
    """A function of the user's may be renamed or rewritten, as long as it gives the same."""
    for role in {**old, **new}:
        was, now = old.get(role), new.get(role)
        if was is None or now is None:
            if was is not now:
                yield f"it has {'no' if was is None else 'its own'} {role}"
        elif not could_be(was, now):
            yield f"its {role} is {was['text']}, not {now['text']}"
