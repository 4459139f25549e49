"""Runs some stored replicas again, to see whether the user's functions have been edited."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.functions import is_built_in, role_in_words
from .._util.arrays import Ints, Marks, groups_of
from ..storage._comparing import other_streams
from ..storage._errors import MismatchError
from ._design import Design
from ._dispatch import Dispatcher
from ._outline import in_words
from ._reuse import ADVICE
from ._table import Table

#: At a point without a whole witness, one in so many of the stored steps is taken again, at most.
_STEPS_FOR_EACH_CHECKED = 10


def require_same_results(
    table: Table, stream_version: int, design: Design, dispatcher: Dispatcher, path: Path
) -> None:
    """Runs a few replicas again in full. A function may matter at some points of a sweep only, so
    each other point then has one replica run again too, or its first steps."""
    seeds, candidates = len(table.outline.seeds), _candidates(table, design)
    obstacles = [
        other_streams(stream_version, p.config, p.n, p.functions, table.outline.schedule)
        for p in table.outline.points
    ]

    def compare(replicas: Ints, steps: Ints) -> None:
        again = Table(table.outline)
        for count, places in groups_of(steps):
            dispatcher.run(again, replicas[places], count, lambda: None)
        for replica in replicas.tolist():
            if proof := _first_difference(table, again, replica):
                raise _mismatch(design, replica, proof, path)

    witnesses = _witnesses(table, design, candidates)
    for reason in filter(None, (obstacles[point] for point in witnesses // seeds)):
        raise MismatchError(
            f"your functions cannot be checked against {path}: {reason}",
            "Open it with eg.load, or give verify=False",
        )
    compare(witnesses, table.steps_taken[witnesses])

    lives = np.where(candidates, table.steps_taken, 0).reshape(-1, seeds)
    lives[witnesses // seeds] = 0
    lives[[bool(reason) for reason in obstacles]] = 0
    points = np.flatnonzero(lives.any(axis=1))
    allowed = -(-lives[points].sum(axis=1) // _STEPS_FOR_EACH_CHECKED)
    longest = points * seeds + lives[points].argmax(axis=1)
    compare(longest, np.minimum(table.steps_taken[longest], allowed))


def _candidates(table: Table, design: Design) -> Marks:
    """The replicas that the user's functions have had a part in, and that will be built on."""
    everywhere = bool(design.plan.observe or design.laws)
    has_own = [everywhere or not functions.are_built_in for functions in design.functions]
    is_paused = np.isin(np.arange(len(table.outline)), list(table.paused))
    used = (table.finished | is_paused) & (table.steps_taken > 0)
    candidates: Marks = np.repeat(has_own, len(table.outline.seeds)) & used
    return candidates


def _witnesses(table: Table, design: Design, candidates: Marks) -> Ints:
    """The candidates that would best show an edit, for each set of functions.

    That is the longest. A region shows only at its edge, so there the ones are added that lost
    most walkers, that died soonest, and that spread widest.
    """
    seeds, witnesses = len(table.outline.seeds), []
    for functions in dict.fromkeys(design.functions):
        own = np.repeat([each == functions for each in design.functions], seeds) & candidates
        # Without a finished replica, one that is to go on serves as far as it has got.
        replicas = np.flatnonzero(own & table.finished if table.finished[own].any() else own)
        if not len(replicas):
            continue
        merits = [table.steps_taken[replicas]]
        if functions.valid is not None and not is_built_in(functions.valid):
            figures = "revived", "output_position_variance"
            merits += [-merits[0], *(_totals(table, name, replicas) for name in figures)]
        witnesses += [int(replicas[merit.argmax()]) for merit in merits]
    return np.unique(np.array(witnesses, np.int64))


def _mismatch(design: Design, replica: int, proof: str, path: Path) -> MismatchError:
    outline = design.outline
    point, position = divmod(replica, len(outline.seeds))
    name = in_words({**outline.points[point].labels, "seed": outline.seeds[position]})
    roles = design.functions[point].by_role().items()
    own = [role_in_words(role) for role, f in roles if f and not is_built_in(f)]
    own += ["observable"] * bool(design.plan.observe) + ["start"] * bool(design.laws)
    reason = f"the {' or the '.join(own)} is not that of {path}: when {name} is run again, {proof}"
    return MismatchError(reason, ADVICE, may_be_noise=True)


def _totals(table: Table, name: str, replicas: Ints) -> NDArray[Any]:
    totals = np.zeros(len(replicas))
    for rows in table.rows(name, replicas, ()):
        np.add.at(totals, rows.owner, np.nan_to_num(rows.values))
    return totals


def _first_difference(stored: Table, again: Table, replica: int) -> str | None:
    was, now = stored.trace(replica), again.trace(replica)
    assert was is not None
    if now is None or replica in again.failures:
        return f"it fails with {again.failures[replica].error}"
    series = {
        name: (was.summary["step"], was.summary[name], now.summary[name]) for name in was.summary
    }
    for name, values in was.observed.items():
        # A replica that broke off has no observables of its last state.
        count = min(np.count_nonzero(stored.outline.plan.is_kept(run.steps)) for run in (was, now))
        series[name] = was.steps[:count], values[:count], now.observed[name][:count]
    found = []
    for name, (steps, old, new) in series.items():
        if old.shape[1:] != new.shape[1:]:
            return f"{name} has the shape {new.shape[1:]}, not {old.shape[1:]}"
        old, new = old[: len(new)], new[: len(old)]
        for k in np.argwhere((old != new) & ~(np.isnan(old) & np.isnan(new)))[:1, 0]:
            change = f"is {new[k].tolist()}, not {old[k].tolist()}"
            found.append((steps[k], f"its {name} at step {steps[k]} {change}"))
    return min(found, key=lambda entry: entry[0])[1] if found else None
