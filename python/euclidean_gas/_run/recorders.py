"""Where a run goes: the interface, and the recorder that keeps it in memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .._model.state import Snapshot, State
from .._model.step_trace import StepTrace
from .._model.trace import Recorded, Status, Trace
from .._util.arrays import Floats, read_only
from .plan import Plan

#: A run may die out at any time, so at first it needs room only for this many steps.
FIRST_STEPS = 100_000
_GROWTH = 1.25


@dataclass(frozen=True, eq=False)
class Evidence:
    """One step's input, and the reward and the fitness that the functions gave in it."""

    before: Snapshot
    reward: Floats
    fitness: Floats


class Recorder(Protocol):
    """Receives a run's data. Ctrl-C can cut any call short, so each must be safe to repeat."""

    #: Whether `save` and `finish` want the last step's `Evidence`.
    wants_evidence: bool
    #: The shape of each observable that it holds already.
    observed_shapes: Mapping[str, tuple[int, ...]]

    def keep(
        self, step: int, state: State, observed: Mapping[str, Floats], trace: StepTrace | None
    ) -> None:
        """Takes the state after `step` steps, its observables, and that step's trace if any."""

    def add_summaries(self, after: int, columns: Mapping[str, NDArray[Any]]) -> None:
        """Takes the summaries of some steps that follow step number `after`."""

    def wants_save(self, taken: int) -> bool:
        """Whether to call `save` now."""

    def save(self, now: Snapshot, evidence: Evidence | None) -> None:
        """Takes the swarm. All that comes before it has been handed over."""

    def finish(self, status: Status, now: Snapshot, evidence: Evidence | None) -> Trace | None:
        """Takes the swarm for the last time, and returns the run, unless nothing of it was kept."""


class MemoryRecorder:
    """Keeps a run in arrays that grow with it."""

    wants_evidence = False

    def __init__(self, run: Trace, plan: Plan, *, mortal: bool) -> None:
        """`run` describes the run, and `mortal` says whether it could end early by dying out."""
        self._run, self._plan = run, plan
        self.observed_shapes: Mapping[str, tuple[int, ...]] = {}
        self._summary: dict[str, NDArray[Any]] = {}
        self._states: dict[str, NDArray[Any]] = {}
        self._observed: dict[str, NDArray[Any]] = {}
        self._traces: dict[int, StepTrace] = {}
        #: The steps that there is room for, and the rows that are filled.
        self._room = self._summarized = self._kept = 0
        self._make_room(min(len(run.planned), FIRST_STEPS) if mortal else len(run.planned))

    def keep(
        self, step: int, state: State, observed: Mapping[str, Floats], trace: StepTrace | None
    ) -> None:
        plan = self._plan
        self._make_room(step - plan.first)
        slot, rows = plan.slot(step), plan.slot(plan.first + self._room) + 1
        walkers = {} if plan.record == "summary" else vars(state)
        for arrays, values in (
            (self._states, {"steps": step, **walkers}),
            (self._observed, observed),
        ):
            for name, value in values.items():
                if len(arrays.get(name, ())) < rows:
                    _resize(arrays, name, rows, np.asarray(value))
                arrays[name][slot] = value
        if trace is not None:
            self._traces[step - plan.first - 1] = trace
        self._kept = slot + 1

    def add_summaries(self, after: int, columns: Mapping[str, NDArray[Any]]) -> None:
        start = after - self._plan.first
        stop = start + len(columns["step"])
        self._make_room(stop)
        for name, values in columns.items():
            if name not in self._summary or len(self._summary[name]) < stop:
                _resize(self._summary, name, self._room, np.empty(values.shape[1:], values.dtype))
            self._summary[name][start:stop] = values
        self._summarized = stop

    def wants_save(self, taken: int) -> bool:
        return False

    def save(self, now: Snapshot, evidence: Evidence | None) -> None:
        """Memory has no checkpoints."""

    def finish(self, status: Status, now: Snapshot, evidence: Evidence | None) -> Trace:
        recorded = Recorded(
            _trimmed(self._summary, self._summarized),
            _trimmed(self._states, self._kept),
            _trimmed(self._observed, self._kept),
            self._traces,
            self._plan.schedule,
        )
        return replace(self._run, status=status, best=now.best, recorded=recorded)

    def _make_room(self, steps: int) -> None:
        if steps <= self._room:
            return
        steps = min(len(self._run.planned), max(steps, int(_GROWTH * self._room)))
        have, need = (
            self._plan.memory(self._run.n, self._run.config.d, k) for k in (self._room, steps)
        )
        self._plan.require_memory(need - have, f"the trace of {steps} steps", "take fewer steps")
        self._room = steps


def _resize(arrays: dict[str, NDArray[Any]], name: str, rows: int, row: NDArray[Any]) -> None:
    if name in arrays:
        # Nothing else refers to the array, and the system can grow a large one without a copy.
        arrays[name].resize((rows, *row.shape), refcheck=False)
    else:
        arrays[name] = np.empty((rows, *row.shape), row.dtype)


def _trimmed(arrays: Mapping[str, NDArray[Any]], rows: int) -> dict[str, NDArray[Any]]:
    """A run that died early must not hold on to the room for all its steps."""
    return {
        name: read_only(array[:rows].copy() if 2 * _GROWTH * rows < len(array) else array[:rows])
        for name, array in arrays.items()
    }
