"""Spreads a batch of points over processes, or over the user's own `map`."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from .._util.arrays import Floats, integer
from .._util.processes import cores
from ._evaluation import Problem

_Answer: TypeAlias = tuple[float, Floats | None] | StopIteration

#: In a worker process, the problem. It is sent once, since `args` may be large.
_problem: Problem


def _answer(problem: Problem, gradient: bool, point: Floats) -> _Answer:
    values: list[float] = []
    points = point[None].copy()
    try:
        if gradient:
            derivatives = problem.with_gradient(points, values)
            return values[0], derivatives
        problem.evaluate(points, values)
    except StopIteration as error:
        # Raised inside a map, it would pass for the end of the results.
        return error
    return values[0], None


def _start_worker(problem: Problem) -> None:
    global _problem
    _problem = problem
    # Ctrl-C reaches the workers too, and only the parent has anything to save.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _answer_in_worker(gradient: bool, point: Floats) -> _Answer:
    return _answer(_problem, gradient, point)


@dataclass(frozen=True)
class Mapped:
    """A `Problem` that is evaluated through a map, one point a task."""

    map: Callable[..., Iterable[_Answer]]
    task: Callable[[bool, Floats], _Answer]

    def evaluate(self, points: Floats, values: list[float]) -> None:
        self._gather(False, points, values)

    def with_gradient(self, points: Floats, values: list[float]) -> Floats | None:
        return self._gather(True, points, values)

    def _gather(self, gradient: bool, points: Floats, values: list[float]) -> Floats | None:
        derivatives = None
        for answer in self.map(partial(self.task, gradient), list(points)):
            if isinstance(answer, StopIteration):
                raise answer
            value, derivatives = answer
            values.append(value)
        if len(values) != len(points):
            raise ValueError(f"workers must give {len(points)} results, got {len(values)}")
        return derivatives


@contextmanager
def spread(problem: Problem, workers: Any) -> Iterator[Problem | Mapped]:
    """`problem`, evaluated as `workers` asks."""
    if callable(workers):
        yield Mapped(workers, partial(_answer, problem))
        return
    count = integer("workers", workers, -1)
    if count == 0:
        raise ValueError("workers must be at least 1, -1 for all CPUs, or a map function, got 0")
    if count == 1:
        yield problem
        return
    if count == -1:
        count = cores()
    pool = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(problem,))

    def map_in_pool(task: Callable[[Floats], _Answer], points: list[Floats]) -> Iterator[_Answer]:
        # On an exception `pool.map` cancels its futures, and if Ctrl-C has also killed the workers
        # then Python 3.11's pool trips over those with a traceback. Its own shutdown does not.
        futures = [pool.submit(task, point) for point in points]
        return (future.result() for future in futures)

    try:
        yield Mapped(map_in_pool, _answer_in_worker)
    finally:
        pool.shutdown(cancel_futures=True)
