"""The store of a run as a Trace, whose arrays are read when they are used."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._model.step_trace import StepTrace
from .._model.trace import Recorded, Trace
from .._util.arrays import Ints
from . import _layout as layout
from ._errors import StoreError
from ._header import Header
from ._lazy import StoredArray, stored_arrays


def open_trace(header: Header) -> Trace:
    if header.kind != "run":
        raise StoreError(f"{header.path} holds an ensemble, and this needs the store of one run")
    arrays, fields = stored_arrays(header), layout.trace_fields(header.attributes)
    first = fields["planned"].start

    def marked(mark: str) -> dict[str, StoredArray]:
        found = ((array.attributes.get(mark), name) for name, array in header.arrays.items())
        return {key: arrays[name] for key, name in found if key is not None}

    states = {key: arrays[name] for key, name in layout.STATES.items() if name in arrays}
    recorded = Recorded(
        {key: arrays[name] for key, name in layout.SUMMARY.items()},
        states,
        marked(layout.OBSERVABLE),
        ByPosition(StoredSteps(arrays), first) if "traced_step" in arrays else {},
        marked(layout.SCHEDULED),
        header.path,
        arrays,
    )
    trace = Trace(**fields, recorded=recorded)
    if not trace.finished and len(trace) % trace.every:
        # Resuming replaces the state at which a run broke off.
        for array in [*states.values(), *recorded.observed.values()]:
            array.hold_last_row()
    return trace


class StoredSteps:
    """The rows of the arrays of recorded steps. None is cached, so a loop needs little memory."""

    def __init__(self, arrays: Mapping[str, StoredArray]) -> None:
        self.arrays = arrays

    @cached_property
    def numbers(self) -> Ints:
        """The step in each row."""
        return np.asarray(self.arrays["traced_step"])

    def __getitem__(self, row: int) -> StepTrace:
        return StepTrace(int(self.numbers[row]), partial(self._field, row))

    @cached_property
    def _rotation_bounds(self) -> Ints:
        return np.concatenate([[0], self.arrays["rotation_count"].cumsum()])

    def _field(self, row: int, field: str) -> Any:
        index = slice(*self._rotation_bounds[row : row + 2]) if field == "rotations" else row
        return self.arrays[layout.stored_name(field)][index]


class ByPosition(Mapping[int, StepTrace]):
    """A run's recorded steps by their position in it."""

    def __init__(self, steps: StoredSteps, first: int) -> None:
        self._steps, self._first = steps, first

    @cached_property
    def _rows(self) -> dict[int, int]:
        numbers = self._steps.numbers.tolist()
        return {step - self._first - 1: row for row, step in enumerate(numbers)}

    def __getitem__(self, position: int) -> StepTrace:
        return self._steps[self._rows[position]]

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._steps.numbers)


#: The name that pickles of 0.2.0 have for it.
_ByPosition = ByPosition
