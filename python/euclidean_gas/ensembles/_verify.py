"""An ensemble's part in the check of the user's functions: their names, and a step to take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from .._model.functions import Functions
from .._model.trace import Trace
from .._resuming import (
    Checker,
    Difference,
    RunningFingerprint,
    brief,
    own_functions,
    own_observables,
)
from .._util.arrays import Floats
from ..storage import MismatchError
from ._design import Design
from ._dispatch import Dispatcher
from ._outline import Outline, in_words
from ._reuse import ADVICE, Stored
from ._table import Table

#: A function may matter at some points only, so a step is taken at so many for each set of them.
_POINTS_TRIED = 4


def _functions_at(design: Design, point: int, named_as: Outline | None = None) -> dict[str, object]:
    """The user's functions at a point. One that an axis sets is named with its label there."""
    labels, axes = design.outline.points[point].labels, dict((named_as or design.outline).swept)
    named = own_observables(design.plan.observe)
    named |= {f"law of {name}": law for name, law in design.laws.items()}
    for role, function in design.functions[point].by_role().items():
        place = f" at {in_words({axes[role]: labels[axes[role]]})}" if role in axes else ""
        named |= {name + place: own for name, own in own_functions({role: function}).items()}
    return named


def all_functions(design: Design) -> dict[str, object]:
    points = range(len(design.functions))
    return {name: f for point in points for name, f in _functions_at(design, point).items()}


def require_same_functions(
    stored: Stored, table: Table, dispatcher: Dispatcher
) -> RunningFingerprint:
    """`table` has the stored replicas, numbered as the dispatcher's design has them."""
    design, outline, path = dispatcher.design, dispatcher.design.outline, stored.reader.path
    is_built_on = table.finished
    is_built_on[list(table.paused)] = True
    by_point = is_built_on.reshape(len(outline.points), -1)

    # The fingerprint knows them by their names in the stored sweep, which may set fewer roles.
    used: dict[str, object] = {}
    points_of: dict[Functions, list[int]] = defaultdict(list)
    for point in np.flatnonzero(by_point.any(axis=1)).tolist():
        if named := _functions_at(design, point, named_as=stored.outline):
            used |= named
            points_of[design.functions[point]].append(point)
    replicas = []
    for points in points_of.values():
        for k in np.linspace(0, len(points) - 1, min(len(points), _POINTS_TRIED), dtype=int):
            point = points[k]
            if reason := stored.other_streams(outline.points[point]):
                reason = f"your functions cannot be checked against {path}: {reason}"
                raise MismatchError(reason, "Open it with eg.load, or give verify=False")
            replicas.append(point * len(outline.seeds) + int(by_point[point].argmax()))
    take_step = partial(_first_steps, table, dispatcher, sorted(replicas))
    fingerprint, functions = stored.reader.checkpoint.fingerprint, all_functions(design) | used
    return Checker(path, ADVICE).require_same(fingerprint, functions, used, take_step)


def _first_steps(table: Table, dispatcher: Dispatcher, replicas: list[int]) -> Iterator[Difference]:
    """Takes these replicas' first step again, from their starts."""
    design, outline = dispatcher.design, dispatcher.design.outline
    again = Table(outline)
    dispatcher.run(again, np.array(replicas, np.int64), min(1, outline.steps), lambda: None)
    for replica in replicas:
        was, now = table.trace(replica), again.trace(replica)
        assert was is not None
        if now is None or replica in again.failures:
            proof: str | None = f"it fails with {again.failures[replica].error}"
        else:
            proof = _first_difference(was, now)
        if proof is not None:
            point, position = divmod(replica, len(outline.seeds))
            name = in_words({**outline.points[point].labels, "seed": outline.seeds[position]})
            roles = " or the ".join(_functions_at(design, point))
            yield Difference(roles, f"when {name} is run again, {proof}")


def _first_difference(was: Trace, now: Trace) -> str | None:
    if len(now) != min(len(was), 1):
        return f"it takes {len(now)} steps in place of {len(was)}"
    for name, step, old, new in _common_rows(was, now):
        if not np.array_equal(old, new, equal_nan=True):
            return f"its {name} at step {step} is {brief(new)}, not {brief(old)}"
    return None


def _common_rows(was: Trace, now: Trace) -> Iterator[tuple[str, int, Floats, Floats]]:
    """The name and the step of each row that both runs have, with both values, in order of time."""
    stored, again = ({**run.recorded.states, **run.observed} for run in (was, now))
    stored_steps, steps = stored.pop("steps", ()), again.pop("steps", ())
    for step in range(len(now) + 1):
        if step > 0:
            for name, rows in now.summary.items():
                yield name, step, was.summary[name][0], rows[0]
        if step in steps and step in stored_steps:
            for name, rows in again.items():
                old, new = stored[name][step], rows[step]
                # An observable is NaN where it failed or has no value, and may have no shape yet.
                if not (np.isnan(old).all() or np.isnan(new).all()):
                    yield name, step, old, new
