"""The loop of a run, and the recorder that keeps it in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import integer, read_only
from ._progress import Progress
from .state import State
from .step_trace import StepTrace
from .trace import Level, Status, Trace

if TYPE_CHECKING:
    from .swarm import Swarm

#: How long the engine runs before the progress bar and the recorder hear of it.
_SECONDS_PER_STRETCH = 0.1


@dataclass(frozen=True)
class Plan:
    """A run from a swarm that has taken `first` steps until it has taken `last`."""

    first: int
    last: int
    record: Level
    every: int

    @classmethod
    def checked(cls, first: int, steps: Any, record: Any, every: Any) -> "Plan":
        if record not in get_args(Level):
            raise ValueError(f'record must be "summary", "states" or "full", got {record!r}')
        return cls(first, first + integer("steps", steps, 0), record, integer("every", every, 1))

    @property
    def kept(self) -> int:
        """The number of states that a complete run keeps."""
        return 0 if self.record == "summary" else 1 - (self.first - self.last) // self.every

    def next_kept(self, taken: int) -> int:
        """The first step after `taken` whose state is kept, or else the last step."""
        if self.record == "summary":
            return self.last
        return min(self.last, taken + self.every - (taken - self.first) % self.every)


class Recorder(Protocol):
    """Where a run goes."""

    def keep(self, step: int, state: State, trace: StepTrace | None) -> None:
        """Takes the state after `step` steps, and that step's trace if it was recorded."""

    def sync(self) -> None:
        """Is told that the swarm has moved on, and that all it should keep so far is kept."""

    def finish(self, status: Status) -> Trace:
        """Takes the remaining summaries, and returns the run."""


class MemoryRecorder:
    """Keeps a run in arrays."""

    def __init__(self, swarm: "Swarm", plan: Plan) -> None:
        n, d = swarm.n, swarm.config.d
        # The summary is held twice while its parts are joined.
        needed = 2 * 8 * (10 + d) * (plan.last - plan.first) + plan.kept * n * (16 * d + 1)
        if plan.record == "full":
            needed += (plan.kept - 1) * (2000 + n * int(_core.trace_bytes_per_row(d)))
        try:
            _core.require_memory(needed, f"the trace of {plan.last - plan.first} steps")
        except MemoryError as error:
            raise MemoryError(
                f'{error}. Record less with record="summary" or record="states", keep fewer '
                "states with every=, write to disk with store=, or take fewer steps"
            ) from None
        self._swarm, self._plan, self._count = swarm, plan, 0
        self._summaries: list[dict[str, NDArray[Any]]] = []
        self._unsummarized = plan.first
        self._traces: dict[int, StepTrace] = {}
        self._states: dict[str, NDArray[Any]] = {
            "steps": np.empty(plan.kept, np.int64),
            "x": np.empty((plan.kept, n, d)),
            "v": np.empty((plan.kept, n, d)),
            "alive": np.empty((plan.kept, n), np.bool_),
        }

    def keep(self, step: int, state: State, trace: StepTrace | None) -> None:
        for array, value in zip(self._states.values(), (step, *vars(state).values()), strict=True):
            array[self._count] = value
        if trace is not None:
            self._traces[step - self._plan.first - 1] = trace
        self._count += 1

    def sync(self) -> None:
        if self._swarm.steps_taken >= self._unsummarized + 1000:
            self._summaries.append(self._swarm._engine.take_summaries())
            self._unsummarized = self._swarm.steps_taken

    def finish(self, status: Status) -> Trace:
        swarm, plan = self._swarm, self._plan
        parts = [*self._summaries, swarm._engine.take_summaries()]
        summary = {name: read_only(np.concatenate([p[name] for p in parts])) for name in parts[0]}
        states = {name: read_only(array[: self._count]) for name, array in self._states.items()}
        about = swarm.config, swarm.seed, _core.__version__, status, plan.record, plan.every
        return Trace(*about, summary, states, self._traces)


def drive(
    swarm: "Swarm",
    plan: Plan,
    recorder: Recorder,
    progress: bool | None,
    callback: Callable[["Swarm"], object] | None,
) -> Trace:
    """Steps a swarm to the end of a plan. After an exception, `swarm.partial_trace` has the run."""
    engine, status, kept = swarm._engine, None, swarm.steps_taken
    engine.take_summaries()

    def keep(trace: StepTrace | None) -> None:
        nonlocal kept
        if plan.record != "summary":
            recorder.keep(engine.steps_taken, swarm.state, trace)
        kept = engine.steps_taken

    def finish(status: Status) -> Trace:
        if kept != engine.steps_taken:
            keep(None)
        return recorder.finish(status)

    try:
        if kept == plan.first:
            keep(None)
        with Progress(plan.last - plan.first, progress) as bar:
            while (taken := engine.steps_taken) < plan.last and not (status or engine.extinct):
                target, trace = plan.next_kept(taken), None
                unrecorded = target - taken - (plan.record == "full")
                if unrecorded:
                    engine.advance(1 if callback else unrecorded, _SECONDS_PER_STRETCH)
                else:
                    trace = StepTrace._from_engine(engine.step(None, True), swarm.config.d)
                if engine.steps_taken == target:
                    keep(trace)
                recorder.sync()
                bar.reach(engine.steps_taken - plan.first)
                if callback and _is_true(callback(swarm)):
                    status = "stopped"
    except BaseException:
        swarm.partial_trace = finish("interrupted")
        raise
    return finish("extinct" if engine.extinct else "stopped" if status else "completed")


def _is_true(answer: object) -> bool:
    """Only True stops a run, not whatever else a callback happens to return."""
    return answer is True or answer is np.True_
