"""The arrays of a single run, each of which grows along its first dimension."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._model.trace import Trace
from .._run.batch import Batch
from .._run.plan import Plan
from .._run.standing import Standing
from . import _layout as layout
from ._background import Background
from ._chunks import Array, GrowingArray
from ._commits import Header, Kind
from ._files import Directory
from ._stored_array import in_pieces
from ._writer import Contents, breaks_off

_NUMBERS_WORTH_A_THREAD = 1 << 16


class RunArrays:
    """The `Layout` of one replica. A row's place follows from its step, so a batch may repeat."""

    kind: Kind = "run"

    def __init__(
        self,
        directory: Directory,
        run: Trace,
        plan: Plan,
        observables: Iterable[str],
        previous: Header | None,
        *,
        goes_on: bool,
    ) -> None:
        """`run` describes it, and is to be kept up with its status and its best point."""
        self._directory, self.run, self.plan = directory, run, plan
        self._old = previous.arrays if previous else {}
        self._names = layout.observable_names(observables)
        self._arrays: dict[str, GrowingArray] = {}
        self._keeper = Background()
        if previous is not None and goes_on:
            self._names = dict(previous.notes["observables"])
            for name, array in previous.arrays.items():
                # An observable that has no row yet may still take any shape.
                if array.shape[0] or name not in self._names.values():
                    self._arrays[name] = GrowingArray(directory, array)
        else:
            for array in layout.run_arrays(run, plan, bool(self._names)):
                self._open(array)
            for array, values in layout.schedule_arrays(plan.schedule):
                self._open(array).append(values)
        #: The last recorded step that is wholly written, and the rotations up to it.
        self._traced = plan.first, self._length("rotations")

    @property
    def observed_shapes(self) -> dict[str, tuple[int, ...]]:
        arrays = self._arrays
        return {key: arrays[name].row_shape for key, name in self._names.items() if name in arrays}

    def has_state(self, step: int) -> bool:
        return bool(self.plan.is_kept(step) and self.plan.slot(step) < self._length("step"))

    def add(self, batch: Batch) -> None:
        numbers = sum(rows.size for rows in batch.walkers.values()) * (12 if batch.traces else 1)
        if numbers >= _NUMBERS_WORTH_A_THREAD and batch.snapshots:
            self._keeper.start(partial(self._write, batch))
        else:
            self._keeper.finish()
            self._write(batch)

    def wait(self) -> None:
        self._keeper.wait()

    def stage(self, standing: Standing, is_broken_off: bool) -> Contents:
        self._keeper.finish()
        if standing.finished.all():
            for observable in self._names:
                self._observed(observable, ())
        for name in self._names.values():
            if name in self._arrays:
                self._fill_up(self._arrays[name], self._length("step"))
        notes = {
            "observables": self._names,
            "breaks_off": is_broken_off,
            "stream_version": _core.STREAM_VERSION,
        }
        arrays = [array.stage() for array in self._arrays.values()]
        return Contents(layout.attributes(self.run), arrays, {}, notes)

    def _write(self, batch: Batch) -> None:
        plan, first, last = self.plan, int(batch.first[0]), int(batch.last[0])
        for name, rows in {"step": np.arange(first + 1, last + 1), **batch.summary}.items():
            self._put(self._arrays[layout.SUMMARY[name]], first - plan.first, rows, len(rows))
        if len(batch.kept_steps):
            # A state that would give way when the run goes on is left to the checkpoint.
            count = len(batch.kept_steps) - int(breaks_off(batch, plan)[0])
            slot = plan.slot(int(batch.kept_steps[0]))
            for name, rows in {"step": batch.kept_steps, **batch.walkers}.items():
                self._put(self._arrays[name], slot, rows, count)
            for observable, rows in batch.observed.items():
                array = self._observed(observable, rows.shape[1:])
                self._fill_up(array, slot)
                self._put(array, slot, rows, count)
        for step in batch.traces:
            written, rotations = self._traced
            if step.step > written:
                ends = {"rotations": rotations}
                for name, rows in layout.step_rows(step):
                    start = ends.get(name, plan.slot(step.step) - 1)
                    self._arrays[name].put(start, rows)
                    ends[name] = start + len(rows)
                self._traced = step.step, ends["rotations"]

    @staticmethod
    def _put(array: GrowingArray, start: int, rows: Any, count: int) -> None:
        """Writes the first `count` rows, which may be on disk themselves."""
        stop = start + count
        for piece in in_pieces(rows):
            array.put(start, piece[: max(stop - start, 0)])
            start += len(piece)

    def _observed(self, observable: str, shape: tuple[int, ...]) -> GrowingArray:
        name = self._names[observable]
        if name not in self._arrays:
            self._open(layout.observable_array(observable, name, self.plan, shape))
        return self._arrays[name]

    @staticmethod
    def _fill_up(array: GrowingArray, length: int) -> None:
        """An observable is NaN at the kept steps at which it had no value."""
        if length > array.length:
            array.append(np.broadcast_to(np.nan, (length - array.length, *array.row_shape)))

    def _open(self, array: Array) -> GrowingArray:
        growing = GrowingArray(self._directory, array.replacing(self._old.get(array.name)))
        self._arrays[array.name] = growing
        return growing

    def _length(self, name: str) -> int:
        return self._arrays[name].length if name in self._arrays else 0
