"""The `Writer` as a single run uses it, and as a grid of replicas does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .._model.state import best_of
from .._model.trace import Status, Trace
from .._run.batch import UNFINISHED, Batch
from .._run.plan import Plan
from .._run.recorders import SECONDS_A_BATCH
from . import _writer
from ._errors import StoreError
from ._grid import Arrangement, Grid
from ._grid_arrays import GridArrays
from ._logs import with_states
from ._opening import Store, read
from ._reader import Reader
from ._run_arrays import RunArrays
from ._stored_steps import StoredSteps
from ._writer import Fingerprints, Layout, Writer


def open_writer(
    store: Store,
    layout: Layout,
    replicas: int,
    fingerprints: Fingerprints | None,
    *,
    same_labels: bool,
) -> Writer:
    """Without `same_labels`, it replaces whatever the store holds."""
    committer = store.committer(store.header, same_labels=same_labels)
    replaces = store.is_taken and not same_labels
    writer = Writer(store.directory, committer, layout, replicas, fingerprints, replaces=replaces)
    store.closes(writer.close)
    return writer


class RunRecorder:
    """A `Recorder` on disk."""

    saves_start = True

    def __init__(
        self,
        store: Store,
        run: Trace,
        plan: Plan,
        fingerprints: Fingerprints,
        earlier: Reader | None = None,
    ) -> None:
        """It goes on from the checkpoint of `earlier`, or else begins the run."""
        self._path, goes_on = store.path, earlier is not None
        self._arrays = RunArrays(
            store.directory, run, plan, plan.observe, store.header, goes_on=goes_on
        )
        self._writer = open_writer(store, self._arrays, 1, fingerprints, same_labels=goes_on)
        if earlier is not None:
            self._writer.go_on(earlier.header, earlier.checkpoint, ())
        self._has_batch = False
        has_own_functions = any(f and "name" not in f for f in run.functions.values())
        self.wants_evidence = has_own_functions or bool(plan.observe)
        self.observed_shapes: Mapping[str, tuple[int, ...]] = self._arrays.observed_shapes
        self.has_present_state = self._arrays.has_state(plan.first + len(run))
        self.seconds_a_batch = min(SECONDS_A_BATCH, _writer.SECONDS_BETWEEN_COMMITS)

    def add(self, batch: Batch) -> None:
        best = best_of(batch.snapshots[0].best)
        self._writer.add(batch)
        self._arrays.run = replace(self._arrays.run, status="interrupted", best=best)
        self._has_batch = True
        if batch.status[0] == UNFINISHED:
            self._writer.keep_up()

    def finish(self, status: Status) -> Trace | None:
        writer = self._writer
        writer.close()
        self._arrays.run = replace(self._arrays.run, status=status)
        if status != "interrupted":
            writer.finish()
            return read(self._path, self._own_trace)
        # The exception on its way up matters more, and the last commit stands in any case.
        with suppress(OSError, StoreError):
            if writer.is_sound and self._has_batch:
                writer.finish()
        with suppress(OSError, StoreError):
            return read(self._path, self._own_trace)
        return None

    def _own_trace(self, reader: Reader) -> Trace | None:
        return reader.trace if self._writer.owns(reader.header) else None


class GridRecorder:
    """Takes the batches of many replicas."""

    def __init__(
        self,
        store: Store,
        grid: Grid,
        arrangement: Arrangement,
        fingerprints: Fingerprints,
        earlier: tuple[Reader, Sequence[Batch]] | None = None,
    ) -> None:
        """It goes on from the `earlier` commit, whose batches are numbered as in `grid`."""
        self._store, self.path = store, store.path
        batches = None if earlier is None else earlier[1]
        self._arrays = GridArrays(store.directory, grid, arrangement, store.header, batches)
        count, goes_on = arrangement.replicas.size, earlier is not None
        self._writer = open_writer(store, self._arrays, count, fingerprints, same_labels=goes_on)
        if earlier is not None:
            reader = earlier[0]
            self._writer.go_on(reader.header, reader.checkpoint, earlier[1])
            if arrangement.shape != reader.arrangement.shape:
                self._writer.claim(self._arrays.archives)
        self.keep_up = self._writer.keep_up

    def add(self, batch: Batch) -> Batch:
        """Returns the batch without what the store will give back."""
        self._writer.add(batch)
        return batch if self._writer.is_waiting else replace(batch, walkers={}, traces=())

    def finish(self, added: Sequence[Batch], *, is_cut_short: bool) -> list[Batch] | None:
        """Commits all. Returns the batches that were `added` with their states on disk, or None if
        a write was cut short, and the store is left at an earlier commit."""
        writer = self._writer
        writer.close()
        if is_cut_short and not (writer.is_sound and len(added) == len(self._arrays.starts)):
            return None
        writer.finish()
        if writer.header is None:
            return list(added)
        self._store.tidy()
        reader = Reader(writer.header)
        groups = {size: reader.group(size) for size in {batch.size for batch in added}}
        steps = {size: StoredSteps(arrays) for size, arrays in groups.items()}
        stored = []
        for batch, start in zip(added, self._arrays.starts, strict=True):
            states = start.state + np.arange(len(batch.kept_steps))
            traces = steps[batch.size][start.traced : start.traced + batch.trace_count.sum()]
            stored.append(with_states(batch, groups[batch.size], states, traces))
        return stored


def migrate(store: Store, old: Reader, batches: Sequence[Batch], grid: Grid) -> None:
    """Writes the replicas of an earlier format anew. The old files go once that is committed."""
    arrangement = old.arrangement
    arrays = GridArrays(store.directory, grid, arrangement, store.header, None)
    writer = open_writer(store, arrays, arrangement.replicas.size, lambda _: None, same_labels=True)
    for batch in batches:
        writer.add(batch)
    writer.finish()
    store.header = writer.header
    store.tidy()
