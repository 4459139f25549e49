"""A store as a Trace, whose arrays are read when they are used."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model.step_trace import StepTrace
from .._model.trace import Trace
from .._util.arrays import Ints, read_only
from ._chunks import Grid
from ._directory import METADATA, Location, locate
from ._errors import StoreError
from ._header import Header
from ._layout import STATES, SUMMARY, stored_name
from ._lazy import StoredArray


class Source(NamedTuple):
    """The commit that a trace was opened from, and its arrays."""

    header: Header
    arrays: dict[str, StoredArray]


def load(path: Location) -> Any:
    """Opens a stored run as a `Trace`, or a stored ensemble as an `Ensemble`.

    Arrays are read when they are used, and nothing is imported or unpickled. A run that was
    killed, or is still going, opens as it was at its last checkpoint.

    Raises
    ------
    StoreError
        If the directory is not a store, is damaged, or has a later format.
    """
    root = locate(path)
    if is_ensemble(root):
        from ..ensembles import load_ensemble

        return load_ensemble(root)
    return open_trace(Header.read(root))


def is_ensemble(path: Path) -> bool:
    return (path / "ensemble.json").is_file()


def open_trace(header: Header) -> Trace:
    read = _Reader(header).read
    arrays = {
        name: StoredArray(grid, header.lengths[name], read) for name, grid in header.grids.items()
    }
    fields = header.trace_fields()
    states = {key: arrays[name] for key, name in STATES.items() if name in arrays}
    trace = Trace(
        **fields,
        summary=_Columns({key: arrays[name] for key, name in SUMMARY.items()}, set(SUMMARY)),
        _states=_Columns(states, {"steps"}),
        _step_traces=_Steps(arrays, fields["planned"].start) if "traced_step" in arrays else {},
        _source=Source(header, arrays),
    )
    if not trace.finished and header.lengths.get("step", 0) > header.regular_states:
        # Resuming replaces the state at which a run broke off.
        for array in states.values():
            array._hold_last_row()
    return trace


class _Reader:
    """Reads the chunks of one run, and of no other that has since taken its place."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self._verified: object = None

    def read(self, grid: Grid, index: int, out: NDArray[Any] | None = None) -> NDArray[Any]:
        try:
            return grid.read(self.header.path, index, out)
        finally:
            self._require_same_run()

    def _require_same_run(self) -> None:
        path = self.header.path
        try:
            status = os.stat(f"{path}/{METADATA}")
        except FileNotFoundError:
            raise StoreError(f"the store {path} was moved or removed after it was opened") from None
        if (version := (status.st_ino, status.st_ctime_ns)) != self._verified:
            if Header.read(path).attributes["id"] != self.header.attributes["id"]:
                raise StoreError(f"the store {path} was overwritten after it was opened")
            self._verified = version


class _Columns(Mapping[str, Any]):
    """Stored arrays by name. The `small` ones turn into ndarrays on first use."""

    def __init__(self, arrays: dict[str, Any], small: set[str]) -> None:
        self._arrays, self._small = arrays, small

    def __getitem__(self, name: str) -> Any:
        if name in self._small:
            self._arrays[name] = read_only(np.asarray(self._arrays[name]))
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"<stored arrays: {', '.join(self)}>"


class _Steps(Mapping[int, StepTrace]):
    """The recorded steps by their position. None is cached, so a loop needs little memory."""

    def __init__(self, arrays: dict[str, StoredArray], first: int) -> None:
        self._arrays, self._first = arrays, first

    @cached_property
    def _rows(self) -> dict[int, int]:
        steps = self._arrays["traced_step"].tolist()
        return {step - self._first - 1: row for row, step in enumerate(steps)}

    @cached_property
    def _rotation_bounds(self) -> Ints:
        return np.concatenate([[0], self._arrays["rotation_count"].cumsum()])

    def _field(self, row: int, field: str) -> Any:
        index = slice(*self._rotation_bounds[row : row + 2]) if field == "rotations" else row
        return self._arrays[stored_name(field)][index]

    def __getitem__(self, position: int) -> StepTrace:
        row = self._rows[position]
        return StepTrace(self._first + int(position) + 1, partial(self._field, row))

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._arrays["traced_step"])
