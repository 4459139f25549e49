"""Writes a single run. Each of its arrays grows along its first dimension."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from .. import _core
from .._model.state import State, best_of, state_of
from .._model.trace import Status, Trace
from .._run.batch import COMPLETED, UNFINISHED, Batch, Evidence
from .._run.plan import Plan
from .._run.recorders import SECONDS_A_BATCH
from .._util.arrays import flag
from . import _layout as layout
from . import _writer
from ._background import Background
from ._checkpoints import StoredStep, broken_off_rows, digest
from ._chunks import GrowingArray
from ._commits import Header
from ._errors import StoreError, StoreExistsError
from ._files import Location, locate
from ._opening import read
from ._reader import Reader
from ._store import Store
from ._writer import Fingerprints, Writer

_NUMBERS_WORTH_A_THREAD = 1 << 16
#: About how many states a recorded step is worth.
_STATES_A_STEP = 12


def new_run_store(location: Location, overwrite: bool) -> Store:
    """Takes a path that is free, or with `overwrite` one that holds a run."""
    path, overwrite = locate(location), flag("overwrite", overwrite)
    store = Store(path, "run")
    if store.is_taken and not overwrite:
        store.resources.close()
        raise StoreExistsError(path)
    return store


def save(trace: Trace, path: Location, overwrite: bool) -> None:
    if trace.recorded.path == locate(path):
        raise FileExistsError(f"this trace is read from {path}, so it cannot be saved there")
    with new_run_store(path, overwrite) as store:
        writer = RunWriter(store, trace, layout.plan_as_taken(trace), None)
        # Nothing goes on from a saved trace, so its last state is there for good.
        writer.write(layout.batch_of(trace, 0, COMPLETED))
        writer.commit_all()


class RunWriter(Writer):
    """A `Recorder` on disk. A row's place follows from its step, so a batch may come twice."""

    saves_start = True

    def __init__(
        self,
        store: Store,
        run: Trace,
        plan: Plan,
        fingerprints: Fingerprints | None,
        earlier: Reader | None = None,
    ) -> None:
        """`run` describes the run. It goes on from the checkpoint of `earlier`, or else begins."""
        header = earlier.header if earlier else None
        super().__init__(store, plan, 1, fingerprints, header, replaces=header is None)
        self._run = run
        self._rows_in_background = Background()
        self._has_batch = False
        #: The last step: as the store has it, or else with the state that it led to.
        self._stored_step = earlier.checkpoint.last_step if earlier else None
        self._latest_step: tuple[Evidence, State] | None = None
        if header is None:
            self._names = layout.observable_names(run.recorded.observed or plan.observe)
            for array in layout.run_arrays(run, plan, bool(self._names)):
                self.open(array)
            for array, values in layout.schedule_arrays(plan.schedule):
                self.open(array).append(values)
        else:
            self._names = dict(header.notes["observables"])
            self._go_on_from(header)
        #: The last recorded step that is wholly written, and the rotations up to it.
        self._traced = plan.first, self._length("rotations")

        has_own_functions = any(f and "name" not in f for f in run.functions.values())
        self.wants_evidence = has_own_functions or bool(plan.observe)
        self.observed_shapes: Mapping[str, tuple[int, ...]] = {
            observable: self.growing[name].row_shape
            for observable, name in self._names.items()
            if name in self.growing
        }
        now = plan.first + len(run)
        self.has_present_state = plan.is_kept(now) and plan.slot(now) < self._length("step")
        self.seconds_a_batch = min(SECONDS_A_BATCH, _writer.SECONDS_BETWEEN_COMMITS)

    def _go_on_from(self, header: Header) -> None:
        if "first" in header.archives:
            self.archives["first"] = header.archives["first"]
        for name, array in header.arrays.items():
            if name in self._names.values() and array.shape[0] == 0:
                # An observable that has no row yet may still take any shape.
                del self.kept[name]
            else:
                self.open(array)

    def add(self, batch: Batch) -> None:
        best = best_of(batch.snapshots[0].best)
        self.write(batch)
        self._run = replace(self._run, status="interrupted", best=best)
        self._has_batch = True
        if batch.status[0] == UNFINISHED:
            self.keep_up()

    def finish(self, status: Status) -> Trace | None:
        self.wait()
        self._run = replace(self._run, status=status)
        if status != "interrupted":
            self.commit_all()
            return read(self.store.path, self._own_trace)
        # The exception on its way up matters more, and the last commit stands in any case.
        with suppress(OSError, StoreError):
            if self.is_sound and self._has_batch:
                self.commit_all()
        with suppress(OSError, StoreError):
            return read(self.store.path, self._own_trace)
        return None

    def wait(self) -> None:
        self._rows_in_background.wait()
        super().wait()

    def write_rows(self, batch: Batch) -> None:
        self._rows_in_background.finish()
        evidence = batch.evidence
        if evidence is not None and evidence.before.steps_taken + 1 == batch.last[0]:
            self._latest_step = evidence, state_of(batch.snapshots[0].state)
            # The first walkers are spread the widest, so they show changes that later ones miss.
            if "first" not in self.archives and (first := self.last_step()):
                arrays = first.to_archive()
                self.archives["first"] = self.store.directory.write_archive("first", arrays)
        numbers = sum(rows.size for rows in batch.walkers.values())
        if batch.traces:
            numbers *= _STATES_A_STEP
        if numbers >= _NUMBERS_WORTH_A_THREAD and batch.snapshots:
            self._rows_in_background.start(partial(self._put, batch))
        else:
            self._put(batch)

    def last_step(self) -> StoredStep | None:
        if self._latest_step is None:
            return self._stored_step
        evidence, after = self._latest_step
        return StoredStep(evidence, digest(after))

    def stage_rows(self) -> Header:
        self._rows_in_background.finish()
        for observable, name in self._names.items():
            # One that never had a value is a number.
            if name in self.growing or self.standing.finished.all():
                self._observed(observable, ()).pad(self._length("step"))
        notes = {
            "observables": self._names,
            "breaks_off": bool(self.broken_off),
            "stream_version": _core.STREAM_VERSION,
        }
        arrays = [array.stage() for array in self.growing.values()]
        return self.header(layout.attributes(self._run), arrays, notes)

    def _put(self, batch: Batch) -> None:
        plan, arrays = self.plan, self.growing
        first, last = int(batch.first[0]), int(batch.last[0])
        for name, rows in {"step": np.arange(first + 1, last + 1), **batch.summary}.items():
            arrays[layout.SUMMARY[name]].put(first - plan.first, rows)
        if len(batch.kept_steps):
            slot = plan.slot(int(batch.kept_steps[0]))
            # A state that would give way when the run goes on is left to the checkpoint.
            count = len(batch.kept_steps) - len(broken_off_rows(batch, plan))
            for name, rows in {"step": batch.kept_steps, **batch.walkers}.items():
                arrays[name].put(slot, rows, count)
            for observable, rows in batch.observed.items():
                array = self._observed(observable, rows.shape[1:])
                array.pad(slot)
                array.put(slot, rows, count)
        for step in batch.traces:
            written, rotations = self._traced
            if step.step > written:
                ends = {"rotations": rotations}
                for name, rows in layout.step_rows(step):
                    start = ends.get(name, plan.slot(step.step) - 1)
                    arrays[name].put(start, rows)
                    ends[name] = start + len(rows)
                self._traced = step.step, ends["rotations"]

    def _observed(self, observable: str, shape: tuple[int, ...]) -> GrowingArray:
        name = self._names[observable]
        return self.open(layout.observable_array(observable, name, self.plan, shape))

    def _length(self, name: str) -> int:
        return self.growing[name].length if name in self.growing else 0

    def _own_trace(self, reader: Reader) -> Trace | None:
        return reader.trace if reader.header.identity == self.identity else None
