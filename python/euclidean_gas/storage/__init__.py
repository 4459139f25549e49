"""Runs on disk, as Zarr groups that xarray opens. ``docs/formats.md`` gives the format.

>>> import euclidean_gas as eg
>>> swarm = eg.Swarm(eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic(), n=50, seed=7)
>>> _ = swarm.run(20, record="states", every=10, store="bowl.zarr")
>>> eg.load("bowl.zarr").x.shape
(3, 50, 2)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._util.extras import require

# What `__all__` leaves out is for the package's other layers.
from ._checkpoints import StoredStep as StoredStep
from ._checkpoints import digest as digest
from ._commits import MARK as MARK
from ._errors import BusyError, MismatchError, MissingFunctionError, StoreError, StoreExistsError
from ._files import PRIVATE as PRIVATE
from ._files import Location as Location
from ._files import as_bytes as as_bytes
from ._files import locate as locate
from ._grid import Arrangement as Arrangement
from ._grid import Grid as Grid
from ._grid_writer import GridWriter as GridWriter
from ._grid_writer import migrate as migrate
from ._layout import column_in_grid as column_in_grid
from ._layout import observable_names as observable_names
from ._layout import schedule_arrays as schedule_arrays
from ._logs import still_count as still_count
from ._opening import open_reader as open_reader
from ._opening import read as read
from ._reader import Comparison as Comparison
from ._reader import Reader as Reader
from ._run_writer import RunWriter as RunWriter
from ._run_writer import new_run_store as new_run_store
from ._run_writer import save as save
from ._store import Store as Store
from ._stored_array import StoredArray as StoredArray

if TYPE_CHECKING:
    import xarray

    from .._model.trace import Trace

    # These two make swarms, so they stand in the layer above.
    from .._resuming import check, restore
else:

    def __getattr__(name: str) -> object:
        if name not in ("check", "restore"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .. import _resuming

        return getattr(_resuming, name)

    def __dir__() -> list[str]:
        return __all__


def to_xarray(trace: Trace) -> xarray.Dataset:
    require("xarray", "store")
    from ._xarray import dataset_of

    return dataset_of(trace)


__all__ = [
    "BusyError",
    "MismatchError",
    "MissingFunctionError",
    "StoreError",
    "StoreExistsError",
    "check",
    "restore",
]
