"""Recorded steps that stay on disk. None is cached, so a loop over them needs little memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._model.step_trace import StepTrace
from .._util.arrays import Ints
from . import _layout as layout
from ._stored_array import StoredArray


class StoredSteps(Sequence[StepTrace]):
    """The rows of the arrays of recorded steps, or some of them."""

    def __init__(self, arrays: Mapping[str, StoredArray]) -> None:
        self._fields = _Fields(arrays)
        self._rows = np.arange(len(arrays.get("traced_step", ())))

    def select(self, rows: Ints | slice) -> StoredSteps:
        selected = StoredSteps({})
        selected._fields, selected._rows = self._fields, self._rows[rows]
        return selected

    @property
    def numbers(self) -> Ints:
        """The step in each row."""
        return self._fields.numbers[self._rows]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self.select(index)
        row = int(self._rows[index])
        return StepTrace(int(self._fields.numbers[row]), partial(self._fields.read, row))


class _Fields:
    def __init__(self, arrays: Mapping[str, StoredArray]) -> None:
        self._arrays = arrays

    @cached_property
    def numbers(self) -> Ints:
        return np.asarray(self._arrays["traced_step"])

    @cached_property
    def _rotation_bounds(self) -> Ints:
        return np.concatenate([[0], self._arrays["rotation_count"].cumsum()])

    def read(self, row: int, field: str) -> Any:
        index = slice(*self._rotation_bounds[row : row + 2]) if field == "rotations" else row
        return self._arrays[layout.stored_name(field)][index]


class ByPosition(Mapping[int, StepTrace]):
    """The recorded steps of a run that began after step `first`, by their position in it."""

    def __init__(self, steps: StoredSteps, first: int) -> None:
        self._steps, self._first = steps, first

    @cached_property
    def _rows(self) -> dict[int, int]:
        numbers = self._steps.numbers.tolist() if self._steps else []
        return {step - self._first - 1: row for row, step in enumerate(numbers)}

    def __getitem__(self, position: int) -> StepTrace:
        step: StepTrace = self._steps[self._rows[position]]
        return step

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._steps)
