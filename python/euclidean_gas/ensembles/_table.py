"""All batches of an ensemble, and the way from a replica to its rows."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._model.schema import FIGURES
from .._model.step_trace import StepTrace
from .._model.trace import Recorded, Trace
from .._run.batch import NOT_RUN, UNFINISHED, Batch, Failure
from .._run.recording import Recording
from .._run.standing import Standing
from .._util.arrays import Floats, Ints, Marks, corner, groups_of, ranges, starts_of
from ..storage import GridWriter, StoredArray, still_count
from ._outline import Outline

_Steps = TypeVar("_Steps", int, Ints)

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
    """The stretches that count, in the order of their replicas, and then of time."""

    batch: NDArray[np.int32]
    position: NDArray[np.int32]
    #: Where the stretches of each replica begin, and where the last ones end.
    bounds: Ints


class Table(Standing):
    """The results of all replicas, which grow by batches."""

    def __init__(self, outline: Outline, path: Path | None = None) -> None:
        super().__init__(len(outline), outline.steps)
        self.outline, self.path = outline, path
        self.batches: list[Batch] = []
        #: It gets each new batch, whose states then need not stay in memory.
        self.writer: GridWriter | None = None
        self.best_values = np.full(len(outline), np.nan)
        #: The shape of each observable, for each N and d.
        self.observed_shapes: dict[str, dict[tuple[int, int], tuple[int, ...]]] = {
            name: {} for name in outline.observables
        }
        self._applied = 0
        #: By their number, batches without the states that they have on disk.
        self._in_memory: dict[int, Batch] = {}

    @classmethod
    def of(cls, outline: Outline, batches: Iterable[Batch], path: Path | None = None) -> Self:
        table = cls(outline, path)
        for batch in batches:
            table.add(batch)
        return table

    def to_plain(self) -> dict[str, Any]:
        """All results, without what it would take to go on. States are read from any store."""
        batches = []
        for batch in self.batches:
            plain = {name: getattr(batch, name) for name in _PICKLED}
            plain["walkers"] = {name: np.asarray(rows) for name, rows in batch.walkers.items()}
            batches.append(plain | {"traces": list(batch.traces)})
        failures = {replica: tuple(failure) for replica, failure in self.failures.items()}
        return {"outline": self.outline.to_archive(), "batches": batches, "failures": failures}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        batches = (Batch(**batch) for batch in plain["batches"])
        table = cls.of(Outline.from_archive(plain["outline"]), batches)
        table.failures = {replica: Failure(*text) for replica, text in plain["failures"].items()}
        return table

    def add(self, batch: Batch) -> None:
        for name, values in batch.observed.items():
            shapes, shape = self.observed_shapes[name], values.shape[1:]
            # Replicas of another N or d may have other lengths, but not other axes.
            known = shapes.get(batch.size, next(iter(shapes.values()), shape))
            if len(known) != len(shape) or (batch.size in shapes and known != shape):
                raise ValueError(
                    f"the result of observe[{name!r}] must keep its shape {known} from one "
                    f"replica to the next, got {shape}"
                )
            shapes[batch.size] = shape
        self.batches.append(batch if self.writer is None else self.writer.add(batch))
        self.catch_up()

    def catch_up(self) -> None:
        """Applies the batches to the replicas' status. It is safe to repeat after Ctrl-C."""
        vars(self).pop("_index", None)
        for number in range(self._applied, len(self.batches)):
            batch = self.batches[number]
            self.apply(batch)
            measured = (batch.best_step != NOT_RUN) | (batch.last == 0)
            self.best_values[batch.replica[measured]] = batch.best_value[measured]
            self._applied += 1
            if batch.snapshots:
                self.batches[number] = replace(batch, snapshots={})

    def start_over(self, replicas: Ints) -> None:
        """Voids what some replicas have done, as any stretch from step 0 does."""
        sizes, size_of_point = self.outline.sizes
        for size, places in groups_of(size_of_point[replicas // len(self.outline.seeds)]):
            own = replicas[places]
            self.add(Batch.without_steps(sizes[size], own, np.zeros_like(own), UNFINISHED))

    @property
    def has_begun(self) -> Marks:
        return np.diff(self._index.bounds) > 0

    @property
    def steps_done(self) -> int:
        """The steps of all replicas, of which one that has ended counts in full."""
        going = self.status == UNFINISHED
        ended = len(going) - int(np.count_nonzero(going))
        return ended * self.outline.steps + int(self.steps_taken.sum(where=going))

    def slots(self, name: str, steps: _Steps) -> _Steps:
        """The rows that a column has for so many steps."""
        return steps if name in FIGURES else self.outline.plan.slot(steps) + 1

    def kept_steps(self) -> Ints:
        """The steps at which observables are taken."""
        plan = self.outline.plan
        return plan.kept_steps(np.arange(plan.slot(self.horizon) + 1))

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
        rows_a_block = max(1, _ROWS_A_BLOCK // max(1, math.prod(shape)))
        for _, places in groups_of(numbers // rows_a_block):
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
        parts = [(b, k) for b, k in stretches if self.batches[b].best_step[k] != NOT_RUN]
        if not parts:
            return None
        point = outline.points[replica // len(outline.seeds)]
        shapes = {name: own.get(point.size, ()) for name, own in self.observed_shapes.items()}
        recording = Recording(outline.plan, shapes)
        recording.room = int(self.steps_taken[replica])
        is_stored = isinstance(self.batches[parts[0][0]].walkers.get("x"), StoredArray)
        for number, k in parts:
            batch = self._without_states(number) if is_stored else self.batches[number]
            recording.add(batch.stretch(k))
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

    def _without_states(self, number: int) -> Batch:
        if number not in self._in_memory:
            self._in_memory[number] = replace(self.batches[number], walkers={}, traces=())
        return self._in_memory[number]

    def _with_stored_rows(self, recorded: Recorded, parts: list[tuple[int, int]]) -> Recorded:
        """Adds the walkers and the recorded steps of some stretches, which stay on disk."""
        pieces: dict[str, list[StoredArray]] = defaultdict(list)
        kept_steps = []
        traces: dict[int, StepTrace] = {}
        for number, k in parts:
            batch = self.batches[number]
            rows = batch.state_starts[k] + np.arange(batch.state_count[k])
            kept_steps.append(batch.kept_steps[rows])
            for name, column in batch.walkers.items():
                assert isinstance(column, StoredArray)
                pieces[name].append(column.select(rows))
            first = batch.trace_starts[k]
            traces |= {s.step - 1: s for s in batch.traces[first : first + batch.trace_count[k]]}
        # The state at which a replica broke off gives way to a later one in the same slot.
        slots = self.outline.plan.slot(np.concatenate(kept_steps))
        latest = np.flatnonzero(np.diff(slots, append=-1))
        walkers = {name: StoredArray.joined(own).select(latest) for name, own in pieces.items()}
        states = {**recorded.states, **walkers}
        return replace(recorded, states=states, step_traces=traces, path=self.path)

    @cached_property
    def _index(self) -> _Index:
        lengths = np.array([len(batch.replica) for batch in self.batches], np.int64)
        none = np.empty(0, np.int64)
        replicas = np.concatenate([none, *(batch.replica for batch in self.batches)])
        firsts = np.concatenate([none, *(batch.first for batch in self.batches)])
        live = still_count(replicas, firsts)
        order = live[np.argsort(replicas[live], kind="stable")]
        batch = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[order]
        position = (order - starts_of(lengths)[batch]).astype(np.int32)
        bounds = np.searchsorted(replicas[order], np.arange(len(self.outline) + 1))
        return _Index(batch, position, bounds)
