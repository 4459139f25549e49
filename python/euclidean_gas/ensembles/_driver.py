"""Hands replicas to the engine, in this process or in a worker."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._model.config import GasConfig
from .._model.functions import Functions
from .._model.state import Snapshot, State
from .._model.step_trace import StepTrace
from .._model.trace import Level
from .._run.plan import Observer, Plan
from .._util.arrays import Floats, Ints, read_only
from ._batch import FAILED, UNFINISHED, Batch, Failure

#: The most that one thread keeps of states and traces before they are handed over.
_BYTES_A_BATCH = 1 << 25
#: Observables are taken afterwards, which must not hold up the next checkpoint for long.
_OBSERVED_A_BATCH = 4096


class Work(NamedTuple):
    """Replicas of one N and d to run, in order."""

    size: tuple[int, int]
    replicas: Ints
    points: Ints
    seeds: Sequence[int]
    #: For each an index into `snapshots`, or -1 for the engine's uniform start.
    start: Ints
    snapshots: list[Snapshot]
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
    n: int
    point: Ints
    seeds: Sequence[int]
    start: Ints
    snapshots: list[Snapshot]
    confined: bool


class _Limits(NamedTuple):
    steps: int
    record: Level
    every: int
    schedule: _core.Schedule | None
    threads: int | None
    seconds: float
    states: int


@dataclass(frozen=True, eq=False)
class Driver:
    """All that a worker needs besides its `Work`."""

    #: For each point.
    configs: tuple[GasConfig, ...]
    functions: tuple[Functions, ...]
    plan: Plan
    #: Whether walkers that start outside the domain begin dead.
    confined: bool

    def run(self, work: Work, threads: int | None, seconds: float) -> Outcome:
        """Runs replicas for about so many seconds, and pauses those that are then under way."""
        plan, (n, d) = self.plan, work.size
        used, point = np.unique(work.points, return_inverse=True)
        configs = [self.configs[k] for k in used]
        landscapes = [self.functions[k].engine() for k in used]
        engines = [config.engine for config in configs]
        jobs = _Jobs(
            engines, landscapes, n, point, work.seeds, work.start, work.snapshots, self.confined
        )

        record: Level = "states" if plan.record == "summary" and plan.observe else plan.record
        row_bytes = 16 * d + 1 + (record == "full") * int(_core.trace_bytes_per_row(d))
        states = min(
            _BYTES_A_BATCH // (n * row_bytes), _OBSERVED_A_BATCH if plan.observe else 1 << 30
        )
        limits = _Limits(
            work.steps, record, plan.every, plan.engine_schedule, threads, seconds, states
        )
        done = _core.run_replicas(jobs, limits)

        batches, interruption = [], done["interruption"]
        for fields in done["batches"]:
            batches.append(batch := self._batch(work, fields))
            for position, error in fields["errors"].items():
                if isinstance(error, KeyboardInterrupt):
                    batch.status[position], interruption = UNFINISHED, error
                else:
                    batch.failures[int(batch.replica[position])] = Failure.of(error)
            if plan.observe:
                self._observe(batch)
            if plan.record == "summary":
                batch.walkers = {}
        paused = [batch.replica[batch.status == UNFINISHED] for batch in batches]
        return Outcome(
            batches, np.concatenate([*paused, work.replicas[done["begun"] :]]), interruption
        )

    def _batch(self, work: Work, fields: Mapping[str, Any]) -> Batch:
        replica, walkers = work.replicas[fields["job"]], dict(fields["states"])
        trace_count = np.zeros(len(replica), np.int64)
        trace_count[list(fields["traces"])] = list(map(len, fields["traces"].values()))
        steps = (step for own in fields["traces"].values() for step in own)
        same = (
            "first",
            "last",
            "status",
            "best_step",
            "best_value",
            "best_x",
            "state_count",
            "summary",
        )
        return Batch(
            size=work.size,
            replica=replica,
            **{name: fields[name] for name in same},
            trace_count=trace_count,
            kept_steps=walkers.pop("steps"),
            walkers={name: read_only(array) for name, array in walkers.items()},
            traces=[StepTrace.from_engine(step, work.size[1]) for step in steps],
            snapshots={
                int(replica[position]): Snapshot.from_dict(snapshot)
                for position, snapshot in fields["snapshots"].items()
                if snapshot["steps_taken"] > 0
            },
        )

    def _observe(self, batch: Batch) -> None:
        """Takes the observables of a batch's states. A replica fails if one of them does."""
        observer, rows = Observer(self.plan.observe, {}), len(batch.kept_steps)
        x, v, alive = (batch.walkers[name] for name in ("x", "v", "alive"))
        # The state at which a replica died or failed is no part of any average.
        wanted = (self.plan.is_kept(batch.kept_steps) & alive.any(axis=1)).tolist()
        stretches = zip(batch.state_starts.tolist(), batch.state_count.tolist(), strict=True)
        observed: dict[str, Floats] = batch.observed
        for position, (start, count) in enumerate(stretches):
            try:
                for row in filter(wanted.__getitem__, range(start, start + count)):
                    for name, value in observer(State(x[row], v[row], alive[row])).items():
                        if name not in observed:
                            observed[name] = np.full((rows, *observer.shapes[name]), np.nan)
                        observed[name][row] = value
            except (Exception, SystemExit) as error:
                replica = int(batch.replica[position])
                batch.status[position] = FAILED
                batch.failures[replica] = Failure.of(error)
                # It has run ahead of its observables, so it can only start over.
                batch.snapshots.pop(replica, None)


def trial(samples: list[Work], driver: Driver) -> bytes:
    """A digest of what the functions give in some first steps."""
    digest = sha256()
    for work in samples:
        for batch in driver.run(work, 1, np.inf).batches:
            for column in (*batch.summary.values(), *batch.observed.values(), batch.status):
                digest.update(column.tobytes())
    return digest.digest()
