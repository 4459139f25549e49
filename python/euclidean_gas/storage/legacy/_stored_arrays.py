"""The arrays of a store, as old pickles refer to them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._model.step_trace import StepTrace
from .._arrays import Array
from .._header import Header
from .._lazy import StoredArray, stored_arrays
from .._reading import ByPosition, StoredSteps


def stored_array(old: Any) -> Any:
    """An array that is still read from its store. One in memory stays as it is."""
    if isinstance(old, np.ndarray | StoredArray):
        return old
    name, rows, row_shape = vars(old)["_grid"].items
    header = vars(old)["_read"].__self__.header
    array = Array(name, (), old.dtype.name, old.shape, (rows, *row_shape))
    stored = stored_arrays(Header(header.path, "run", header.attributes, {name: array}))[name]
    vars(stored)["_held"] = vars(old)["_held"]
    return stored


def stored_steps(arrays: Mapping[str, StoredArray], first: int) -> Mapping[int, StepTrace]:
    return ByPosition(StoredSteps(arrays), first)
