"""Spreads a batch of points over processes, an executor or the user's own `map`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .._util.arrays import Floats
from .._util.processes import Courier, Processes, Reply, check_executor, worker_count
from .._util.raised import Raised
from ._evaluation import Problem

Workers: TypeAlias = int | Callable[..., Iterable[Any]]
_Answer: TypeAlias = tuple[float, Floats | None] | Raised


def _answer(problem: Problem, numbered: tuple[int, Floats], *, gradient: bool) -> _Answer:
    _, point = numbered
    values: list[float] = []
    points = point[None].copy()
    try:
        if gradient:
            derivatives = problem.with_gradients(points, values)
            return values[0], derivatives
        problem.evaluate(points, values)
    except (Exception, SystemExit) as error:
        # Raised here, one that cannot be unpickled would break the pool, and a StopIteration
        # would pass for the end of a map's results.
        return Raised(error)
    return values[0], None


def _trial(point: Floats, problem: Problem) -> bytes:
    values: list[float] = []
    problem.evaluate(point[None].copy(), values)
    return np.array(values).tobytes()


@dataclass(frozen=True)
class Mapped:
    """A `Problem` that is evaluated through a map, one point a task."""

    map: Callable[..., Iterable[Reply]]
    courier: Courier[Problem]

    def evaluate(self, points: Floats, values: list[float]) -> None:
        self._gather(False, points, values)

    def with_gradients(self, points: Floats, values: list[float]) -> Floats:
        return np.concatenate(self._gather(True, points, values))

    def _gather(self, gradient: bool, points: Floats, values: list[float]) -> list[Floats]:
        gradients = []
        task = self.courier.task(partial(_answer, gradient=gradient))
        # Dask runs equal tasks only once, but under noise each copy of a point is a new sample.
        numbered = list(enumerate(points))
        for answer in map(self.courier.accept, self.map(task, numbered)):
            if isinstance(answer, Raised):
                raise answer.error
            value, derivatives = answer
            values.append(value)
            if derivatives is not None:
                gradients.append(derivatives)
        if len(values) != len(points):
            raise ValueError(f"workers must give {len(points)} results, got {len(values)}")
        return gradients


def _submit_all(
    submit: Callable[..., Future[Reply]],
    task: Callable[..., Reply],
    points: list[tuple[int, Floats]],
) -> Iterator[Reply]:
    futures = [submit(task, point) for point in points]
    return (future.result() for future in futures)


def default_batch_size(workers: Workers) -> int | None:
    """The number of workers if there are several. A map does not say how many it has."""
    count = 1 if callable(workers) else worker_count(workers)
    return count if count > 1 else None


@contextmanager
def spread(
    problem: Problem, workers: Workers, executor: Executor | None, first_points: Floats
) -> Iterator[Problem | Mapped]:
    """`problem`, evaluated where `workers` and `executor` ask."""
    check_executor(executor)
    trial = partial(_trial, first_points[0])
    if callable(workers):
        if executor is not None:
            raise TypeError("give a map function as workers, or an executor, but not both")
        yield Mapped(workers, Courier(problem, trial))
        return
    count = worker_count(workers)
    if executor is not None:
        yield Mapped(executor.map, Courier(problem, trial))
    elif count == 1:
        yield problem
    else:
        with Processes(problem, trial, count) as processes:
            yield Mapped(partial(_submit_all, processes.submit), processes)
