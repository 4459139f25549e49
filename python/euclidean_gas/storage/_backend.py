"""Stored arrays as xarray's lazy ones. Unlike `xarray.open_zarr`, they notice a missing chunk."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._util.extras import require
from ._lazy import StoredArray

_backends = require("xarray.backends", "store")
_indexing = require("xarray.core.indexing", "store")


class _Backend(_backends.BackendArray):  # type: ignore[misc, name-defined]
    def __init__(self, array: StoredArray) -> None:
        self.shape, self.dtype, self._array = array.shape, array.dtype, array

    def __getitem__(self, key: Any) -> Any:
        support = _indexing.IndexingSupport.BASIC
        return _indexing.explicit_indexing_adapter(
            key, self.shape, support, lambda basic: np.array(self._array[basic])
        )


def unread(array: StoredArray) -> Any:
    return _indexing.LazilyIndexedArray(_Backend(array))
