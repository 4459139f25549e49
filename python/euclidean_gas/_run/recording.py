"""Puts the stretches of one replica together, as a trace has them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.schema import FIGURES
from .._model.state import Best
from .._model.step_trace import StepTrace
from .._model.trace import Recorded
from .._util.arrays import Floats, read_only
from .batch import Stretch
from .plan import Plan

#: An array that is filled less than this is copied, so that a run that died early frees its room.
_LEAST_FILL = 0.4


class Recording:
    """The arrays of one run. A stretch may be added twice, and replaces any rows in its place."""

    def __init__(self, plan: Plan, observables: Mapping[str, tuple[int, ...]]) -> None:
        """`observables` has the shape that each is taken to have until it has had a value."""
        self._plan, self._shapes = plan, observables
        #: The steps for which an array makes room, if it has to grow.
        self.room = 0
        self.best: Best | None = None
        self._summary, self._states, self._observed = _Arrays(), _Arrays(), _Arrays()
        self._traces: dict[int, StepTrace] = {}
        self._steps = self._kept = 0

    def add(self, stretch: Stretch) -> None:
        plan = self._plan
        summary = {
            name: stretch.summary[name].astype(column.dtype, copy=False)
            for name, column in FIGURES.items()
        }
        self._summary.put(stretch.first - plan.first, summary, self.room)
        if len(stretch.kept_steps):
            slot = plan.slot(int(stretch.kept_steps[0]))
            room = plan.slot(plan.first + self.room) + 1
            self._states.put(slot, {"steps": stretch.kept_steps, **stretch.walkers}, room)
            self._observed.put(slot, self._with_gaps_filled(stretch, slot), room)
            self._traces |= {step.step - plan.first - 1: step for step in stretch.traces}
            self._kept = slot + len(stretch.kept_steps)
        self._steps, self.best = stretch.last - plan.first, stretch.best

    def recorded(self) -> Recorded:
        plan = self._plan
        steps = read_only(np.arange(plan.first + 1, plan.first + self._steps + 1))
        observed = self._observed.leading(self._kept)
        return Recorded(
            {"step": steps} | self._summary.leading(self._steps),
            self._states.leading(self._kept),
            {
                name: self._as_shown(observed.get(name), shape)
                for name, shape in self._shapes.items()
            },
            self._traces,
            plan.schedule,
        )

    def _with_gaps_filled(self, stretch: Stretch, slot: int) -> dict[str, Floats]:
        """A stretch's observables. One without a value in it, or before it, gets NaN there."""
        for name, rows in stretch.observed.items():
            if slot > 0 and name not in self._observed:
                self._observed.put(0, {name: _nans(slot, rows.shape[1:])}, 0)
        filled = dict(stretch.observed)
        for name, rows in self._observed.items():
            if name not in filled:
                filled[name] = _nans(len(stretch.kept_steps), rows.shape[1:])
        return filled

    def _as_shown(self, values: Floats | None, shape: tuple[int, ...]) -> Floats:
        """An observable that a run ended too early to measure is a number, also in a replica whose
        neighbours have shown its shape."""
        plan = self._plan
        ended_early = self._steps < max(1, min(plan.every, plan.last - plan.first))
        if values is None or (ended_early and np.isnan(values).all()):
            return read_only(_nans(self._kept, () if ended_early else shape))
        return values


def _nans(rows: int, shape: tuple[int, ...]) -> Floats:
    return np.full((rows, *shape), np.nan)


class _Arrays(dict[str, NDArray[Any]]):
    """Arrays that grow along their first axis. Each one's first rows are taken without a copy."""

    def __init__(self) -> None:
        #: The others are parts of a batch, and must not change.
        self._own: set[str] = set()

    def put(self, start: int, pieces: Mapping[str, NDArray[Any]], room: int) -> None:
        for name, rows in pieces.items():
            if start == 0:
                self._own.discard(name)
                self[name] = rows
            elif len(rows):
                self._make_room(name, start, start + len(rows), room)
                self[name][start : start + len(rows)] = rows

    def leading(self, count: int) -> dict[str, NDArray[Any]]:
        arrays = {}
        for name, rows in self.items():
            is_mostly_empty = count < _LEAST_FILL * len(rows)
            arrays[name] = read_only(rows[:count].copy() if is_mostly_empty else rows[:count])
        return arrays

    def _make_room(self, name: str, start: int, stop: int, room: int) -> None:
        array = self[name]
        shape = max(stop, room), *array.shape[1:]
        if name not in self._own:
            own = np.empty(shape, array.dtype)
            own[:start] = array[:start]
            self[name] = own
            self._own.add(name)
        elif len(array) < stop:
            # Nothing else refers to the array, and the system can grow a large one without a copy.
            array.resize(shape, refcheck=False)
