"""A single run from its first leg to its last, with its progress bar and its recorder."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from .. import _core
from .._model.step_trace import StepTrace
from .._model.trace import Trace
from .._util.progress import Progress, Show
from .batch import EXTINCT, UNFINISHED
from .driver import Legs
from .plan import Plan
from .recorders import Recorder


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
        pauses = iter(recorder.pauses)
        with Progress(plan.last - plan.first, progress) as bar:
            while True:
                leg = self._legs.run(next(pauses, plan.last), recorder.seconds_a_batch, stops)
                if leg.errors:
                    raise leg.errors[0]
                bar.reach(self._engine.steps_taken - plan.first)
                if leg.stopped or leg.status[0] != UNFINISHED:
                    break
        if leg.status[0] == EXTINCT:
            trace = recorder.finish("extinct")
        else:
            trace = recorder.finish("stopped" if leg.stopped else "completed")
        assert trace is not None
        return trace

    def abandon(self) -> Trace | None:
        """What was recorded before an exception, which nothing here may hide."""
        with suppress(Exception):
            self._legs.break_off()
        with suppress(Exception):
            return self._recorder.finish("interrupted")
        return None
