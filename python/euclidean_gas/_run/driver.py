"""Has the engine run replicas, or a single swarm, and yields what they did as batches.

Both go through the engine's one loop, which keeps the states and calls the `Observer` as it goes.
The engine leaves its batches in a list, so that Ctrl-C cannot drop one on its way here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import _core
from .._model.config import GasConfig
from .._model.functions import Functions, as_called
from .._model.schema import row_bytes
from .._model.step_trace import StepTrace
from .._util.arrays import Ints
from .batch import UNFINISHED, Batch
from .observer import Observer, Shape
from .plan import Plan

#: The most that one thread keeps of replicas' states and traces before they are handed over.
_BYTES_A_BATCH = 1 << 25
#: The same for the walkers of a single swarm. They are copied at once, while they are in the cache.
_BYTES_A_LEG = 1 << 21
_NO_LIMIT = 1 << 30


class Work(NamedTuple):
    """Replicas of one N and d to run, in order."""

    size: tuple[int, int]
    replicas: Ints
    points: Ints
    seeds: Sequence[int]
    #: For each an index into `snapshots`, or -1 for the engine's uniform start.
    start: Ints
    snapshots: list[_core.Snapshot]
    #: The step at which they are complete.
    steps: int


class Outcome(NamedTuple):
    """The `batches` that were run, the replicas that are `left`, and what interrupted the work."""

    batches: list[Batch]
    left: Ints
    interruption: BaseException | None


class _Jobs(NamedTuple):
    configs: list[_core.Config]
    landscapes: list[_core.Landscape]
    schedule: _core.Schedule | None
    together: bool
    shared_rows: int
    n: int
    point: Ints
    seeds: Sequence[int]
    start: Ints
    snapshots: list[_core.Snapshot]
    confined: bool


class _Limits(NamedTuple):
    seconds: float
    states: int


@dataclass(frozen=True, eq=False)
class Driver:
    """Runs replicas. It is all that a worker needs besides its `Work`."""

    #: For each point.
    configs: tuple[GasConfig, ...]
    functions: tuple[Functions, ...]
    plan: Plan
    #: Whether walkers that start outside the domain begin dead.
    confined: bool
    #: Whether batched functions may get the rows of many replicas, and how many rows at most.
    together: bool
    shared_rows: int

    def run(self, work: Work, threads: int | None, seconds: float) -> Outcome:
        """Runs replicas for about so many seconds, and pauses those that are then under way."""
        plan, (n, d) = self.plan, work.size
        observer = Observer(plan.observe, self.shared_rows)
        kept_bytes = row_bytes("kept", n, d)
        if plan.record == "full":
            kept_bytes += n * int(_core.trace_bytes_per_row(d))
        limits = _limits(plan, seconds, _BYTES_A_BATCH // kept_bytes)
        engine_plan = _engine_plan(plan, work.steps, observer)
        done: list[_core.Batch] = []
        begun, interruption = 0, None
        try:
            begun = _core.run_replicas(self._jobs(work), engine_plan, limits, threads, done)
        except BaseException as error:
            interruption = error
        batches = [self._batch(raw, work, observer) for raw in done]
        paused = [batch.replica[batch.status == UNFINISHED] for batch in batches]
        left = np.concatenate([*paused, work.replicas[begun:]])
        return Outcome(batches, left, interruption)

    @cached_property
    def _called(self) -> dict[Functions, Functions]:
        return as_called(self.functions, self.together, self.shared_rows)

    def _jobs(self, work: Work) -> _Jobs:
        used, point = np.unique(work.points, return_inverse=True)
        return _Jobs(
            configs=[self.configs[k].engine for k in used],
            landscapes=[self._called[self.functions[k]].engine() for k in used],
            schedule=self.plan.engine_schedule,
            together=self.together,
            shared_rows=self.shared_rows,
            n=work.size[0],
            point=point,
            seeds=work.seeds,
            start=work.start,
            snapshots=work.snapshots,
            confined=self.confined,
        )

    def _batch(self, raw: _core.Batch, work: Work, observer: Observer) -> Batch:
        replica = work.replicas[raw.job]
        # Any other replica can only start over, since a snapshot has no room for observables.
        can_go_on = ((raw.last > 0) & ~raw.unobserved).tolist()
        numbers = replica.tolist()
        snapshots = {numbers[k]: now for k, now in raw.snapshots.items() if can_go_on[k]}
        return Batch.from_engine(raw, work.size, replica, _shapes(self.plan, observer), snapshots)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_called"}


class Legs:
    """Runs a single swarm, a leg at a time. Each leg is a batch with one stretch, of replica 0."""

    def __init__(
        self,
        engine: _core.Swarm,
        d: int,
        plan: Plan,
        shapes: Mapping[str, Shape],
        last_step: StepTrace | None,
        take: Callable[[Batch], None],
    ) -> None:
        """`take` gets each batch, and may get one twice if Ctrl-C cuts it short. The other
        arguments are those of `Observer`."""
        self._engine, self._plan, self._take = engine, plan, take
        self._size = engine.n, d
        self._most_states = _BYTES_A_LEG // row_bytes("kept", *self._size)
        self._observer = Observer(plan.observe, engine.n, shapes, last_step)
        self._engine_plan = _engine_plan(plan, plan.last, self._observer)
        self._pending: list[_core.Batch] = []

    def run(self, until: int, seconds: float, stops: Callable[[], bool] | None) -> _core.Batch:
        """Goes on for about so long, or to step `until`. `stops` is asked after each step."""
        limits = _limits(self._plan, seconds, self._most_states)
        self._engine.run_leg(self._engine_plan, limits, until, stops, self._pending)
        leg = self._pending[0]
        self._hand_over()
        return leg

    def break_off(self) -> None:
        """Hands over all that is left, with the swarm's last state."""
        self._hand_over()
        self._engine.run_leg(self._engine_plan, None, 0, None, self._pending)
        self._hand_over()

    def _hand_over(self) -> None:
        for raw in self._pending:
            shapes = _shapes(self._plan, self._observer)
            snapshots = {0: self._engine.snapshot()}
            self._take(Batch.from_engine(raw, self._size, raw.job, shapes, snapshots))
        self._pending.clear()


def _engine_plan(plan: Plan, last: int, observer: Observer) -> _core.Plan:
    called = observer if plan.observe else None
    return _core.Plan(plan.first, last, plan.record, plan.every, called, observer.needs_traces)


def _limits(plan: Plan, seconds: float, states: int) -> _Limits:
    return _Limits(seconds, _NO_LIMIT if plan.record == "summary" else states)


def _shapes(plan: Plan, observer: Observer) -> dict[str, Shape | None]:
    return {name: observer.shapes.get(name) for name in plan.observe}
