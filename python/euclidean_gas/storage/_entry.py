"""What `Swarm.run`, `Trace.save` and `Trace.to_xarray` reach up for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.trace import Trace
from .._run.plan import Plan
from .._util.extras import require
from . import _layout as layout
from ._arrays import Array
from ._files import Location, locate
from ._lazy import for_xarray, in_pieces
from ._recorder import RunWriter, StoreRecorder


def record(run: Trace, plan: Plan, path: Location, overwrite: bool) -> StoreRecorder:
    return StoreRecorder(run, plan, RunWriter.create(path, overwrite))


def save(trace: Trace, path: Location, overwrite: bool) -> None:
    if trace.recorded.path == locate(path):
        raise FileExistsError(f"this trace is read from {path}, so it cannot be saved there")
    writer = RunWriter.create(path, overwrite)
    with closing(writer.directory):
        writer.add_new(_arrays(trace))
        whole = layout.whole_arrays(trace).items()
        writer.put((name, piece) for name, values in whole for piece in in_pieces(values))
        writer.put(_step_rows(trace))
        replaces = writer.committer.header is not None
        writer.committer.commit(writer.stage(trace, None, {}), durable=replaces)


def to_xarray(trace: Trace) -> Any:
    xarray, arrays = require("xarray", "store"), _arrays(trace)
    values = layout.whole_arrays(trace)
    if missing := [array for array in arrays if array.name not in values]:
        values |= trace.recorded.step_arrays or _gathered(trace, missing)
    variables = {
        array.name: (array.dimensions, for_xarray(values[array.name]), array.attributes)
        for array in arrays
    }
    return xarray.Dataset(variables, attrs=layout.attributes(trace))


def _arrays(trace: Trace) -> list[Array]:
    first, recorded = trace.planned.start, trace.recorded
    plan = Plan(first, first + len(trace), trace.record, trace.every, recorded.schedule)
    return layout.run_arrays(trace, plan, {k: a.shape[1:] for k, a in recorded.observed.items()})


def _step_rows(trace: Trace) -> Iterator[layout.Rows]:
    for step in trace.recorded.step_traces.values():
        yield from layout.step_rows(step)


def _gathered(trace: Trace, arrays: list[Array]) -> dict[str, NDArray[Any]]:
    """The arrays of the recorded steps."""
    pieces = {array.name: [np.empty(array.shape, array.dtype)] for array in arrays}
    for name, rows in _step_rows(trace):
        pieces[name].append(rows)
    return {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}
