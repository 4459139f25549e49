"""The loop of a run, and the recorder that keeps it in memory."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._model.descriptions import describe_functions
from .._model.state import State
from .._model.step_trace import StepTrace
from .._model.trace import Level, Status, Trace
from .._util.arrays import integer, read_only
from .._util.progress import Progress, Show

if TYPE_CHECKING:
    from .swarm import Swarm

#: How long the engine runs before the progress bar and the recorder hear of it.
_SECONDS_PER_STRETCH = 0.1
#: Summaries wait in the engine until there are this many.
STEPS_BETWEEN_SUMMARIES = 1000


@dataclass(frozen=True)
class Plan:
    """A run from a swarm that has taken `first` steps until it has taken `last`."""

    first: int
    last: int
    record: Level
    every: int

    @classmethod
    def checked(cls, first: int, steps: Any, record: Any, every: Any) -> Plan:
        if record not in get_args(Level):
            raise ValueError(f'record must be "summary", "states" or "full", got {record!r}')
        return cls(first, first + integer("steps", steps, 0), record, integer("every", every, 1))

    @property
    def kept(self) -> int:
        """The number of states that a complete run keeps."""
        return 0 if self.record == "summary" else 1 - (self.first - self.last) // self.every

    def slot(self, step: int) -> int:
        """The index among the kept states of the state after `step` steps."""
        return -((self.first - step) // self.every)

    def last_kept(self, taken: int) -> int:
        """The last step up to `taken` whose state a complete run keeps."""
        return taken if taken == self.last else taken - (taken - self.first) % self.every

    def next_kept(self, taken: int) -> int:
        """The first step after `taken` whose state is kept, or else the last step."""
        if self.record == "summary":
            return self.last
        return min(self.last, self.last_kept(taken) + self.every)

    def memory(self, n: int, d: int) -> int:
        """The bytes that it takes to keep a complete run in memory."""
        # The summary is held twice while its parts are joined.
        needed = 2 * 8 * (10 + d) * (self.last - self.first) + self.kept * n * (16 * d + 1)
        if self.record == "full":
            needed += (self.kept - 1) * (2000 + n * int(_core.trace_bytes_per_row(d)))
        return needed

    def trace(self, swarm: Swarm, status: Status, metadata: dict[str, Any], *data: Any) -> Trace:
        """The trace of a swarm's run, from its summary, states and steps, or without them."""
        about = swarm.config, swarm.seed, _core.__version__, status, self.record, self.every
        return Trace(
            *about,
            *data,
            n=swarm.n,
            planned=range(self.first, self.last),
            best=swarm.best,
            functions=describe_functions(swarm),
            metadata=metadata,
        )


class Recorder(Protocol):
    """Where a run goes. Ctrl-C can cut any call short, so `keep` and `finish` bear repeating."""

    def keep(self, step: int, state: State, trace: StepTrace | None) -> None:
        """Takes the state after `step` steps, and that step's trace if it was recorded."""

    def sync(self) -> None:
        """Is told that the swarm has moved on, and that all it should keep so far is kept."""

    def finish(self, status: Status) -> Trace:
        """Takes the remaining summaries, and returns the run."""


class MemoryRecorder:
    """Keeps a run in arrays."""

    def __init__(self, swarm: Swarm, plan: Plan, metadata: dict[str, Any]) -> None:
        n, d = swarm.n, swarm.config.d
        try:
            _core.require_memory(plan.memory(n, d), f"the trace of {plan.last - plan.first} steps")
        except MemoryError as error:
            less = 'Record less with record="summary" or record="states", keep fewer states with '
            advice = "Write" if plan.record == "summary" else f"{less}every=, write"
            raise MemoryError(
                f"{error}. {advice} to disk with store=, or take fewer steps"
            ) from None
        self._swarm, self._plan, self._metadata, self._count = swarm, plan, metadata, 0
        #: Stretches of the summary, by the step that each follows.
        self._summaries: dict[int, dict[str, NDArray[Any]]] = {}
        self._summarized = plan.first
        self._traces: dict[int, StepTrace] = {}
        self._states: dict[str, NDArray[Any]] = {
            "steps": np.empty(plan.kept, np.int64),
            "x": np.empty((plan.kept, n, d)),
            "v": np.empty((plan.kept, n, d)),
            "alive": np.empty((plan.kept, n), np.bool_),
        }

    def keep(self, step: int, state: State, trace: StepTrace | None) -> None:
        if (slot := self._plan.slot(step)) < self._count:
            return
        for array, value in zip(self._states.values(), (step, *vars(state).values()), strict=True):
            array[slot] = value
        if trace is not None:
            self._traces[step - self._plan.first - 1] = trace
        self._count = slot + 1

    def sync(self) -> None:
        if self._swarm.steps_taken >= self._summarized + STEPS_BETWEEN_SUMMARIES:
            self._summarize()

    def finish(self, status: Status) -> Trace:
        if self._swarm.steps_taken > self._summarized or not self._summaries:
            self._summarize()
        parts = list(self._summaries.values())
        summary = {name: read_only(np.concatenate([p[name] for p in parts])) for name in parts[0]}
        states = {name: read_only(array[: self._count]) for name, array in self._states.items()}
        return self._plan.trace(self._swarm, status, self._metadata, summary, states, self._traces)

    def _summarize(self) -> None:
        self._summaries[self._summarized] = self._swarm._engine.summaries(self._summarized)
        self._summarized = self._swarm.steps_taken


def drive(
    swarm: Swarm,
    plan: Plan,
    recorder: Recorder,
    progress: Show,
    callback: Callable[[Swarm], object] | None,
) -> Trace:
    """Steps a swarm to the end of a plan. After an exception, `swarm.partial_trace` has the run."""
    engine, stopped = swarm._engine, False

    def keep() -> None:
        if plan.record != "summary":
            taken = engine.steps_taken
            step = engine.trace() if taken > plan.first else None
            trace = None if step is None else StepTrace._from_engine(step, swarm.config.d)
            recorder.keep(taken, swarm.state, trace)

    try:
        if engine.steps_taken == plan.first:
            keep()
        with Progress(plan.last - plan.first, progress) as bar:
            while (taken := engine.steps_taken) < plan.last and not (stopped or engine.extinct):
                target = plan.next_kept(taken)
                if unrecorded := target - taken - (plan.record == "full"):
                    engine.advance(1 if callback else unrecorded, _SECONDS_PER_STRETCH)
                else:
                    engine.step(None, True)
                if engine.steps_taken == target:
                    keep()
                recorder.sync()
                bar.reach(engine.steps_taken - plan.first)
                stopped = callback is not None and _is_true(callback(swarm))
        keep()
        return recorder.finish(
            "extinct" if engine.extinct else "stopped" if stopped else "completed"
        )
    except BaseException:
        # A disk that is still full must not hide the exception on its way up.
        with suppress(OSError):
            keep()
        swarm.partial_trace = recorder.finish("interrupted")
        raise
    finally:
        # This frees what the engine has held for the recorder.
        engine.summaries(engine.steps_taken)


def check_callback(callback: object) -> None:
    if not (callback is None or callable(callback)):
        raise TypeError(f"callback must be callable, got {callback!r}")


def checked_metadata(metadata: object) -> dict[str, Any]:
    """A copy of a run's metadata, as a store will give it back."""
    if metadata is None:
        return {}
    if not isinstance(metadata, Mapping):
        raise TypeError(f"metadata must be a mapping, got {metadata!r}")

    def plain(value: object) -> object:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        raise TypeError(f"metadata must hold strings, numbers, lists and dicts, got {value!r}")

    copy: dict[str, Any] = json.loads(json.dumps(dict(metadata), default=plain))
    return copy


def _is_true(answer: object) -> bool:
    """Only True stops a run, not whatever else a callback happens to return."""
    return answer is True or answer is np.True_
