"""What `Trace.save` and `Trace.to_xarray` reach up for."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.trace import Trace
from .._run.batch import COMPLETED
from .._run.plan import Plan
from .._util.arrays import flag
from .._util.extras import require
from . import _layout as layout
from ._as_batch import batch_of
from ._chunks import Array
from ._errors import StoreExistsError
from ._files import Location, locate
from ._opening import Store
from ._recorders import open_writer
from ._run_arrays import RunArrays
from ._stored_array import for_xarray


def new_run_store(location: Location, overwrite: bool) -> Store:
    """Takes a path that is free, or with `overwrite` one that holds a run."""
    path, overwrite = locate(location), flag("overwrite", overwrite)
    store = Store(path, "run")
    if store.is_taken and not overwrite:
        with store:
            raise StoreExistsError(path)
    return store


def save(trace: Trace, path: Location, overwrite: bool) -> None:
    if trace.recorded.path == locate(path):
        raise FileExistsError(f"this trace is read from {path}, so it cannot be saved there")
    with new_run_store(path, overwrite) as store:
        about = trace, _plan(trace), trace.recorded.observed, store.header
        arrays = RunArrays(store.directory, *about, goes_on=False)
        writer = open_writer(store, arrays, 1, None, same_labels=False)
        # Nothing goes on from a saved trace, so its last state is there for good.
        writer.add(batch_of(trace, 0, COMPLETED))
        writer.finish()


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


def _plan(trace: Trace) -> Plan:
    """That of the steps that it took."""
    first = trace.planned.start
    return Plan(first, first + len(trace), trace.record, trace.every, trace.schedule)


def _arrays(trace: Trace) -> list[Array]:
    plan, observed = _plan(trace), trace.recorded.observed
    arrays = layout.run_arrays(trace, plan, bool(observed))
    for key, name in layout.observable_names(observed).items():
        arrays.append(layout.observable_array(key, name, plan, observed[key].shape[1:]))
    return arrays + [array for array, _ in layout.schedule_arrays(plan.schedule)]


def _gathered(trace: Trace, arrays: list[Array]) -> dict[str, NDArray[Any]]:
    """The arrays of the recorded steps."""
    pieces = {array.name: [np.empty(array.shape, array.dtype)] for array in arrays}
    for step in trace.recorded.step_traces.values():
        for name, rows in layout.step_rows(step):
            pieces[name].append(rows)
    return {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}
