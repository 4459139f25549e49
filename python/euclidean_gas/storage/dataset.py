"""A run as an xarray Dataset."""

from typing import Any

import numpy as np

from .._extras import require
from ..trace import Trace
from . import layout
from .header import attributes
from .reading import Source


def to_xarray(trace: Trace) -> Any:
    xarray = require("xarray", "store")
    if trace._source is not None:
        return _open(xarray, trace._source).drop_attrs(deep=False).assign_attrs(attributes(trace))
    pieces: dict[str, list[Any]] = {name: [] for name in layout.ARRAYS[trace.record]}
    for name, rows in layout.trace_rows(trace):
        pieces[name].append(rows)
    variables = {}
    for name, (dimensions, dtype) in layout.ARRAYS[trace.record].items():
        empty = np.empty((0, *layout.row_shape(name, trace.n, trace.config.d)), dtype)
        parts = pieces.pop(name)
        variables[name] = (
            dimensions,
            parts[0] if len(parts) == 1 else np.concatenate([empty, *parts]),
        )
    return xarray.Dataset(variables, attrs=attributes(trace))


def _open(xarray: Any, source: Source) -> Any:
    """The store as it was when the trace was opened, unread."""
    require("zarr", "store")
    header = source.header
    source.require_same_run()
    # Zarr would take a missing chunk for fill values.
    header.require_chunks()
    sizes = {layout.DIMENSIONS[name][0]: slice(size) for name, size in header.lengths.items()}
    return xarray.open_zarr(header.path, chunks=None, zarr_format=3).isel(sizes)
