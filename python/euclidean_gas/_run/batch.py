"""What the driver yields: some steps of some replicas, as arrays. A single run is replica 0."""

from __future__ import annotations

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._model.callbacks import Callback
from .._model.schema import FIGURES, WALKERS
from .._model.state import Best, Snapshot
from .._model.step_trace import StepTrace
from .._util.arrays import Floats, Ints, Marks, read_only, starts_of
from .observer import Observer
from .start import Start

COMPLETED, EXTINCT, FAILED, UNFINISHED = map(
    _core.STATUSES.index, ("completed", "extinct", "failed", "unfinished")
)
#: The `best_step` of a stretch in which the engine had no part.
NOT_RUN = -1

#: The modules that call users' functions.
_CALLERS = {kind.__module__ for kind in (Callback, Observer, Start)}


class Failure(NamedTuple):
    """An exception as text, since many do not survive pickling."""

    error: str
    traceback: str | None

    @classmethod
    def of(cls, error: BaseException) -> Self:
        text = f"{type(error).__name__}: {error}".strip()
        return cls(text.splitlines()[0], users_traceback(error))


def users_traceback(error: BaseException) -> str | None:
    """An exception's traceback from the user's function on. None if no such function raised it."""
    frames, called = error.__traceback__, False
    while frames is not None:
        module = frames.tb_frame.f_globals.get("__name__", "")
        if called and module.partition(".")[0] != "euclidean_gas":
            return "".join(traceback.format_exception(type(error), error, frames))
        frames, called = frames.tb_next, module in _CALLERS
    return None


@dataclass(frozen=True, eq=False)
class Evidence:
    """One step's input, and the reward and the fitness that the functions gave in it."""

    before: Snapshot
    reward: Floats
    fitness: Floats

    @classmethod
    def from_engine(cls, raw: _core.Evidence) -> Self:
        return cls(Snapshot.from_engine(raw.before), raw.reward, raw.fitness)


class Stretch(NamedTuple):
    """Some consecutive steps of one replica. Its fields are its parts of those of a `Batch`."""

    first: int
    last: int
    best: Best | None
    summary: Mapping[str, NDArray[Any]]
    kept_steps: Ints
    observed: Mapping[str, Floats]
    walkers: Mapping[str, NDArray[Any]]
    traces: Sequence[StepTrace]


@dataclass(frozen=True, eq=False)
class Batch:
    """Stretches of replicas that have one N and d. The rows of each follow those of the one before.

    A stretch that ends for good between two kept steps keeps its last state too.
    """

    size: tuple[int, int]
    # An entry for each stretch: its replica, the steps taken before and after it, and its end.
    replica: Ints
    first: Ints
    last: Ints
    status: NDArray[np.int8]
    #: Whether the observables of its last state are NaN because they could not be had.
    unobserved: Marks
    best_step: Ints
    best_value: Floats
    best_x: Floats
    state_count: Ints
    trace_count: Ints
    #: A row for each step. Counts have 32 bits here.
    summary: Mapping[str, NDArray[Any]]
    #: A row for each kept state. An observable that had no value is left out.
    kept_steps: Ints
    observed: Mapping[str, Floats] = field(default_factory=dict)
    walkers: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    traces: Sequence[StepTrace] = ()
    #: By replica: where those stand that can go on, and why some failed.
    snapshots: Mapping[int, _core.Snapshot] = field(default_factory=dict)
    failures: Mapping[int, Failure] = field(default_factory=dict)
    #: Of a single run's last step, if its recorder wants that.
    evidence: Evidence | None = None

    @classmethod
    def from_engine(
        cls,
        raw: _core.Batch,
        size: tuple[int, int],
        replica: Ints,
        shapes: Mapping[str, tuple[int, ...] | None],
        snapshots: Mapping[int, _core.Snapshot],
    ) -> Self:
        """`replica` has an entry for each stretch, and `shapes` one for each observable."""
        kept_steps, summary = raw.kept_steps, raw.summary
        walkers, evidence = raw.walkers, raw.evidence
        observed = {
            name: values.reshape(len(kept_steps), *shape)
            for (name, shape), values in zip(shapes.items(), raw.observed, strict=False)
            if values is not None and shape is not None
        }
        return cls(
            size=size,
            replica=replica,
            first=raw.first,
            last=raw.last,
            status=raw.status,
            unobserved=raw.unobserved,
            best_step=raw.best_step,
            best_value=raw.best_value,
            best_x=raw.best_x,
            state_count=raw.state_count,
            trace_count=raw.trace_count,
            summary={name: getattr(summary, name) for name in FIGURES},
            kept_steps=kept_steps,
            observed=observed,
            walkers={} if walkers is None else {name: getattr(walkers, name) for name in WALKERS},
            traces=[StepTrace.from_engine(trace, size[1]) for trace in raw.traces],
            snapshots=snapshots,
            failures={int(replica[k]): Failure.of(error) for k, error in raw.errors.items()},
            evidence=None if evidence is None else Evidence.from_engine(evidence),
        )

    @classmethod
    def without_steps(cls, size: tuple[int, int], replicas: Ints, taken: Ints, status: int) -> Self:
        """Says only that replicas have this status after `taken` steps."""
        count, d = len(replicas), size[1]
        zeros = np.zeros(count, np.int64)
        return cls(
            size=size,
            replica=replicas.copy(),
            first=taken,
            last=taken,
            status=np.full(count, status, np.int8),
            unobserved=np.zeros(count, np.bool_),
            best_step=zeros + NOT_RUN,
            best_value=np.full(count, np.nan),
            best_x=np.full((count, d), np.nan),
            state_count=zeros,
            trace_count=zeros,
            summary=empty_summary(0, size),
            kept_steps=zeros[:0],
        )

    @cached_property
    def summary_starts(self) -> Ints:
        """The first row of each stretch."""
        return starts_of(self.last - self.first)

    @cached_property
    def state_starts(self) -> Ints:
        return starts_of(self.state_count)

    @cached_property
    def trace_starts(self) -> Ints:
        return starts_of(self.trace_count)

    def stretch(self, k: int) -> Stretch:
        """The `k`-th stretch, without a copy."""
        first, last, step = int(self.first[k]), int(self.last[k]), int(self.best_step[k])
        best = Best(read_only(self.best_x[k].copy()), float(self.best_value[k]), step)
        whole = self.summary, self.kept_steps, self.observed, self.walkers, self.traces
        stretch = Stretch(first, last, best if step > 0 else None, *whole)
        if len(self.replica) == 1:
            return stretch
        steps = _span(self.summary_starts[k], last - first)
        states = _span(self.state_starts[k], self.state_count[k])
        return stretch._replace(
            summary={name: rows[steps] for name, rows in self.summary.items()},
            kept_steps=self.kept_steps[states],
            observed={name: rows[states] for name, rows in self.observed.items()},
            walkers={name: rows[states] for name, rows in self.walkers.items()},
            traces=self.traces[_span(self.trace_starts[k], self.trace_count[k])],
        )


def empty_summary(rows: int, size: tuple[int, int]) -> dict[str, NDArray[Any]]:
    """The columns as the engine gives them."""
    return {
        name: np.zeros((rows, *column.row_shape(*size)), "int32" if column.is_count else "float64")
        for name, column in FIGURES.items()
    }


def _span(start: int, count: int) -> slice:
    return slice(start, start + count)
