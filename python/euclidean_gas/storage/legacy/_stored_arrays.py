"""The arrays of a store, as old pickles refer to them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._chunks import Array
from .._stored_array import Source, StoredArray


def stored_array(old: Any) -> Any:
    """An array that is still read from its store. One in memory stays as it is."""
    if isinstance(old, np.ndarray):
        return old
    parts = vars(old)
    if "_grid" in parts:
        name, rows, row_shape = parts["_grid"].items
        array = Array(name, (), old.dtype.name, old.shape, (rows, *row_shape))
        header = parts["_read"].__self__.header
    else:
        array, header = Array(**_attributes(parts["_array"])), vars(parts["_reader"])["_header"]
    source = Source(header.path, header.attributes["id"])
    return StoredArray(array, source, parts.get("_rows"), parts["_held"])


def _attributes(held: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(held).items() if name != "items"}
