"""Streams a run to a store, with a checkpoint in each commit."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._model.schema import FIGURES
from .._model.state import Snapshot, State
from .._model.step_trace import StepTrace
from .._model.trace import Status, Trace
from .._run.batch import UNFINISHED, Batch, Evidence
from .._run.plan import Plan
from .._run.recorders import SECONDS_A_BATCH
from .._util.arrays import Floats, flag
from . import _checkpoints as checkpoints
from . import _layout as layout
from ._arrays import Array, GrowingArray
from ._background import Background
from ._errors import StoreError, StoreExistsError, not_overwritten
from ._files import Directory, Location, is_free_or_ours, locate
from ._header import Commit, Committer, Header, has_header
from ._reading import open_trace

_SECONDS_BETWEEN_COMMITS = 0.5
#: Large checkpoints come no faster than this, which leaves the disk and the swarm their time.
_CHECKPOINT_BYTES_A_SECOND = 2e7
_NUMBERS_WORTH_A_THREAD = 1 << 16


def next_commit(checkpoint: checkpoints.Archive) -> float:
    """When the commit after this checkpoint's is due."""
    size = sum(array.nbytes for array in checkpoint.values())
    return monotonic() + max(_SECONDS_BETWEEN_COMMITS, size / _CHECKPOINT_BYTES_A_SECOND)


class RunWriter:
    """The growing arrays of a run. Whoever makes one must close it."""

    def __init__(self, directory: Directory, previous: Header | None, identity: str) -> None:
        self.directory, self.committer = directory, Committer(directory, previous)
        self.arrays: dict[str, GrowingArray] = {}
        self._identity = identity
        self._dimensions: dict[str, str] = {}

    @classmethod
    def create(cls, location: Location, overwrite: bool) -> Self:
        """Takes a path that is free, or with `overwrite` one that holds a run. That run stays whole
        until the first commit."""
        path, overwrite = locate(location), flag("overwrite", overwrite)
        if not is_free_or_ours(path):
            raise not_overwritten(path, "is not the store of a run")
        directory, previous = Directory(path), None
        try:
            if not directory.is_new and has_header(path):
                # A damaged store may be replaced too, but then its old files stay.
                with suppress(StoreError):
                    previous = Header.read(path)
                if previous is not None and previous.kind != "run":
                    raise not_overwritten(path, "holds an ensemble, not the store of a run")
                if not overwrite:
                    raise StoreExistsError(path)
        except BaseException:
            directory.close()
            raise
        return cls(directory, previous, os.urandom(8).hex())

    def add_new(self, arrays: Iterable[Array]) -> None:
        old = self.committer.header.arrays if self.committer.header else {}
        for array in arrays:
            self.add(array.replacing(old.get(array.name)))

    def add(self, array: Array, length: int | None = None) -> None:
        self._dimensions[array.name] = array.dimensions[0]
        self.arrays[array.name] = GrowingArray(self.directory, array, length)

    def put(self, pieces: Iterable[layout.Rows], **starts: int) -> None:
        """Writes pieces one after another, from each dimension's start or else from 0."""
        ends: dict[str, int] = {}
        for name, rows in pieces:
            start = ends.get(name, starts.get(self._dimensions[name], 0))
            self.arrays[name].put(start, rows)
            ends[name] = start + len(rows)

    def stage(self, run: Trace, checkpoint: object, archives: Mapping[str, str]) -> Commit:
        """The commit of all rows so far."""
        known = layout.attributes(run) | {
            "id": self._identity,
            "checkpoint": json.dumps(checkpoint),
        }
        arrays = {name: array.stage() for name, array in self.arrays.items()}
        return self.committer.stage(Header(self.directory.path, "run", known, arrays, archives))


class StoreRecorder:
    """A `Recorder` on disk. Use it in a ``with`` block."""

    def __init__(self, run: Trace, plan: Plan, writer: RunWriter) -> None:
        self._run, self._plan, self._writer = run, plan, writer
        self.wants_evidence = any(f and "name" not in f for f in run.functions.values())
        self.observed_shapes: Mapping[str, tuple[int, ...]] = {}
        self.has_present_state = False
        self.saves_start = True
        self.seconds_a_batch = min(SECONDS_A_BATCH, _SECONDS_BETWEEN_COMMITS)
        self._present: tuple[Snapshot, Evidence | None] | None = None
        self._observables = layout.observable_names(plan.observe)
        self._checkpoint: dict[str, Any] = {"stream_version": _core.STREAM_VERSION}
        self._archives: dict[str, str] = {}
        #: The step of the last checkpoint, and the observables' last state with their values.
        self._saved = -1
        self._observation: checkpoints.Archive = {}
        #: The last step whose state is wholly written, and the rotations up to it.
        self._kept = (-1, 0)
        #: True while a commit is made. If one fails or is cut short, no other may build on it.
        self._committing = False
        #: A run that this one replaces stays until this one has taken a step.
        self._replaces = not writer.directory.is_new and has_header(writer.directory.path)
        #: A run that ends before its second commit is easy to repeat, and waits for no disk.
        self._durable = self._replaces
        self._keeper, self._committer = Background(), Background()
        numbers = run.n * run.config.d * (25 if plan.record == "full" else 2)
        self._large = numbers >= _NUMBERS_WORTH_A_THREAD and plan.record != "summary"
        self._due = 0.0

    @classmethod
    def reopen(
        cls, directory: Directory, header: Header, plan: Plan, archive: checkpoints.Archive
    ) -> Self:
        """Goes on after a header's checkpoint, whose arrays are in `archive`."""
        run = open_trace(header)
        writer = RunWriter(directory, header, header.attributes["id"])
        taken = plan.first + len(run)
        for array in header.arrays.values():
            # The state at the checkpoint is kept again, if an unbroken run keeps it.
            writer.add(array, plan.slot(taken) if array.dimensions[0] == "step" else None)
        self = cls(run, plan, writer)
        self.observed_shapes = {name: a.shape[1:] for name, a in run.recorded.observed.items()}
        self._checkpoint["probes"] = json.loads(header.attributes["checkpoint"]).get("probes", [])
        self._archives = dict(header.archives)
        self._observation = checkpoints.observation_in(archive)
        self._saved = taken
        self._kept = (taken - 1, self._rotations())
        self._replaces = False
        return self

    def add(self, batch: Batch) -> None:
        stretch, plan = batch.stretch(0), self._plan
        traces = {step.step: step for step in stretch.traces}
        last = stretch.kept_steps[-1:].tolist()
        now = Snapshot.from_engine(batch.snapshots[0])
        for row, step in enumerate(stretch.kept_steps.tolist()):
            walkers = {name: rows[row] for name, rows in stretch.walkers.items()}
            observed = {name: rows[row] for name, rows in stretch.observed.items()}
            for name in plan.observe.keys() - observed.keys():
                observed[name] = np.full(self.observed_shapes.get(name, ()), np.nan)
            observed = {name: observed[name] for name in plan.observe}
            self.observed_shapes = {name: np.shape(value) for name, value in observed.items()}
            self.keep(step, State(**walkers) if walkers else now.state, observed, traces.get(step))
        is_known = not all(np.isnan(rows[-1]).all() for rows in stretch.observed.values())
        if last and is_known and (stretch.walkers or last == [now.steps_taken]):
            state = State(**walkers) if walkers else now.state
            self._observation = checkpoints.pack_observation(state, observed)
        summary = {k: stretch.summary[k].astype(column.dtype) for k, column in FIGURES.items()}
        steps = np.arange(stretch.first + 1, stretch.last + 1)
        self.add_summaries(stretch.first, {"step": steps} | summary)
        self._present = now, batch.evidence
        is_closing = batch.failures or (last and not plan.is_kept(last[0]))
        if not is_closing and batch.status[0] == UNFINISHED and self.wants_save(now.steps_taken):
            self.save(now, batch.evidence)

    def keep(
        self, step: int, state: State, observed: Mapping[str, Floats], trace: StepTrace | None
    ) -> None:
        self._open_arrays({name: np.shape(value) for name, value in observed.items()})
        job = partial(self._keep, step, state, observed, trace)
        if self._large:
            self._keeper.start(job)
        else:
            job()

    def _keep(
        self, step: int, state: State, observed: Mapping[str, Floats], trace: StepTrace | None
    ) -> None:
        kept, rotations = self._kept
        if step <= kept:
            return
        row = {"step": step, **({} if self._plan.record == "summary" else vars(state))}
        row |= {self._observables[name]: value for name, value in observed.items()}
        slot = self._plan.slot(step)
        self._writer.put(
            ((name, np.asarray(value)[None]) for name, value in row.items()), step=slot
        )
        if trace is not None:
            self._writer.put(layout.step_rows(trace), traced_step=slot - 1, rotation=rotations)
        self._kept = step, self._rotations()

    def add_summaries(self, after: int, columns: Mapping[str, NDArray[Any]]) -> None:
        self._open_arrays({})
        rows = ((layout.SUMMARY[name], values) for name, values in columns.items())
        self._writer.put(rows, summary_step=after - self._plan.first)

    def wants_save(self, taken: int) -> bool:
        return self._is_due(taken) or (self.wants_evidence and taken == self._plan.first + 1)

    def save(self, now: Snapshot, evidence: Evidence | None) -> None:
        self._keep_first(now, evidence)
        if not self._is_due(now.steps_taken):
            return
        if self._due == 0.0:
            # The first commit is one that later ones build on, and that others may be waiting for.
            self._commit(self._stage("interrupted", now, evidence))
        else:
            self._durable = True
            self._committer.start(partial(self._commit, self._stage("interrupted", now, evidence)))

    def finish(self, status: Status) -> Trace | None:
        self._wait()
        if self._present is None:
            return None
        now, evidence = self._present
        if status != "interrupted":
            self._commit(self._stage(status, now, evidence))
        elif self._replaces and now.steps_taken == self._plan.first:
            return None
        elif not self._committing and (self._kept[0] == now.steps_taken or not self._plan.keeps):
            # The exception on its way up matters more, and the last commit stands in any case.
            with suppress(OSError, StoreError):
                self._commit(self._stage(status, now, evidence))
        try:
            header = Header.read(self._writer.directory.path)
        except (OSError, StoreError):
            if status != "interrupted":
                raise
            return None
        staged = self._writer.committer.header
        is_own = staged is not None and staged.attributes["id"] == header.attributes["id"]
        return open_trace(header) if is_own else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self._wait()
        finally:
            self._writer.directory.close()

    def _is_due(self, taken: int) -> bool:
        too_early = self._replaces and taken == self._plan.first
        return monotonic() >= self._due and not (too_early or self._committer.busy)

    def _open_arrays(self, observed: Mapping[str, tuple[int, ...]]) -> None:
        """Makes the arrays once the observables' shapes are known."""
        if "summary_step" not in self._writer.arrays:
            shapes = dict.fromkeys(self._plan.observe, ()) | dict(observed)
            # The summary's first array goes last, to mark that all are there.
            first, *others = layout.run_arrays(self._run, self._plan, shapes)
            self._writer.add_new(others)
            self._writer.put((a.name, v) for a, v in layout.schedule_arrays(self._plan.schedule))
            self._writer.add_new([first])

    def _rotations(self) -> int:
        return self._writer.arrays["rotations"].length if self._plan.record == "full" else 0

    def _keep_first(self, now: Snapshot, evidence: Evidence | None) -> None:
        """The first walkers are spread the widest, so they show edits that later ones miss."""
        if evidence is not None and "first" not in self._archives:
            self._keeper.finish()
            arrays = checkpoints.pack_evidence(evidence, now.state)
            self._archives["first"] = self._writer.directory.write_archive("first", arrays)

    def _stage(self, status: Status, now: Snapshot, evidence: Evidence | None) -> Commit:
        self._keeper.finish()
        self._committer.finish()
        self._committing = True
        self._keep_first(now, evidence)
        arrays = checkpoints.pack_snapshot(now) | self._observation
        if now.steps_taken != self._saved:
            arrays |= {} if evidence is None else checkpoints.pack_evidence(evidence, now.state)
            self._archives["last"] = self._writer.directory.write_archive(now.steps_taken, arrays)
        self._saved, self._due = now.steps_taken, next_commit(arrays)
        run = replace(self._run, status=status, best=now.best)
        checkpoint = self._checkpoint | {"file": self._archives["last"]}
        return self._writer.stage(run, checkpoint, dict(self._archives))

    def _commit(self, commit: Commit) -> None:
        self._writer.committer.commit(commit, durable=self._durable)
        self._committing = False

    def _wait(self) -> None:
        self._keeper.wait()
        self._committer.wait()
