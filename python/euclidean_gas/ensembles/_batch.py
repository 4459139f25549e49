"""What some replicas did in some of their steps, as arrays."""

from __future__ import annotations

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._core import STATUSES
from .._model.callbacks import Callback
from .._model.state import Snapshot
from .._model.step_trace import StepTrace
from .._model.trace import SUMMARY
from .._run.plan import Observer
from .._run.start import Start
from .._util.arrays import Floats, Ints

COMPLETED, EXTINCT, FAILED, UNFINISHED = map(
    STATUSES.index, ("completed", "extinct", "failed", "unfinished")
)
#: The figures of the summary but the step, and those of them that count something.
FIGURES = tuple(SUMMARY)[1:]
COUNTS = tuple(name for name in FIGURES if SUMMARY[name] == "int64")
#: The `replica` of a stretch that no longer counts, because its replica has started over.
VOID = -1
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
        return cls(
            f"{type(error).__name__}: {error}".strip().splitlines()[0], users_traceback(error)
        )


def users_traceback(error: BaseException) -> str | None:
    """An exception's traceback from the user's function on. None if no such function raised it."""
    frames, called = error.__traceback__, False
    while frames is not None:
        module = frames.tb_frame.f_globals.get("__name__", "")
        if called and module.partition(".")[0] != "euclidean_gas":
            return "".join(traceback.format_exception(type(error), error, frames))
        frames, called = frames.tb_next, module in _CALLERS
    return None


@dataclass(eq=False)
class Batch:
    """Stretches, each of which is some consecutive steps of one replica. All have one N and d.

    The rows of a stretch follow those of the stretch before it.
    """

    size: tuple[int, int]
    # An entry for each stretch: its replica, the steps taken before and after it, and its end.
    replica: Ints
    first: Ints
    last: Ints
    status: NDArray[np.int8]
    best_step: Ints
    best_value: Floats
    best_x: Floats
    state_count: Ints
    trace_count: Ints
    #: A row for each step.
    summary: Mapping[str, NDArray[Any]]
    #: A row for each kept state. An observable that no state had is left out.
    kept_steps: Ints
    observed: dict[str, Floats] = field(default_factory=dict)
    #: `x`, `v` and `alive` from row `walker_start` on, and likewise the recorded steps. In a store
    #: they are on disk, with those of other batches.
    walkers: Mapping[str, Any] = field(default_factory=dict)
    walker_start: int = 0
    traces: Sequence[StepTrace] | Any = ()
    trace_start: int = 0
    #: By replica: where those stand that can go on, and why some failed.
    snapshots: dict[int, Snapshot] = field(default_factory=dict)
    failures: dict[int, Failure] = field(default_factory=dict)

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
            best_step=zeros + NOT_RUN,
            best_value=np.full(count, np.nan),
            best_x=np.full((count, d), np.nan),
            state_count=zeros,
            trace_count=zeros,
            summary=empty_summary(0, d),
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

    @property
    def nbytes(self) -> int:
        """The memory of its rows, recorded steps aside."""
        arrays = [*self.summary.values(), *self.observed.values(), *self.walkers.values()]
        return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))


def empty_summary(rows: int, d: int) -> dict[str, NDArray[Any]]:
    """The columns as the engine gives them, which keeps the counts small."""
    return {
        name: np.zeros((rows, *row_shape(name, d)), np.int32 if name in COUNTS else np.float64)
        for name in FIGURES
    }


def row_shape(name: str, d: int) -> tuple[int, ...]:
    return (d,) if name == "output_position_mean" else ()


def starts_of(counts: Ints) -> Ints:
    """Where each of some consecutive runs of these lengths begins."""
    return np.cumsum(counts) - counts


def ranges(starts: Ints, counts: Ints) -> Ints:
    """``arange(start, start + count)`` for each pair, joined."""
    joined = np.repeat(starts - starts_of(counts), counts)
    joined += np.arange(len(joined))
    return joined


def groups_of(keys: Ints) -> list[tuple[int, Ints]]:
    """Each value among the keys, with the places at which it stands, in order."""
    order = np.argsort(keys, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    return [(int(keys[places[0]]), places) for places in parts if len(places)]
