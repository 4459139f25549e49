"""Where batches of replicas run: on threads, in processes, or on the user's executor."""

from __future__ import annotations

import mmap
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ._replica import Job, Outcome, run_batch

#: Positions in the list of jobs.
Batch: TypeAlias = Sequence[int]

#: Libraries whose threads leave a forked child deadlocked.
_UNFORKABLE = {"jax", "torch", "tensorflow", "cupy", "polars"}
#: The threads of the standard library's pools and of a Dask client. A function that hands its work
#: to one of these would wait for ever in a forked child.
_POOL_THREAD = re.compile("ThreadPoolExecutor|ExecutorManagerThread|_handle_workers|IO loop")
_SECONDS_WORTH_A_PROCESS = 2.0


class Board:
    """Memory that threads and forked children share: each batch's steps, and a call to stop."""

    def __init__(self, jobs: int) -> None:
        cells = np.frombuffer(mmap.mmap(-1, 8 * (jobs + 1)), np.int64)
        self.stop, self.steps = cells[:1], cells[1:]

    def report(self, batch: Batch, steps: int) -> None:
        self.steps[batch[0]] = steps
        if self.stop[0]:
            raise KeyboardInterrupt


class Pool:
    """The user's executor, which stays open. Its workers may be on other machines."""

    def __init__(self, executor: Executor, jobs: Sequence[Job], threads: int) -> None:
        self._executor, self._jobs, self._threads = executor, jobs, threads

    def submit(self, batch: Batch) -> Future[list[Outcome]]:
        jobs = [self._jobs[k] for k in batch]
        return self._executor.submit(_run_remote, jobs, self._threads, os.urandom(16))

    def close(self) -> None:
        """Waits for the batches that a call to stop can reach."""


def _run_remote(jobs: Sequence[Job], threads: int, _: bytes) -> list[Outcome]:
    """The last argument differs each time, or Dask would answer with an earlier call's result."""
    return run_batch(jobs, threads, None)


class Threads(Pool):
    """For jobs that run without the GIL."""

    def __init__(self, jobs: Sequence[Job], threads: int, workers: int, board: Board) -> None:
        self._executor = ThreadPoolExecutor(workers)
        self._run = partial(_run_local, jobs, threads, board)

    def submit(self, batch: Batch) -> Future[list[Outcome]]:
        return self._executor.submit(self._run, batch)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


def _run_local(jobs: Sequence[Job], threads: int, board: Board, batch: Batch) -> list[Outcome]:
    return run_batch([jobs[k] for k in batch], threads, partial(board.report, batch))


class Forks(Threads):
    """Children that inherit the jobs, so that nothing of the user's has to be pickled."""

    def __init__(self, jobs: Sequence[Job], threads: int, workers: int, board: Board) -> None:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        inherited = board, partial(_run_local, jobs, threads, board)
        self._executor = ProcessPoolExecutor(workers, get_context("fork"), _inherit, inherited)
        self._run = partial(_run_inherited)


#: In a forked child, the function that runs a batch.
_inherited: Callable[[Batch], list[Outcome]]


def _inherit(board: Board, run: Callable[[Batch], list[Outcome]]) -> None:
    global _inherited
    _inherited = run
    _serve(board)


def _run_inherited(batch: Batch) -> list[Outcome]:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return _inherited(batch)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _serve(board: Board | None = None) -> None:
    """Makes a worker end with its parent, since an orphan would go on writing to a store."""
    parent, main = os.getppid(), threading.get_ident()

    def watch() -> None:
        stopping = 0
        while os.getppid() == parent:
            time.sleep(0.05)
            stopping += int(board.stop[0]) if board else 0
            # A second after the call to stop, the worker may be stuck inside its objective.
            if stopping == 20:
                signal.pthread_kill(main, signal.SIGINT)
        os._exit(1)

    # An idle worker would answer Ctrl-C with a traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


class UnfaithfulError(Exception):
    """The user's functions do not work in a fresh process as they do in this one."""


class Interpreters(Pool):
    """Fresh processes. Unlike the standard library's, loky's take lambdas and unguarded scripts."""

    def __init__(self, jobs: Sequence[Job], threads: int, workers: int, board: Board) -> None:
        from loky import ProcessPoolExecutor

        jax = sys.modules.get("jax")
        env = {"JAX_ENABLE_X64": str(jax.config.jax_enable_x64)} if jax else {}
        self._loky = ProcessPoolExecutor(workers, initializer=_serve, env=env)
        super().__init__(self._loky, jobs, threads)
        self._board = board
        try:
            self._require_same_steps(_samples(jobs))
        except BaseException:
            self._loky.shutdown(kill_workers=True)
            raise

    def _require_same_steps(self, jobs: list[Job]) -> None:
        """A fresh process lacks what the user changed at run time, such as a module's variable."""
        there = self._loky.submit(_first_steps, jobs)
        here = _first_steps(jobs)
        if error := there.exception():
            raise UnfaithfulError(f"cannot be sent to a fresh process ({error})")
        if there.result() != here:
            raise UnfaithfulError("give other results in a fresh process")

    def close(self) -> None:
        self._loky.shutdown(kill_workers=bool(self._board.stop[0]))


def _samples(jobs: Sequence[Job]) -> list[Job]:
    """The smallest job of each combination of functions."""
    ordered = sorted(jobs, key=lambda job: -job.cost)
    return [*{(id(job.point.objective), id(job.point.potential)): job for job in ordered}.values()]


def _first_steps(jobs: list[Job]) -> list[bytes | str]:
    """What each job's functions give in its first step, as a digest or an exception's name."""
    results: list[bytes | str] = []
    for job in jobs:
        try:
            step = job.point.swarm(job.seed, job.start).step()
            results.append(sha256(step.reward.tobytes() + step.forces.tobytes()).digest())
        except Exception as error:
            results.append(type(error).__name__)
    return results


def _is_brief(jobs: Sequence[Job]) -> bool:
    """Whether all jobs would end before fresh processes have paid for their start."""
    samples = _samples(jobs)
    _first_steps(samples)  # a compiler may be at work in the first call
    start = time.perf_counter()
    _first_steps(samples)
    pace = (time.perf_counter() - start) / sum(job.cost for job in samples)
    return pace * sum(job.cost * job.plan.last for job in jobs) < _SECONDS_WORTH_A_PROCESS


def local_pool(jobs: Sequence[Job]) -> type[Threads] | type[Interpreters] | None:
    """The quickest safe way to use this machine's cores. None if there is only the caller."""
    # Threads would take turns at a Python function, and it may not be safe to share among them.
    python = any(job.calls_python for job in jobs)
    if not python and jobs[0].path is None:
        return Threads
    from multiprocessing import current_process

    # Writing a store needs the GIL too. A daemon may have no children.
    if not (daemon := current_process().daemon) and _can_fork():
        return Forks
    if daemon or not python:
        return None if python else Threads
    return None if _is_brief(jobs) else Interpreters


def _can_fork() -> bool:
    if sys.platform != "linux" or not _UNFORKABLE.isdisjoint(sys.modules):
        return False
    if any(_POOL_THREAD.search(repr(thread)) for thread in threading.enumerate()):
        return False
    # GNU OpenMP, which numba and scikit-learn may load, does not survive a fork either.
    return b"libgomp" not in Path("/proc/self/maps").read_bytes()
