"""The loop of a run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._model.state import Snapshot, State
from .._model.step_trace import StepTrace
from .._model.trace import Status, Trace
from .._util.progress import Progress, Show
from .plan import Observer, Plan
from .recorders import Evidence, Recorder

#: How long the engine runs before the progress bar and the recorder hear of it.
_SECONDS_PER_STRETCH = 0.1
#: Summaries wait in the engine until there are this many.
_STEPS_BETWEEN_SUMMARIES = 1000


class Run:
    """Steps an engine to the end of a plan, and hands what it gives to a recorder."""

    def __init__(self, engine: _core.Swarm, d: int, plan: Plan, recorder: Recorder) -> None:
        self._engine, self._d, self._plan, self._recorder = engine, d, plan, recorder
        self._observer = Observer(plan.observe, recorder.observed_shapes)
        self._summarized = engine.steps_taken
        #: The last step whose state was handed over.
        self._kept = -1

    def to_end(self, progress: Show, stops: Callable[[], bool] | None) -> Trace:
        """`stops` is asked after every step."""
        engine, plan, stopped = self._engine, self._plan, False
        if plan.is_kept(engine.steps_taken):
            self._keep()
        self._save_if_wanted()
        with Progress(plan.last - plan.first, progress) as bar:
            while (taken := engine.steps_taken) < plan.last and not (stopped or engine.extinct):
                target = plan.next_kept(taken)
                if unrecorded := target - taken - (plan.record == "full"):
                    # A run's first step goes alone, so that the recorder can have its evidence.
                    alone = stops is not None or (
                        taken == plan.first and self._recorder.wants_evidence
                    )
                    engine.advance(1 if alone else unrecorded, _SECONDS_PER_STRETCH)
                else:
                    engine.step(None, True)
                if engine.steps_taken == target:
                    self._keep()
                self._save_if_wanted()
                bar.reach(engine.steps_taken - plan.first)
                stopped = stops is not None and stops()
        self._keep()
        trace = self._finish("extinct" if engine.extinct else "stopped" if stopped else "completed")
        assert trace is not None
        return trace

    def abandon(self) -> Trace | None:
        """What was recorded before an exception, which nothing here may hide."""
        with suppress(Exception):
            try:
                self._keep()
            except Exception:
                self._keep(self._observer.missing())
        with suppress(Exception):
            return self._finish("interrupted")
        return None

    def _keep(self, observed: Mapping[str, Any] | None = None) -> None:
        taken = self._engine.steps_taken
        if not self._plan.keeps or taken == self._kept:
            return
        state = State(**self._engine.state())
        step = self._engine.trace() if self._plan.record == "full" else None
        trace = None if step is None else StepTrace.from_engine(step, self._d)
        self._recorder.keep(taken, state, observed or self._observer(state), trace)
        self._kept = taken

    def _save_if_wanted(self) -> None:
        taken = self._engine.steps_taken
        wanted = self._recorder.wants_save(taken)
        if wanted or taken >= self._summarized + _STEPS_BETWEEN_SUMMARIES:
            self._summarize()
        if wanted:
            self._recorder.save(*self._present())

    def _finish(self, status: Status) -> Trace | None:
        self._summarize()
        return self._recorder.finish(status, *self._present())

    def _summarize(self) -> None:
        after = self._summarized
        self._recorder.add_summaries(after, as_summary(after, self._engine.summaries(after)))
        self._summarized = self._engine.steps_taken

    def _present(self) -> tuple[Snapshot, Evidence | None]:
        now = Snapshot.from_dict(self._engine.snapshot())
        fields = self._engine.evidence()
        if fields is None:
            return now, None
        return now, Evidence(Snapshot.from_dict(fields.pop("before")), **fields)


def as_summary(after: int, columns: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """The engine's columns of the steps that follow step number `after`, as a trace has them."""
    steps = np.arange(after + 1, after + 1 + len(columns["cloned"]))
    wide = {name: c.astype(np.int64) if c.dtype.kind == "i" else c for name, c in columns.items()}
    return {"step": steps, **wide}
