"""A single run from its first leg to its last, with its progress bar and its recorder."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from .. import _core
from .._model.step_trace import StepTrace
from .._model.trace import Status, Trace
from .._util.progress import Progress, Show
from .batch import COMPLETED, EXTINCT
from .driver import Legs
from .plan import Plan
from .recorders import Recorder

_ENDINGS: dict[int, Status] = {COMPLETED: "completed", EXTINCT: "extinct"}


class Run:
    """Steps an engine to the end of a plan, and hands its batches to a recorder."""

    def __init__(
        self,
        engine: _core.Swarm,
        d: int,
        plan: Plan,
        recorder: Recorder,
        last_step: StepTrace | None,
    ) -> None:
        self._engine, self._plan, self._recorder = engine, plan, recorder
        self._legs = Legs(engine, d, plan, recorder.observed_shapes, last_step, recorder.add)

    def to_end(self, progress: Show, stops: Callable[[], bool] | None) -> Trace:
        """`stops` is asked after every step."""
        plan, recorder = self._plan, self._recorder
        # A store has the start before the first step is taken, and before the bar hears of it.
        status = self._leg(self._engine.steps_taken, stops) if recorder.saves_start else None
        with Progress(plan.last - plan.first, progress) as bar:
            while status is None:
                # A run's first step goes alone, so that the recorder can have its evidence.
                is_alone = recorder.wants_evidence and self._engine.steps_taken == plan.first
                status = self._leg(plan.first + 1 if is_alone else plan.last, stops)
                bar.reach(self._engine.steps_taken - plan.first)
        trace = recorder.finish(status)
        assert trace is not None
        return trace

    def _leg(self, until: int, stops: Callable[[], bool] | None) -> Status | None:
        """Takes one leg, and returns the run's status if that has ended it."""
        leg = self._legs.run(until, self._recorder.seconds_a_batch, stops)
        if errors := leg.errors:
            raise errors[0]
        return "stopped" if leg.stopped else _ENDINGS.get(leg.status.item())

    def abandon(self) -> Trace | None:
        """What was recorded before an exception, which nothing here may hide."""
        with suppress(Exception):
            self._legs.break_off()
        with suppress(Exception):
            return self._recorder.finish("interrupted")
        return None
