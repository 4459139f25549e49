"""A run as an xarray Dataset."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._model.trace import Trace
from .._util.extras import require
from . import _layout as layout
from ._header import attributes


def to_xarray(trace: Trace) -> Any:
    xarray = require("xarray", "store")
    if trace._source is None:
        arrays = _gather(trace)
    else:
        from ._backend import unread

        arrays = {name: unread(array) for name, array in trace._source.arrays.items()}
    variables = {name: (layout.DIMENSIONS[name], array) for name, array in arrays.items()}
    return xarray.Dataset(variables, attrs=attributes(trace))


def _gather(trace: Trace) -> dict[str, NDArray[Any]]:
    """The arrays that a store of this trace would hold."""
    kinds = layout.ARRAYS[trace.record]
    pieces: dict[str, list[NDArray[Any]]] = {name: [] for name in kinds}
    for name, rows in layout.trace_rows(trace):
        pieces[name].append(rows)

    def join(name: str, parts: list[NDArray[Any]]) -> NDArray[Any]:
        empty = np.empty((0, *layout.row_shape(name, trace.n, trace.config.d)), kinds[name][1])
        return parts[0] if len(parts) == 1 else np.concatenate([empty, *parts])

    return {name: join(name, pieces.pop(name)) for name in kinds}
