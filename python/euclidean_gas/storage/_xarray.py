"""A run as a Dataset. Importing this imports xarray."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from .._model.trace import Trace
from . import _layout as layout
from ._stored_array import StoredArray


def dataset_of(trace: Trace) -> xarray.Dataset:
    """It has the arrays that the trace would be saved as."""
    recorded, plan = trace.recorded, layout.plan_as_taken(trace)
    values = dict(recorded.step_arrays or _step_arrays(trace))
    values |= {layout.SUMMARY[key]: rows for key, rows in recorded.summary.items()}
    values |= {layout.STATES[key]: rows for key, rows in recorded.states.items()}
    arrays = layout.run_arrays(trace, plan, bool(recorded.observed))
    for key, name in layout.observable_names(recorded.observed).items():
        values[name] = recorded.observed[key]
        arrays.append(layout.observable_array(key, name, plan, values[name].shape[1:]))
    for array, rows in layout.schedule_arrays(plan.schedule):
        values[array.name] = rows
        arrays.append(array)

    variables = {}
    for array in arrays:
        data: object = values.get(array.name, np.empty(array.shape, array.dtype))
        if isinstance(data, StoredArray):
            data = indexing.LazilyIndexedArray(_Unread(data))
        variables[array.name] = array.dimensions, data, array.attributes
    return xarray.Dataset(variables, attrs=layout.attributes(trace))


def _step_arrays(trace: Trace) -> dict[str, NDArray[Any]]:
    pieces = defaultdict(list)
    for step in trace.recorded.step_traces.values():
        for name, rows in layout.step_rows(step):
            pieces[name].append(rows)
    return {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}


class _Unread(BackendArray):
    """It is read when it is used. Unlike `open_zarr`, it notices a lost chunk."""

    def __init__(self, array: StoredArray) -> None:
        self.shape, self.dtype, self._array = array.shape, array.dtype, array

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(
            key, self.shape, support, lambda basic: np.array(self._array[basic])
        )
