"""Where a single run goes: the interface, and the recorder that keeps it in memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from .._model.trace import Status, Trace
from .batch import Batch
from .plan import Plan
from .recording import Recording

#: How long the engine runs before the progress bar and the recorder hear of it.
SECONDS_A_BATCH = 0.1
#: A run may die out at any time, so at first it needs room only for this many steps.
FIRST_STEPS = 100_000
_GROWTH = 1.25


class Recorder(Protocol):
    """Receives a run's batches. Each has the swarm's snapshot, and any may be the last."""

    #: Whether a batch is to have the `Evidence` of its last step.
    wants_evidence: bool
    #: The shape of each observable that it holds already.
    observed_shapes: Mapping[str, tuple[int, ...]]
    #: Whether it holds the swarm's present state already, which is then not kept or observed again.
    has_present_state: bool
    #: Whether its first batch is to end before any step is taken.
    saves_start: bool
    #: About how long the engine runs for a batch.
    seconds_a_batch: float

    def add(self, batch: Batch) -> None:
        """Ctrl-C can cut this short, so it must be safe to repeat."""

    def finish(self, status: Status) -> Trace | None:
        """Returns the run, unless nothing of it was kept."""


class MemoryRecorder:
    """Keeps a run in arrays that grow with it."""

    wants_evidence = has_present_state = saves_start = False
    seconds_a_batch = SECONDS_A_BATCH

    def __init__(self, run: Trace, plan: Plan, *, mortal: bool) -> None:
        """`run` describes the run, and `mortal` says whether it could end early by dying out."""
        self._run, self._plan = run, plan
        self.observed_shapes: Mapping[str, tuple[int, ...]] = {}
        self._recording = Recording(plan, dict.fromkeys(plan.observe, ()))
        self._make_room(min(len(run.planned), FIRST_STEPS) if mortal else len(run.planned))

    def add(self, batch: Batch) -> None:
        stretch = batch.stretch(0)
        self._make_room(stretch.last - self._plan.first)
        self._recording.add(stretch)

    def finish(self, status: Status) -> Trace:
        recording = self._recording
        return replace(self._run, status=status, best=recording.best, recorded=recording.recorded())

    def _make_room(self, steps: int) -> None:
        room = self._recording.room
        if steps <= room:
            return
        steps = min(len(self._run.planned), max(steps, int(_GROWTH * room)))
        n, d = self._run.n, self._run.config.d
        more = self._plan.memory(n, d, steps) - self._plan.memory(n, d, room)
        self._plan.require_memory(more, f"the trace of {steps} steps", "take fewer steps")
        self._recording.room = steps
