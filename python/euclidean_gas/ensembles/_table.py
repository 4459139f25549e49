"""All batches of an ensemble, and the way from a replica to its rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._model.schema import FIGURES
from .._model.trace import Recorded, Trace
from .._run.batch import COMPLETED, EXTINCT, NOT_RUN, UNFINISHED, Batch, Failure
from .._run.recording import Recording
from .._util.arrays import Floats, Ints, Marks, corner, groups_of, ranges, starts_of
from ..storage._lazy import StoredArray
from ..storage._reading import StoredSteps
from ._batch import VOID, Held
from ._outline import Outline

#: The most entries that an array over replicas and steps is padded to. Beyond that, its axis of
#: steps ends with the longest replica.
MOST_PADDED = 10_000_000
#: A replica that has failed can go on from where it stood, if no more than these are kept.
_MOST_SNAPSHOTS = 1024
_ROWS_A_BLOCK = 1 << 16
#: The fields of a batch that a pickle holds as they are.
_PICKLED = (
    *("size", "replica", "first", "last", "status", "unobserved"),
    *("best_step", "best_value", "best_x", "state_count", "trace_count"),
    *("summary", "kept_steps", "observed"),
)


class Rows(NamedTuple):
    """Rows of a column, each with its replica's position in a list and its own index in time."""

    owner: Ints
    slot: Ints
    values: Floats


class _Index(NamedTuple):
    """The stretches in the order of their replicas, and then of time."""

    batch: NDArray[np.int32]
    position: NDArray[np.int32]
    #: Where the stretches of each replica begin, and where the last ones end.
    bounds: Ints


class Table:
    """The results of all replicas, which grow by batches."""

    def __init__(self, outline: Outline, path: Path | None = None) -> None:
        self.outline, self.path = outline, path
        self.batches: list[Held] = []
        self.status = np.full(len(outline), UNFINISHED, np.int8)
        self.steps_taken = np.zeros(len(outline), np.int64)
        self.best_values = np.full(len(outline), np.nan)
        #: By replica: where those stand that can go on, and why some failed.
        self.paused: dict[int, _core.Snapshot] = {}
        self.failures: dict[int, Failure] = {}
        #: The shape of each observable, for each N and d.
        self.observed_shapes: dict[str, dict[tuple[int, int], tuple[int, ...]]] = {
            name: {} for name in outline.observables
        }
        self._applied = 0

    def to_plain(self) -> dict[str, Any]:
        """All results, without what it would take to go on. States are read from any store."""
        batches = []
        for batch in self.batches:
            plain = {name: getattr(batch, name) for name in _PICKLED}
            states = batch.walker_start + np.arange(len(batch.kept_steps))
            plain["walkers"] = {
                name: rows[states] if isinstance(rows, StoredArray) else rows
                for name, rows in batch.walkers.items()
            }
            traced = batch.trace_start + np.arange(batch.trace_count.sum())
            plain["traces"] = [batch.traces[row] for row in traced]
            batches.append(plain)
        failures = {replica: tuple(failure) for replica, failure in self.failures.items()}
        return {"outline": self.outline.to_archive(), "batches": batches, "failures": failures}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        table = cls(Outline.from_archive(plain["outline"]))
        for batch in plain["batches"]:
            table.add(Batch(**batch))
        table.failures = {replica: Failure(*text) for replica, text in plain["failures"].items()}
        return table

    def add(self, batch: Batch) -> None:
        for name, values in batch.observed.items():
            shapes = self.observed_shapes[name]
            for size, shape in shapes.items():
                if len(shape) != values.ndim - 1 or (
                    size == batch.size and shape != values.shape[1:]
                ):
                    raise ValueError(
                        f"the result of observe[{name!r}] must keep its shape {shape} from one "
                        f"replica to the next, got {values.shape[1:]}"
                    )
            shapes[batch.size] = values.shape[1:]
        self.batches.append(Held.of(batch))
        self.catch_up()

    def catch_up(self) -> None:
        """Applies the batches to the replicas' status. It is safe to repeat after Ctrl-C."""
        vars(self).pop("_index", None)
        for batch in self.batches[self._applied :]:
            live = batch.replica != VOID
            replicas = batch.replica[live]
            self.status[replicas], self.steps_taken[replicas] = batch.status[live], batch.last[live]
            measured = live & ((batch.best_step != NOT_RUN) | (batch.last == 0))
            self.best_values[batch.replica[measured]] = batch.best_value[measured]
            by_replica: list[dict[int, Any]] = [self.paused, self.failures]
            for outdated in filter(None, by_replica):
                for replica in outdated.keys() & replicas.tolist():
                    del outdated[replica]
            self.failures |= batch.failures
            for replica, snapshot in batch.snapshots.items():
                if replica not in self.failures or len(self.paused) < _MOST_SNAPSHOTS:
                    self.paused[replica] = snapshot
            self._applied += 1
            vars(batch)["snapshots"] = {}

    def start_over(self, replicas: Ints) -> None:
        """Voids what some replicas have done."""
        for batch in self.batches:
            batch.replica[np.isin(batch.replica, replicas)] = VOID
        sizes, size_of_point = self.outline.sizes
        for size, places in groups_of(size_of_point[replicas // len(self.outline.seeds)]):
            own = replicas[places]
            self.add(Batch.without_steps(sizes[size], own, np.zeros_like(own), UNFINISHED))

    @property
    def finished(self) -> Marks:
        finished: Marks = (self.status == COMPLETED) | (self.status == EXTINCT)
        return finished

    @property
    def has_begun(self) -> Marks:
        return np.diff(self._index.bounds) > 0

    @property
    def steps_done(self) -> int:
        """The steps of all replicas, of which one that has ended counts in full."""
        going = self.status == UNFINISHED
        ended = len(going) - int(np.count_nonzero(going))
        return ended * self.outline.steps + int(self.steps_taken.sum(where=going))

    @property
    def horizon(self) -> int:
        """The length of the axis of steps."""
        steps = self.outline.steps
        return steps if steps * len(self.outline) <= MOST_PADDED else int(self.steps_taken.max())

    def slots(self, name: str, steps: Any) -> Any:
        """The rows that a column has for so many steps."""
        return steps if name in FIGURES else self.outline.plan.slot(steps) + 1

    def kept_steps(self, start: int = 0) -> Ints:
        """The steps at which observables are taken, from the one with this index on."""
        slots = np.arange(start, self.outline.plan.slot(self.horizon) + 1)
        last = self.outline.steps
        steps: Ints = np.minimum(slots * min(self.outline.every, last), last)
        return steps

    def row_shape(self, name: str, sizes: set[tuple[int, int]]) -> tuple[int, ...]:
        """The shape that holds a column's row for each of some N and d."""
        if name in FIGURES:
            return FIGURES[name].row_shape(0, max(d for _, d in sizes))
        shapes = [shape for size, shape in self.observed_shapes[name].items() if size in sizes]
        return tuple(map(max, zip(*shapes, strict=True)))

    def rows(self, name: str, replicas: Ints, shape: tuple[int, ...]) -> Iterator[Rows]:
        """A column's rows for some replicas, a block at a time and padded with NaN to `shape`.

        The order does not depend on how the work was shared, so neither does a sum over them.
        """
        numbers = np.cumsum(self.slots(name, self.steps_taken[replicas]))
        block = numbers // max(1, _ROWS_A_BLOCK // max(1, int(np.prod(shape))))
        for places in np.split(np.arange(len(replicas)), np.flatnonzero(np.diff(block)) + 1):
            rows = self._gather(name, replicas[places], shape)
            yield rows._replace(owner=rows.owner + places[0])

    def _gather(self, name: str, replicas: Ints, shape: tuple[int, ...]) -> Rows:
        index = self._index
        stretch_counts = index.bounds[replicas + 1] - index.bounds[replicas]
        stretches = ranges(index.bounds[replicas], stretch_counts)
        parts = [
            (self.batches[number], places, index.position[stretches[places]])
            for number, places in groups_of(index.batch[stretches].astype(np.int64))
        ]
        counts = np.zeros(len(stretches), np.int64)
        for batch, places, own in parts:
            if name in FIGURES:
                counts[places] = batch.last[own] - batch.first[own]
            elif name in batch.observed:
                counts[places] = batch.state_count[own]
        starts, total = starts_of(counts), counts.sum()
        slot, values = np.empty(total, np.int64), np.full((total, *shape), np.nan)
        for batch, places, own in parts:
            targets = ranges(starts[places], counts[places])
            if name in FIGURES:
                column = batch.summary[name]
                sources = ranges(batch.summary_starts[own], counts[places])
                slot[targets] = ranges(batch.first[own], counts[places])
            elif name in batch.observed:
                column = batch.observed[name]
                sources = ranges(batch.state_starts[own], counts[places])
                steps = batch.kept_steps[sources]
                slot[targets] = self.outline.plan.slot(steps)
                if self.outline.every > 1:
                    # The state at which a replica broke off is no part of any average.
                    on_grid = self.outline.plan.is_kept(steps)
                    targets, sources = targets[on_grid], sources[on_grid]
            else:
                continue
            values[targets, *corner(column.shape[1:])] = column[sources]
        owner = np.repeat(np.repeat(np.arange(len(replicas)), stretch_counts), counts)
        return Rows(owner, slot, values)

    def trace(self, replica: int) -> Trace | None:
        """A replica's run, as far as it went. None if it never began."""
        index, outline = self._index, self.outline
        span = slice(*index.bounds[replica : replica + 2])
        stretches = zip(index.batch[span].tolist(), index.position[span].tolist(), strict=True)
        parts = [
            (self.batches[b], k) for b, k in stretches if self.batches[b].best_step[k] != NOT_RUN
        ]
        if not parts:
            return None
        point = outline.points[replica // len(outline.seeds)]
        shapes = {name: own.get(point.size, ()) for name, own in self.observed_shapes.items()}
        recording = Recording(outline.plan, shapes)
        recording.room = int(self.steps_taken[replica])
        first = parts[0][0]
        is_stored = isinstance(first.traces, StoredSteps) or isinstance(
            first.walkers.get("x"), StoredArray
        )
        for batch, k in parts:
            recording.add(batch.in_memory.stretch(k) if is_stored else batch.stretch(k))
        recorded = recording.recorded()
        status: Any = _core.STATUSES[self.status[replica]]
        return Trace(
            config=point.config,
            seed=outline.seeds[replica % len(outline.seeds)],
            version=outline.version,
            status=status if status in ("completed", "extinct") else "interrupted",
            record=outline.record,
            every=outline.every,
            n=point.n,
            planned=range(outline.steps),
            best=recording.best,
            functions=point.functions,
            metadata={},
            recorded=self._with_stored_rows(recorded, parts) if is_stored else recorded,
        )

    def _with_stored_rows(self, recorded: Recorded, parts: list[tuple[Held, int]]) -> Recorded:
        """Adds the walkers and the recorded steps of some stretches, which stay on disk."""
        own = [(b, b.state_starts[k] + np.arange(b.state_count[k])) for b, k in parts]
        slots = self.outline.plan.slot(np.concatenate([b.kept_steps[rows] for b, rows in own]))
        # The state at which a replica broke off gives way to a later one in the same slot.
        latest = np.flatnonzero(np.diff(slots, append=-1))
        rows = np.concatenate([batch.walker_start + rows for batch, rows in own])[latest]
        on_disk: Any = parts[0][0].walkers
        walkers = {name: column.select(rows) for name, column in on_disk.items()}
        steps = (
            batch.traces[row]
            for batch, k in parts
            for row in batch.trace_start + batch.trace_starts[k] + np.arange(batch.trace_count[k])
        )
        traces = {step.step - 1: step for step in steps}
        states = {**recorded.states, **walkers}
        return replace(recorded, states=states, step_traces=traces, path=self.path)

    @cached_property
    def _index(self) -> _Index:
        lengths = np.array([len(batch.replica) for batch in self.batches], np.int64)
        replicas = np.concatenate([lengths[:0], *(batch.replica for batch in self.batches)])
        order = np.argsort(replicas, kind="stable")
        batch = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[order]
        position = (order - starts_of(lengths)[batch]).astype(np.int32)
        return _Index(
            batch, position, np.searchsorted(replicas[order], np.arange(len(self.outline) + 1))
        )
