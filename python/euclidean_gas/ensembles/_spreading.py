"""Hands out replicas in batches, and collects whatever becomes of them."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, wait
from functools import partial

from .._util.processes import worker_count
from ._pools import Batch, Board, Pool, UnfaithfulError, local_pool
from ._replica import Job, Listener, Outcome, run_batch

#: The workers that an executor is taken to have, if the user does not say.
_ASSUMED_WORKERS = 256


class Spread:
    """Runs jobs. `outcomes` holds those that are known, also after Ctrl-C."""

    def __init__(self, jobs: Sequence[Job], reach: Listener) -> None:
        self.outcomes = [Outcome()] * len(jobs)
        self._jobs, self._reach, self._board = jobs, reach, Board(len(jobs))

    def run(self, executor: Executor | None, workers: int | None) -> None:
        jobs = self._jobs
        if executor is not None:
            batches = _batches(jobs, workers or _ASSUMED_WORKERS)
            return self._persist(partial(Pool, executor, jobs, 1), list(batches))
        available = workers or worker_count(-1)
        workers = min(available, len(jobs))
        if workers > 1 and (kind := local_pool(jobs)):
            pool = partial(kind, jobs, available // workers, workers, self._board)
            try:
                return self._persist(pool, list(_batches(jobs, workers)))
            except UnfaithfulError as error:
                message = f"the replicas run one after another, because their functions {error}"
                warnings.warn(message, RuntimeWarning, stacklevel=5)
        if not self._keep(range(len(jobs)), run_batch(jobs, available, self._reach)):
            raise KeyboardInterrupt

    def _persist(self, open_pool: Callable[[], Pool], batches: list[Batch]) -> None:
        """A worker that dies takes other jobs with it, so halving finds the one to blame."""
        lost, error = self._attempt(open_pool(), batches)
        if sum(map(len, batches)) == 1 and lost:
            self._keep(lost, [Outcome.of(None, error)])
        elif lost:
            for half in filter(None, (lost[: len(lost) // 2], lost[len(lost) // 2 :])):
                self._persist(open_pool, [[k] for k in half])

    def _attempt(self, pool: Pool, batches: list[Batch]) -> tuple[list[int], BaseException | None]:
        """Returns the jobs that came to no outcome, and the reason."""
        pending: dict[Future[list[Outcome]], Batch] = {}
        lost: list[int] = []
        reason = None
        try:
            for batch in batches:
                pending[_submit(pool, batch)] = batch
            while pending:
                wait(pending, timeout=0.1)
                # What wait returns leaves out the futures that a shutdown cancelled.
                for future in [future for future in pending if future.done()]:
                    batch = pending.pop(future)
                    if error := _error(future):
                        lost, reason = [*lost, *batch], error
                        self._board.steps[batch[0]] = 0
                    elif not self._keep(batch, future.result()):
                        raise KeyboardInterrupt
                self._reach(int(self._board.steps.sum()))
        except BaseException:
            self._board.stop[0] = True
            raise
        finally:
            pool.close()
            for future, batch in pending.items():
                if not future.cancel() and future.done() and not _error(future):
                    self._keep(batch, future.result())
        return sorted(lost), reason

    def _keep(self, batch: Batch, outcomes: list[Outcome]) -> bool:
        """Returns whether the batch ran to its end."""
        for k, outcome in zip(batch, outcomes, strict=False):
            self.outcomes[k] = outcome
        self._board.steps[batch[0]] = len(batch) * self._jobs[0].plan.last
        return outcomes[-1].status != "unfinished"


def _batches(jobs: Sequence[Job], workers: int) -> Iterator[Batch]:
    """The longest jobs go first and the batches shrink, so that all workers end together."""
    costs = [job.cost for job in jobs]
    left, batch, size = sum(costs), [], 0
    for k in sorted(range(len(jobs)), key=costs.__getitem__, reverse=True):
        batch.append(k)
        size += costs[k]
        if size * 2 * workers >= left:
            yield batch
            left, batch, size = left - size, [], 0


def _submit(pool: Pool, batch: Batch) -> Future[list[Outcome]]:
    """A pool that broke a moment ago refuses at once, which is a loss like any other."""
    try:
        return pool.submit(batch)
    except Exception as error:
        refused: Future[list[Outcome]] = Future()
        refused.set_exception(error)
        return refused


def _error(future: Future[list[Outcome]]) -> BaseException | None:
    return CancelledError("the executor cancelled it") if future.cancelled() else future.exception()
