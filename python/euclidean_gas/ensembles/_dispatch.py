"""Feeds replicas to the driver, here or on workers, and collects whatever becomes of them."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from typing import Self

import numpy as np

from .. import _core
from .._run.batch import FAILED, Batch, Failure
from .._run.driver import Driver, Outcome, Work
from .._util.arrays import Ints
from .._util.processes import Courier, Processes, Reply, WorkerError, check_executor, worker_count
from ._design import Design
from ._table import Table

#: How long the engine runs before the caller hears of it: here, and on a worker.
_SECONDS_HERE, _SECONDS_ON_A_WORKER = 0.25, 2.0
#: The workers that an executor is taken to have, if the user does not say.
_ASSUMED_WORKERS = 256
#: The replicas that are offered to the engine at once: at first, and at the most.
_FIRST_OFFER, _LARGEST_OFFER = 256, 1 << 16
#: The most coordinates of starts that are prepared for one offer.
_STARTING_COORDINATES = 1 << 22


@dataclass(frozen=True)
class Where:
    """The arguments `workers` and `executor`, checked."""

    workers: int | None
    executor: Executor | None

    def __post_init__(self) -> None:
        check_executor(self.executor)
        if self.workers is not None:
            vars(self)["workers"] = worker_count(self.workers)


@dataclass
class _Backlog:
    """The replicas that workers have yet to run.

    A worker that dies takes other tasks with it. Their replicas become `suspects`, which are halved
    and run one task at a time, until the replica to blame is found.
    """

    queue: deque[Ints]
    pending: dict[Future[Reply], Work] = field(default_factory=dict)
    suspects: deque[Ints] = field(default_factory=deque)
    runs_a_suspect: bool = False


class Dispatcher:
    """Runs the replicas of a design. Use it in a ``with`` block, which ends any processes."""

    def __init__(self, design: Design, where: Where) -> None:
        self.design, self._where = design, where
        self._driver = Driver(
            configs=tuple(point.config for point in design.outline.points),
            functions=design.functions,
            plan=design.plan,
            confined="x" in design.laws,
            together=design.together,
            shared_rows=design.shared_rows,
        )
        self._courier: Courier[Driver] | None = None
        self._offer = _FIRST_OFFER

    def run(self, table: Table, replicas: Ints, steps: int, report: Callable[[], None]) -> None:
        """Takes replicas to step number `steps`. `report` is called as the table grows."""
        queue = deque([replicas] if len(replicas) else [])
        executor, workers = self._where.executor, self._where.workers
        if executor is None and not (self.design.runs_python and (workers or 1) > 1):
            while queue:
                if work := self._work(table, self._take(queue, self._offered(queue)), steps):
                    self._settle(table, queue, work, self._driver.run(work, workers, _SECONDS_HERE))
                report()
        elif queue:
            self._run_on_workers(table, queue, steps, report)

    def _run_on_workers(
        self, table: Table, queue: deque[Ints], steps: int, report: Callable[[], None]
    ) -> None:
        courier = self._courier = self._courier or self._make_courier()
        backlog = _Backlog(queue)
        try:
            while backlog.queue or backlog.suspects or backlog.pending:
                for work in self._next_tasks(table, backlog, steps):
                    backlog.pending[self._submit(courier, work)] = work
                wait(backlog.pending, timeout=0.1, return_when=FIRST_COMPLETED)
                # What wait returns leaves out the futures that a shutdown cancelled.
                for future in [future for future in backlog.pending if future.done()]:
                    self._receive(table, backlog, courier, future)
                report()
        finally:
            if not isinstance(courier, Processes):
                for future in backlog.pending:
                    future.cancel()

    def _next_tasks(self, table: Table, backlog: _Backlog, steps: int) -> Iterator[Work]:
        """Enough to keep the workers busy, or one suspect once they are all idle."""
        queue, suspects = backlog.queue, backlog.suspects
        if suspects or backlog.runs_a_suspect:
            if not backlog.pending and (work := self._work(table, suspects.popleft(), steps)):
                backlog.runs_a_suspect = True
                yield work
            return
        most = 2 * (self._where.workers or _ASSUMED_WORKERS)
        while queue and len(backlog.pending) < most:
            share = math.ceil(sum(map(len, queue)) / most)
            replicas = self._take(queue, min(share, self._offered(queue)))
            if work := self._work(table, replicas, steps):
                yield work

    def _receive(
        self, table: Table, backlog: _Backlog, courier: Courier[Driver], future: Future[Reply]
    ) -> None:
        work, error = backlog.pending.pop(future), _error(future)
        ran_alone, backlog.runs_a_suspect = backlog.runs_a_suspect, False
        if error is None:
            self._settle(table, backlog.queue, work, courier.accept(future.result()))
            return
        if isinstance(error, WorkerError | KeyboardInterrupt):
            raise error
        if ran_alone and (len(work.replicas) == 1 or isinstance(future, _Refused)):
            table.add(_failed(table, work.size, work.replicas, error))
        else:
            backlog.suspects.extend(half for half in np.array_split(work.replicas, 2) if len(half))
        if isinstance(courier, Processes):
            courier.stop(kill=True)

    def _make_courier(self) -> Courier[Driver]:
        """Its trial is one step of the smallest point that has each set of functions."""
        outline, table = self.design.outline, Table(self.design.outline)
        by_cost = sorted(range(len(outline.points)), key=lambda k: -outline.points[k].n)
        smallest = {self.design.functions[k]: k * len(outline.seeds) for k in by_cost}
        works = (self._work(table, np.array([k]), min(1, outline.steps)) for k in smallest.values())
        first_steps = partial(_trial, [work for work in works if work])
        named = {f"functions[{k}]": functions for k, functions in enumerate(smallest)}
        functions = {**named, **self.design.plan.observe}
        if self._where.executor is not None:
            return Courier(self._driver, first_steps, functions)
        count = min(self._where.workers or 1, len(outline))
        return Processes(self._driver, first_steps, count, functions)

    def _submit(self, courier: Courier[Driver], work: Work) -> Future[Reply]:
        """A pool that broke a moment ago refuses at once, which is a loss like any other."""
        pool = courier if isinstance(courier, Processes) else self._where.executor
        assert pool is not None
        try:
            return pool.submit(courier.task(Driver.run), work, 1, _SECONDS_ON_A_WORKER)
        except Exception as error:
            refused = _Refused()
            refused.set_exception(error)
            return refused

    def _offered(self, queue: deque[Ints]) -> int:
        """How many of the next replicas to offer. It is never fewer than can share their calls."""
        outline = self.design.outline
        n = outline.points[queue[0][0] // len(outline.seeds)].n
        side_by_side = max(1, self.design.shared_rows // n)
        return math.ceil(self._offer / side_by_side) * side_by_side

    def _take(self, queue: deque[Ints], most: int) -> Ints:
        """The next replicas, as far as they have one N and d."""
        outline, taken = self.design.outline, queue.popleft()
        while queue and len(taken) < most:
            more = queue.popleft()
            taken = np.concatenate([taken, more[:most]])
            if len(more) > most:
                queue.appendleft(more[most:])
        sizes, size_of_point = outline.sizes
        size = size_of_point[taken[:most] // len(outline.seeds)]
        others = np.flatnonzero(size != size[0])
        count = int(others[0]) if len(others) else len(size)
        if not (self.design.has_uniform_starts or self.design.has_one_start_a_point):
            count = min(count, 1 + _STARTING_COORDINATES // int(np.prod(sizes[size[0]])))
        if count < len(taken):
            queue.appendleft(taken[count:])
        return taken[:count]

    def _work(self, table: Table, replicas: Ints, steps: int) -> Work | None:
        """The work for some replicas. One whose start cannot be drawn fails here."""
        design, seeds = self.design, self.design.outline.seeds
        points = replicas // len(seeds)
        size = design.outline.points[replicas[0] // len(seeds)].size
        start = np.full(len(replicas), -1)
        usable = np.ones(len(replicas), np.bool_)
        snapshots: list[_core.Snapshot] = []
        is_paused = table.steps_taken[replicas] > 0
        if design.has_one_start_a_point:
            start[:], snapshots = 0, [design.start(int(replicas[0]))]
        needs_own_start = not (design.has_uniform_starts or design.has_one_start_a_point)
        for position in np.flatnonzero(is_paused | needs_own_start).tolist():
            replica = int(replicas[position])
            start[position] = len(snapshots)
            try:
                own = table.paused[replica] if is_paused[position] else design.start(replica)
                snapshots.append(own)
            except Exception as error:
                table.add(_failed(table, size, replicas[position : position + 1], error))
                usable[position] = False
        if not usable.any():
            return None
        positions = (replicas[usable] % len(seeds)).tolist()
        own_seeds = positions if isinstance(seeds, range) else [seeds[k] for k in positions]
        return Work(
            size, replicas[usable], points[usable], own_seeds, start[usable], snapshots, steps
        )

    def _settle(self, table: Table, queue: deque[Ints], work: Work, outcome: Outcome) -> None:
        for batch in outcome.batches:
            table.add(batch)
        if outcome.interruption is not None:
            raise outcome.interruption
        if len(outcome.left):
            queue.appendleft(outcome.left)
        # Offering much more than the engine gets to would prepare the same starts again and again.
        begun = sum(len(batch.replica) for batch in outcome.batches)
        wanted = 4 * begun if len(outcome.left) else max(self._offer, 8 * begun)
        self._offer = min(max(wanted, 4), _LARGEST_OFFER)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if isinstance(self._courier, Processes):
            self._courier.stop(kill=kind is not None)


class _Refused(Future[Reply]):
    """A task that the executor did not even take."""


def _error(future: Future[Reply]) -> BaseException | None:
    return CancelledError("the executor cancelled it") if future.cancelled() else future.exception()


def _failed(table: Table, size: tuple[int, int], replicas: Ints, error: BaseException) -> Batch:
    batch = Batch.without_steps(size, replicas, table.steps_taken[replicas], FAILED)
    failures = dict.fromkeys(replicas.tolist(), Failure.of(error))
    snapshots = {k: table.paused[k] for k in failures.keys() & table.paused.keys()}
    return replace(batch, failures=failures, snapshots=snapshots)


def _trial(samples: list[Work], driver: Driver) -> bytes:
    """A digest of what the functions give in some first steps."""
    digest = sha256()
    for work in samples:
        outcome = driver.run(work, 1, np.inf)
        if outcome.interruption is not None:
            raise outcome.interruption
        for batch in outcome.batches:
            for column in (*batch.summary.values(), *batch.observed.values(), batch.status):
                digest.update(column.tobytes())
    return digest.digest()
